// Emulates bilinear filtering in the shader, for GPUs that cannot filter 32-bit floats. Half floats would lose precision.

import { LANGUAGE } from "../language.js";

/** The uniform that lists the sizes of the textures to filter. A GLSL function can identify a sampler only by its size. */
export const FILTERED_SIZES = "glyphtoy_filteredSizes";

const SAMPLERS = [
  { type: "sampler2D", position: "vec2", gradient: "vec2", corner: "corner" },
  { type: "sampler2DArray", position: "vec3", gradient: "vec2", corner: "vec3(corner, p.z)" },
  { type: "samplerCube", position: "vec3", gradient: "vec3" },
  { type: "sampler3D", position: "vec3", gradient: "vec3" },
];

/**
 * Redirects a shader's texture lookups to functions that interpolate four texels.
 * @param {string} code
 * @param {number} count The number of samplers that need manual filtering.
 * @param {string[]} unfilteredNames The names of the remaining samplers.
 */
export function injectManualFiltering(code, count, unfilteredNames) {
  if (count === 0) return code;
  const calls = /\btexture(?:Lod|Grad)?(?=\s*\(\s*(\w*))/g;
  const redirected = code.replace(calls, (call, sampler) => {
    return unfilteredNames.includes(sampler.replaceAll(LANGUAGE.prefix, "")) ? call : `glyphtoy_${call}`;
  });
  const helpers = `precision highp float;
    precision highp int;
    uniform vec2 ${FILTERED_SIZES}[${count}];
    bool glyphtoy_isFiltered(ivec2 size) {
      for (int i = 0; i < ${count}; i++) if (vec2(size) == ${FILTERED_SIZES}[i]) return true;
      return false;
    }
    ${SAMPLERS.map(generateSamplerFunctions).join("")}`;
  const afterVersion = redirected.indexOf("\n") + 1;
  return redirected.slice(0, afterVersion) + helpers + redirected.slice(afterVersion);
}

/** @param {(typeof SAMPLERS)[number]} sampler */
function generateSamplerFunctions({ type, position, gradient, corner }) {
  const parameters = `highp ${type} s, ${position} p`;
  // Weights are quantized to 8 bits, as in hardware, so that sampling a texel's center returns exactly that texel.
  const blend = `vec4 glyphtoy_blend(${parameters}) {
      vec2 size = vec2(textureSize(s, 0).xy), at = round((p.xy * size - 0.5) * 256.0) / 256.0;
      vec4 sum = vec4(0);
      for (int i = 0; i < 4; i++) {
        vec2 side = vec2(i & 1, i >> 1), weights = abs(1.0 - side - fract(at));
        vec2 corner = (floor(at) + side + 0.5) / size;
        if (weights.x * weights.y > 0.0) sum += weights.x * weights.y * textureLod(s, ${corner}, 0.0);
      }
      return sum;
    }\n`;
  const conditionalBlend = corner ? "glyphtoy_isFiltered(textureSize(s, 0).xy) ? glyphtoy_blend(s, p) : " : "";
  return `${corner ? blend : ""}
    vec4 glyphtoy_texture(${parameters}) { return ${conditionalBlend}texture(s, p); }
    vec4 glyphtoy_texture(${parameters}, float b) { return ${conditionalBlend}texture(s, p, b); }
    vec4 glyphtoy_textureLod(${parameters}, float b) { return ${conditionalBlend}textureLod(s, p, b); }
    vec4 glyphtoy_textureGrad(${parameters}, ${gradient} x, ${gradient} y) { return ${conditionalBlend}textureGrad(s, p, x, y); }\n`;
}
