// A face is identified by the direction of its center. Its column and row axes follow OpenGL's convention.
mat3 glyphtoy_axes(vec3 face) {
  vec3 down = face.y == 0.0 ? vec3(0, -1, 0) : vec3(0, 0, face.y);
  return mat3(cross(face, down), down, face);
}

vec3 glyphtoy_ray(vec3 face, vec2 texel) {
  return normalize(glyphtoy_axes(face) * vec3(2.0 * texel / glyphtoy_side - 1.0, 1));
}

vec3 glyphtoy_face_toward(vec3 direction) {
  vec3 reach = abs(direction);
  vec3 axis = reach.x >= max(reach.y, reach.z) ? vec3(1, 0, 0) : reach.y >= reach.z ? vec3(0, 1, 0) : vec3(0, 0, 1);
  return axis * sign(direction);
}

vec2 glyphtoy_texel_toward(vec3 face, vec3 direction) {
  vec3 seen = direction * glyphtoy_axes(face);
  return clamp(floor((seen.xy / seen.z + 1.0) * glyphtoy_side / 2.0), 0.0, glyphtoy_side - 1.0) + 0.5;
}

// Maps `uv` in a panorama to a direction, with -z at the center and +y at the top.
vec3 glyphtoy_panorama(vec2 uv) {
  vec2 angle = (uv - 0.5) * vec2(6.28318531, 3.14159265);
  return vec3(cos(angle.y) * sin(angle.x), sin(angle.y), -cos(angle.y) * cos(angle.x));
}
