struct glyphtoy_CurvePoint { vec2 offset; float t; bool isOnLeft; };

// Finds the point nearest to p on a cubic curve that has low curvature and is monotonic in x and y. `offset` is the
// vector from that point to p. `isOnLeft` is whether the curve passes left of p at p.y.
glyphtoy_CurvePoint glyphtoy_nearestOnCurve(vec4 head, vec4 tail, vec2 p) {
  // Newton's method, from the nearest point of the chord.
  vec2 chord = tail.zw - head.xy, middle = 3.0 * (tail.xy - head.zw);
  vec2 linear = 3.0 * (head.zw - head.xy), square = middle - linear, cube = chord - middle;
  vec2 fromStart = p - head.xy, fromEnd = p - tail.zw, velocity = chord;
  float t = clamp(dot(fromStart, chord) / max(dot(chord, chord), 1e-30), 0.0, 1.0);
  for (int i = 0; i < 3; i++) {
    vec2 offset = fromStart - t * (linear + t * (square + t * cube));
    vec2 bend = square + 3.0 * t * cube;
    velocity = linear + t * (square + bend);
    float squaredSpeed = max(dot(velocity, velocity), 1e-30);
    float slope = max(squaredSpeed - 2.0 * dot(offset, bend), 0.1 * squaredSpeed);
    t = clamp(t + dot(offset, velocity) / slope, 0.0, 1.0);
  }
  // Two curves must tie exactly at a shared end point, or the nearest would flicker between them.
  vec2 offset = t == 1.0 ? fromEnd : fromStart - t * (linear + t * (square + t * cube));

  bool isRightOfTangent = (velocity.x * offset.y < velocity.y * offset.x) == (head.y <= p.y);
  bool isOnLeft = p.x > max(head.x, tail.z) || (p.x >= min(head.x, tail.z) && isRightOfTangent);

  bool isEndNearer = dot(fromEnd, fromEnd) < dot(fromStart, fromStart);
  vec2 fromNearerEnd = isEndNearer ? fromEnd : fromStart;
  if (dot(fromNearerEnd, fromNearerEnd) < dot(offset, offset)) {
    offset = fromNearerEnd;
    t = float(isEndNearer);
  }
  return glyphtoy_CurvePoint(offset, t, isOnLeft);
}
