#ifdef GL_ARB_shading_language_packing
#extension GL_ARB_shading_language_packing : enable
#else
#define packUnorm2x16 glyphtoy_pack_unorm
#define unpackUnorm2x16 glyphtoy_unpack_unorm
#define packSnorm2x16 glyphtoy_pack_snorm
#define unpackSnorm2x16 glyphtoy_unpack_snorm
#define packHalf2x16 glyphtoy_pack_half
#define unpackHalf2x16 glyphtoy_unpack_half

uint glyphtoy_join(uvec2 halves) { return (halves.x & 0xffffu) | halves.y << 16; }
uvec2 glyphtoy_split(uint word) { return uvec2(word & 0xffffu, word >> 16); }

uint packUnorm2x16(vec2 v) { return glyphtoy_join(uvec2(round(clamp(v, 0.0, 1.0) * 65535.0))); }
vec2 unpackUnorm2x16(uint word) { return vec2(glyphtoy_split(word)) / 65535.0; }

uint packSnorm2x16(vec2 v) { return glyphtoy_join(uvec2(ivec2(round(clamp(v, -1.0, 1.0) * 32767.0)))); }
vec2 unpackSnorm2x16(uint word) { return max(vec2(ivec2(word << 16, word) >> 16) / 32767.0, -1.0); }

uint glyphtoy_to_half(float value) {
  uint bits = floatBitsToUint(value), size = bits & 0x7fffffffu;
  uint subnormal = uint(roundEven(abs(value) * 16777216.0));
  uint normal = min((size - 0x38000000u + 0xfffu + (size >> 13 & 1u)) >> 13, 0x7c00u);
  return (bits >> 16 & 0x8000u) | (size > 0x7f800000u ? 0x7e00u : size < 0x38800000u ? subnormal : normal);
}
float glyphtoy_from_half(uint bits) {
  uint size = bits & 0x7fffu;
  uint subnormal = floatBitsToUint(float(size) / 16777216.0);
  uint normal = (size << 13) + (size >= 0x7c00u ? 0x70000000u : 0x38000000u);
  return uintBitsToFloat((bits & 0x8000u) << 16 | (size < 0x400u ? subnormal : normal));
}
uint packHalf2x16(vec2 v) { return glyphtoy_join(uvec2(glyphtoy_to_half(v.x), glyphtoy_to_half(v.y))); }
vec2 unpackHalf2x16(uint word) { return vec2(glyphtoy_from_half(word & 0xffffu), glyphtoy_from_half(word >> 16)); }
#endif
