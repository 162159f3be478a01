struct NearestCurve { float distance; vec2 point; int outline; int curve; float t; };

float distanceToBox(vec2 p, vec2 low, vec2 high) {
  return length(p - clamp(p, low, high));
}

// Finds the nearest point within `reach` on the outlines from `first` to `end`. The distance is negative inside.
NearestCurve nearestCurve(int first, int end, vec2 place, float reach) {
  // Compilers cannot prove that this is 0, so they do not unroll the loops.
  int zero = int(iSampleRate < 0.0);
  for (int i = first + zero; i < end; i++) {
    vec4 box = OUTLINE_BOXES[i];
    reach = min(reach, 1.001 * length(max(place - box.xy, box.zw - place)));
  }

  NearestCurve nearest = NearestCurve(reach, place, first, 0, 0.0);
  float minSquaredDistance = reach * reach;
  bool isInside = false;
  for (int i = first + zero; i < end; i++) {
    vec4 box = OUTLINE_BOXES[i];
    float gap = distanceToBox(place, box.xy, box.zw);
    if (gap > 1.001 * nearest.distance) continue;
    vec4 outline = OUTLINES[i];
    vec2 p = place - outline.xy;

    for (int j = int(outline.z); j < int(outline.w); j++) {
      // Each curve is monotonic in x and y, so its end points bound it.
      vec4 head = CURVES[2 * j], tail = CURVES[2 * j + 1];
      vec2 low = min(head.xy, tail.zw), high = max(head.xy, tail.zw);
      bool startsBelow = head.y <= p.y;
      bool isOnLeft = high.x < p.x;

      if (distanceToBox(p, low, high) <= 1.001 * nearest.distance) {
        CurvePoint onCurve = nearestOnCurve(head, tail, p);
        isOnLeft = onCurve.isOnLeft;
        // The later outline wins a tie.
        float squaredDistance = dot(onCurve.offset, onCurve.offset);
        if (squaredDistance <= minSquaredDistance) {
          minSquaredDistance = squaredDistance;
          nearest = NearestCurve(sqrt(squaredDistance), place - onCurve.offset, i, j, onCurve.t);
        }
      }
      // A point is inside if a ray to its left crosses an odd number of curves.
      if (gap == 0.0 && isOnLeft && startsBelow != (tail.w <= p.y)) isInside = !isInside;
    }
  }
  if (isInside) nearest.distance = -nearest.distance;
  return nearest;
}
