// Digital rain: one glyph a cell, bright heads and fading trails.
// @atlas iGlyphs "ｱｲｳｴｵｶｷｸｹｺｻｼｽｾｿﾀﾁﾂﾃﾅﾆﾇﾈﾊﾋﾎﾏﾐﾑﾒﾓﾔﾗﾜ0123457Z:=*+<>"
// @accent #35e07a
// @loop 10
// @slider iRows 12 60 26 1
// @slider iTrail 0.1 1 0.55

float hash(vec3 p) {
  uvec3 bits = uvec3(ivec3(p) + 4096) * uvec3(73856093u, 19349663u, 83492791u);
  uint mixed = bits.x ^ bits.y ^ bits.z;
  mixed = (mixed ^ mixed >> 15) * 2246822519u;
  return float((mixed ^ mixed >> 13) >> 8) / 16777216.0;
}

// One sheet of rain, `rows` cells high.
vec3 sheet(vec2 p, float rows, float seed) {
  vec2 grid = p * rows * vec2(1.45, 1.0);
  vec2 cell = floor(grid);
  float loop = iTime / 10.0;

  // Each column falls a whole number of times a loop, so the loop has no seam.
  float column = hash(vec3(cell.x, seed, 1.0));
  float falls = 1.0 + floor(3.0 * hash(vec3(cell.x, seed, 2.0)));
  float cycle = rows * 1.6;
  float behind = fract(cell.y / cycle + column + falls * loop) * cycle;
  float trail = max(1.0 - behind / (iTrail * cycle * (0.5 + 0.5 * column)), 0.0);
  float head = 1.0 - smoothstep(0.6, 1.8, behind);

  // A cell changes its glyph a few times a loop, each at its own moment.
  float own = hash(vec3(cell, seed));
  float change = floor(fract(loop + own) * ceil(6.0 * own));
  float layer = floor(hash(vec3(cell, seed + 7.0 * change + 3.0)) * iGlyphsCount);
  vec2 uv = 0.5 + (fract(grid) - 0.5) * vec2(0.5, 0.72);
  float field = textureLod(iGlyphs, vec3(uv, layer), 0.0).r;

  float pixels = (field - 0.5) * 2.0 * iGlyphsSpread * iResolution.y / (rows * 46.0);
  float ink = clamp(pixels + 0.5, 0.0, 1.0);
  float glow = field * field * smoothstep(0.5, 0.3, length(fract(grid) - 0.5));
  vec3 color = mix(iAccent * trail * trail, mix(iAccent, vec3(1.0), 0.85), head);
  return color * (ink + (1.0 - ink) * glow) * min(3.0 * behind, 1.0);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
  vec2 p = (fragCoord - iResolution.xy / 2.0) / iResolution.y;
  vec3 light = sheet(p, iRows, 0.0) + 0.3 * sheet(p, iRows * 1.7, 100.0);
  fragColor = vec4(iBackground + light * (1.0 - 0.45 * dot(p, p)), 1.0);
}
