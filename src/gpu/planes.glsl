vec2 size = vec2(textureSize(source, 0));
vec2 first = floor(gl_FragCoord.xy) * vec2(4, 1);
vec4 component = Y;
float span = 1.0;
if (first.y >= size.y) {
  // A row of the target holds two rows of a chroma plane.
  float second = step(size.x / 2.0, first.x);
  first = vec2(first.x - second * size.x / 2.0, (first.y - size.y) * 2.0 + second);
  component = first.y < size.y / 2.0 ? U : V;
  first.y -= step(size.y / 2.0, first.y) * size.y / 2.0;
  span = 2.0;
}
// For chroma this is the corner between four pixels, which linear filtering averages.
vec2 at = (first + 0.5) * span / size;
at.y = 1.0 - at.y;
for (int i = 0; i < 4; i++) {
  result[i] = dot(component, vec4(textureLod(source, at + vec2(float(i) * span / size.x, 0), 0.0).rgb, 1));
}
