// A zoom into a distance field. Its camera is arithmetic, so that hosts with no keyframes can run it.
// @sdf iGlyph "A"
// @loop 12

const float TURN = 6.28318531;

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
  // The picture is 1 high, with the origin in its middle.
  vec2 p = (fragCoord - iResolution.xy / 2.0) / iResolution.y;

  // In and out once a loop, slowing at both ends.
  float phase = TURN * iTime / 12.0;
  float closeness = (1.0 - cos(phase)) / 2.0;
  float zoom = mix(0.6, 7.0, closeness);

  // The camera traces a figure of eight.
  vec2 target = vec2(0.19 * sin(phase), 0.2 * sin(2.0 * phase));
  vec2 uv = 0.5 + target * sqrt(closeness) + p / zoom;

  // The texture holds the distance to the outline. In
  // pixels, that says how much of this pixel is ink.
  float texels = (texture(iGlyph, uv).r - 0.5) * 2.0 * iGlyphSpread;
  float pixels = texels * zoom * iResolution.y / 1024.0;
  float ink = clamp(pixels + 0.5, 0.0, 1.0);

  fragColor = vec4(mix(iBackground, iAccent, ink), 1.0);
}
