// The letter A as a plain raster: each texel says how much of it is ink.
// @glyph iGlyph "A"

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
  // The origin is the middle of the picture, and its height is 1.
  vec2 p = (fragCoord - iResolution.xy / 2.0) / iResolution.y;

  float ink = texture(iGlyph, 0.5 + p).r;

  fragColor = vec4(mix(iBackground, iAccent, ink), 1.0);
}
