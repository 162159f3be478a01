// Renders one variable instead of the image. show.rs declares its size and documents the uniforms.
uniform vec4 glyphtoy_range;
uniform sampler2D glyphtoy_image;

vec4 glyphtoy_value = vec4(0);
bool glyphtoy_reached = false;
bool glyphtoy_discarded = false;

void glyphtoy_prepare() {}
void glyphtoy_discard() { glyphtoy_discarded = true; }

bool glyphtoy_note(float slot, vec4 value) {
  if (!glyphtoy_discarded) {
    glyphtoy_value = value;
    glyphtoy_reached = true;
  }
  return true;
}
void glyphtoy_round(float slot, float rounds) { glyphtoy_note(slot, vec4(rounds)); }

// Returns orange for positive values and blue for negative ones, brightest at the ends of the range.
vec3 glyphtoy_shade(float value) {
  vec2 ends = value < 0.0 ? -glyphtoy_range.yx : glyphtoy_range.xy;
  float near = max(ends.x, 0.0);
  float level = ends.y > near ? clamp((abs(value) - near) / (ends.y - near), 0.0, 1.0) : 1.0;
  vec3 above = mix(vec3(0.27, 0.15, 0.06), vec3(1.0, 0.71, 0.33), level);
  vec3 below = mix(vec3(0.07, 0.17, 0.33), vec3(0.42, 0.74, 1.0), level);
  return value == 0.0 ? vec3(0.12) : value < 0.0 ? below : above;
}

// `slope` is the change in `value` per pixel.
vec3 glyphtoy_scalar(float value, float slope) {
  vec3 color = glyphtoy_shade(value);
  if (!glyphtoy_has_lines || !(slope > 0.0)) return color;
  float spacing = glyphtoy_range.z / slope;
  float to_line = abs(fract(value / glyphtoy_range.z + 0.5) - 0.5) * spacing;
  // Iso-lines fade where they are dense, as at a discontinuity.
  color *= 1.0 - 0.4 * smoothstep(2.0, 6.0, spacing) * (1.0 - smoothstep(0.2, 1.2, to_line));
  return mix(color, vec3(1), 1.0 - smoothstep(0.5, 1.5, abs(value) / slope));
}

vec3 glyphtoy_vector(vec3 value) {
  vec3 levels = clamp((value - glyphtoy_range.x) / (glyphtoy_range.y - glyphtoy_range.x), 0.0, 1.0);
  return glyphtoy_size == 2 ? vec3(levels.xy, 0) : levels;
}

// Draws the legend at the bottom left: its text above a color bar. Small images have no legend.
vec3 glyphtoy_legend(vec3 color, vec2 pixel) {
  vec2 size = glyphtoy_resolution();
  if (size.x < 320.0 || size.y < 180.0) return color;
  float unit = max(floor(min(size.x, size.y) / 180.0), 3.0);
  vec2 at = pixel / unit - 3.0;
  vec2 corner = max(abs(at - vec2(32, 6)) - vec2(30, 4), 0.0);
  color = mix(color, vec3(0.05), 0.88 * clamp((2.0 - length(corner)) * unit + 0.5, 0.0, 1.0));

  vec2 bar = (at - 2.0) / vec2(60, 3);
  if (bar == clamp(bar, 0.0, 1.0)) {
    float span = glyphtoy_range.y - glyphtoy_range.x;
    if (glyphtoy_size == 1) return glyphtoy_scalar(glyphtoy_range.x + bar.x * span, span / (60.0 * unit));
    // A stripe for each component, with x on top.
    int stripe = int((1.0 - bar.y) * float(min(glyphtoy_size, 3)));
    return bar.x * vec3(equal(ivec3(stripe), ivec3(0, 1, 2)));
  }
  vec2 words = (at - vec2(2, 5.5)) / vec2(60, 5);
  float detail = log2(float(textureSize(glyphtoy_image, 0).x) / (60.0 * unit)) - 0.5;
  if (words == clamp(words, 0.0, 1.0)) return mix(color, vec3(0.95), textureLod(glyphtoy_image, words, detail).r);
  return color;
}

vec4 glyphtoy_finish(vec4 unused) {
  vec4 value = glyphtoy_value;
  // Tests the bits, since a compiler may assume that `isnan` is false.
  bool is_finite = all(lessThan(floatBitsToUint(value) & 0x7fffffffu, uvec4(0x7f800000u)));
  if (glyphtoy_range.w == 1.0) {
    float low = min(value.x, min(value.y, value.z)), high = max(value.x, max(value.y, value.z));
    return vec4(low, high, glyphtoy_reached && is_finite, 1);
  }
  bool has_value = glyphtoy_reached && is_finite;
  // The derivative is undefined next to a pixel with no value.
  bool is_at_edge = fwidth(float(has_value)) > 0.0;
  float slope = length(vec2(dFdx(value.x), dFdy(value.x)));
  vec2 pixel = glyphtoy_true_position.xy;

  vec3 color = glyphtoy_size == 1 ? glyphtoy_scalar(value.x, is_at_edge ? 0.0 : slope) : glyphtoy_vector(value.xyz);
  if (!is_finite) color = vec3(1, 0, 1);
  if (!glyphtoy_reached) color = vec3(mod(pixel.x - pixel.y, 10.0) < 2.0 ? 0.3 : 0.11);
  return vec4(glyphtoy_legend(color, pixel), 1);
}
