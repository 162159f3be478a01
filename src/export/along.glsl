// Returns the position of the nearest point along its outline, from 0 to 1.
float alongOutline(NearestCurve nearest) {
  vec4 outline = OUTLINES[nearest.outline];
  float before = 0.0, total = 1e-30, t = nearest.t;
  for (int j = int(outline.z); j < int(outline.w); j++) {
    vec4 head = CURVES[2 * j], tail = CURVES[2 * j + 1];
    vec3 sides = vec3(distance(head.xy, head.zw), distance(head.zw, tail.xy), distance(tail.xy, tail.zw));
    float span = 0.5 * (distance(head.xy, tail.zw) + sides.x + sides.y + sides.z);
    float walked = span * t * t * (3.0 - 2.0 * t) + 3.0 * t * (1.0 - t) * mix(sides.x, -sides.z, t);
    if (j == nearest.curve) before = total + walked;
    total += span;
  }
  return before / total;
}
