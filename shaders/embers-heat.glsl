// The buffer of embers.glsl. It names its own file, so it reads its previous frame.
// @buffer iHeat "embers-heat.glsl"
// @sdf iGlyph "&"
// @slider iCooling 0.005 0.06 0.022

// Waves that bend each other make a wind that never quite repeats.
vec2 wind(vec2 p) {
  vec2 q = 9.0 * p - vec2(0.0, 2.4 * iTime);
  q += 0.9 * sin(1.7 * q.yx + 0.6 * iTime);
  q += 0.5 * sin(3.1 * q.yx - 1.1 * iTime);
  return vec2(0.75 * sin(q.y), 1.0 + 0.65 * sin(1.9 * q.x));
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
  vec2 p = (fragCoord - iResolution.xy / 2.0) / iResolution.y;

  vec2 from = fragCoord - 0.004 * iResolution.y * wind(p);
  float heat = texture(iHeat, from / iResolution.xy).r * (1.0 - iCooling) - 0.002;

  float fuel = smoothstep(0.35, 0.5, texture(iGlyph, 0.5 + p + vec2(0.0, 0.1)).r);
  if (iMouse.z > 0.0) fuel += 1.0 - smoothstep(0.0, 0.03, distance(fragCoord, iMouse.xy) / iResolution.y);

  fragColor = vec4(clamp(max(heat, fuel), 0.0, 1.0));
}
