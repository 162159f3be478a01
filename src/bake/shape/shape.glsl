// The functions that implement @shape. table.rs defines the texture layout, and tree.rs the algorithm.

struct ShapePart { vec2 center; vec2 size; vec4 color; int word; int line; };
struct ShapeNearest { float distance; vec2 point; int part; float along; };

struct glyphtoy_Foot {
  float signedDistance;
  vec2 point;
  int piece;
  float t;
};

vec4 glyphtoy_texel(sampler2D curves, int address) {
  return texelFetch(curves, ivec2(address & 2047, address >> 11), 0);
}

ivec4 glyphtoy_words(vec4 texel) {
  return floatBitsToInt(texel) - 0x20000000;
}

// Returns the address of a part's record. An out-of-range part has an empty record.
int glyphtoy_record(int part, int parts) {
  return part >= 0 && part < parts ? 8 + 4 * part : 4;
}

glyphtoy_Foot glyphtoy_search(sampler2D curves, int record, vec2 place) {
  vec4 locator = glyphtoy_texel(curves, record);
  int tree = glyphtoy_words(locator).w;
  vec2 p = place - locator.xy;

  // Select one of the five roots, and descend to a leaf.
  bool isBeside = abs(p.x) > abs(p.y);
  vec2 turned = isBeside ? p : p.yx;
  float outward = abs(turned.x);
  bool isNear = outward <= locator.z;
  vec2 uv = isNear ? 0.5 + 0.5 * p / locator.z : vec2(0.5 + 0.5 * turned.y / outward, locator.z / outward);
  int link = isNear ? 0 : 4 * ((isBeside ? 1 : 3) + int(turned.x < 0.0));
  do {
    vec4 quarters = glyphtoy_texel(curves, tree + (link >> 2));
    bvec2 isUpper = greaterThanEqual(uv, vec2(0.5));
    vec2 row = isUpper.y ? quarters.zw : quarters.xy;
    link = glyphtoy_words(vec4(isUpper.x ? row.y : row.x)).x;
    uv = 2.0 * uv - vec2(isUpper);
  } while ((link & 1) == 0);

  bool isInside = (link & 2) != 0;
  float least = 3e38;
  glyphtoy_Foot foot = glyphtoy_Foot(0.0, vec2(0.0), tree, 0.0);
  int list = tree + (link >> 2);
  int entry = 0;
  do {
    ivec4 entries = glyphtoy_words(glyphtoy_texel(curves, list++));
    do {
      entry = entries.x;
      entries = ivec4(entries.yzw, 0);
      int piece = tree + (entry >> 3);
      vec4 head = glyphtoy_texel(curves, piece);
      vec4 tail = glyphtoy_texel(curves, piece + 1);
      glyphtoy_CurvePoint nearest = glyphtoy_nearestOnCurve(head, tail, p);

      // The leftward ray crosses this segment, or the segments that continue it outside this leaf.
      bool startsBelow = head.y <= p.y;
      bool endsBelow = tail.w <= p.y;
      isInside = isInside ^^ (startsBelow != endsBelow && nearest.isOnLeft);
      isInside = isInside ^^ (startsBelow && (entry & 1) != 0) ^^ (endsBelow && (entry & 2) != 0);

      // Segments are sorted by part, so the later part wins a tie.
      float squaredDistance = dot(nearest.offset, nearest.offset);
      if (squaredDistance <= least) {
        least = squaredDistance;
        foot = glyphtoy_Foot(0.0, place - nearest.offset, piece, nearest.t);
      }
    } while (entries.x > 0);
  } while ((entry & 4) == 0);

  foot.signedDistance = isNear && isInside ? -sqrt(least) : sqrt(least);
  return foot;
}

ShapePart glyphtoy_part(sampler2D curves, int record) {
  vec4 ink = glyphtoy_texel(curves, record + 1);
  ivec2 place = ivec2(glyphtoy_texel(curves, record + 3).xy);
  return ShapePart(ink.xy, ink.zw, glyphtoy_texel(curves, record + 2), place.x, place.y);
}

ShapeNearest glyphtoy_nearest(sampler2D curves, int parts, vec2 p) {
  glyphtoy_Foot whole = glyphtoy_search(curves, 0, p);
  int part = int(glyphtoy_texel(curves, whole.piece + 2).x);
  glyphtoy_Foot own = glyphtoy_search(curves, glyphtoy_record(part, parts), whole.point);

  // Arc length along a segment is approximated by the cubic with its end points' arc lengths and speeds.
  vec4 ends = glyphtoy_texel(curves, own.piece + 2);
  float t = own.t;
  float along = mix(ends.x, ends.y, t * t * (3.0 - 2.0 * t)) + t * (1.0 - t) * mix(ends.z, -ends.w, t);
  return ShapeNearest(whole.signedDistance, whole.point, part, along);
}
