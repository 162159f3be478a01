// One letter under one zoom, stored three ways in textures of the same size.
// @glyph iRaster "a" size=256 spread=6
// @sdf iTextbook "a" 6 size=256 method=fh bits=8
// @sdf iRefined "a" 6 size=256
// @sdf iLabels "raster\ntextbook\nrefined" 4 size=64
// @loop 10

const float TURN = 6.28318531;

// How much of a pixel is ink, where a texel is `magnified` pixels wide.
float ink(float field, float spread, float magnified) {
  return clamp((field - 0.5) * 2.0 * spread * magnified + 0.5, 0.0, 1.0);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
  float width = iResolution.x / 3.0;
  float pane = floor(fragCoord.x / width);
  vec2 pixel = fragCoord - vec2((pane + 0.5) * width, 0.5 * iResolution.y);

  float closeness = (1.0 - cos(TURN * iTime / 10.0)) / 2.0;
  float magnified = width / 150.0 * pow(7.0, closeness);
  vec2 uv = 0.5 + vec2(-0.1, 0.1) * sqrt(closeness) + pixel / magnified / 256.0;

  float amount = pane == 0.0 ? texture(iRaster, uv).r
    : pane == 1.0 ? ink(texture(iTextbook, uv).r, 6.0, magnified)
    : ink(texture(iRefined, uv).r, 6.0, magnified);
  vec3 color = mix(iBackground, iAccent, amount);

  // Each pane is named by one line of a three-line texture.
  float height = 0.06 * iResolution.y;
  vec2 label = vec2(pixel.x / (3.0 * iLabelsAspect), fragCoord.y) / height + vec2(0.5, -0.4);
  float name = texture(iLabels, vec2(label.x, (clamp(label.y, 0.0, 1.0) + 2.0 - pane) / 3.0)).r;
  if (fragCoord.y < 1.8 * height) color = mix(iBackground, vec3(0.85), ink(name, 4.0, height / 64.0));
  if (abs(pixel.x) > width / 2.0 - 2.0) color = iBackground;

  fragColor = vec4(color, 1.0);
}
