// Feedback that starts from a glyph: the letter burns, and its heat drifts away.
// Hold the mouse button to stir in more.
// @buffer iHeat "embers-heat.glsl"
// @sdf iGlyph "&"

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
  float heat = texture(iHeat, fragCoord / iResolution.xy).r;
  vec3 color = iBackground + pow(iAccent, vec3(2.2 / (0.4 + 2.0 * heat * heat))) * 1.5 * heat;

  // The letter itself stays dark and sharp in the middle of the fire.
  vec2 p = (fragCoord - iResolution.xy / 2.0) / iResolution.y;
  float texels = (texture(iGlyph, 0.5 + p + vec2(0.0, 0.1)).r - 0.5) * 2.0 * iGlyphSpread;
  float ink = clamp(texels * iResolution.y / 1024.0 + 0.5, 0.0, 1.0);

  fragColor = vec4(mix(color, iBackground, ink), 1.0);
}
