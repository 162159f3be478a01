// A title whose fill, outline, glow and shadow all come from one field.
// @sdf iTitle "Glyphtoy" 64
// @loop 6
// @slider iOutline 0 16 5
// @slider iGlow 0 1 0.55
// @color iFill #fff3d6

const float TURN = 6.28318531;
// The share of the picture's width that the texture takes.
const float WIDTH = 0.86;

// The distance to the outline in texels, positive inside.
float depth(vec2 p) {
  vec2 uv = 0.5 + p * vec2(1.0, iTitleAspect) / WIDTH;
  return (texture(iTitle, uv).r - 0.5) * 2.0 * iTitleSpread;
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
  vec2 p = (fragCoord - iResolution.xy / 2.0) / iResolution.x;
  float pixel = 512.0 * iTitleAspect / (WIDTH * iResolution.x);
  float phase = TURN * iTime / 6.0;
  float d = depth(p);

  // A light swings to and fro, and the shadow falls away from it.
  float swing = 0.34 * sin(phase);
  float lit = exp(-9.0 * (p.x - swing) * (p.x - swing));
  vec3 color = iBackground + iAccent * 0.16 * lit * exp(-22.0 * p.y * p.y);

  float halo = 1.0 + min(d, 0.0) / iTitleSpread;
  color += iAccent * iGlow * halo * halo * halo * (0.3 + 0.7 * lit);

  float shadow = depth(p + vec2(0.02 * (swing - p.x), 0.011));
  color *= 1.0 - 0.85 * smoothstep(-20.0, 0.0, shadow + iOutline);

  // Adding to the distance fattens the letters, which makes the outline.
  color = mix(color, iAccent * (0.6 + 0.4 * lit), clamp((d + iOutline) / pixel + 0.5, 0.0, 1.0));
  vec3 fill = mix(iAccent, iFill, clamp(0.35 + 4.0 * p.y + 0.6 * lit, 0.0, 1.0));
  color = mix(color, fill, clamp(d / pixel + 0.5, 0.0, 1.0));

  fragColor = vec4(color, 1.0);
}
