// From a whole paragraph down to 1,000x in one corner. Nothing is baked, so nothing blurs.
// @shape page "A letter is a handful of curves.\nBake it into texels, and its\ncorners melt as you come close.\nKeep the curves, and every\nedge stays a line, however\nfar down you care to go." align=left leading=1.22 tracking=-0.02
// @loop 16
// @slider iPart 0 130 62 1
// @color iInk #f3ecd9

const float TURN = 6.28318531;
const float DEEPEST = 1000.0;

// One line at each whole number of `steps`, a pixel wide.
float lines(float steps, float stepsPerPixel) {
  return max(0.0, 1.0 - abs(fract(steps + 0.5) - 0.5) / stepsPerPixel);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
  // The point of the chosen letter that is nearest to the top right of its box is a corner.
  int chosen = int(iPart);
  ShapePart letter = pagePart(chosen);
  vec2 corner = pageNearest(letter.center + letter.size * 0.5 + 0.01).point;

  float depth = 0.5 - 0.5 * cos(TURN * iTime / 16.0);
  float zoom = pow(DEEPEST, depth);
  vec2 fit = 1.25 * pageSize / iResolution.xy;
  float pixel = max(fit.x, fit.y) / zoom;
  vec2 middle = corner * (1.0 - (1.0 - depth) / zoom);
  vec2 p = middle + (fragCoord - iResolution.xy / 2.0) * pixel;
  ShapeNearest nearest = pageNearest(p);
  float d = nearest.distance / pixel;

  // Iso-lines halve their spacing as we sink, so that there is always something to pass.
  float octave = log2(36.0 * pixel * iResolution.y / 720.0);
  float spacing = exp2(floor(octave));
  float fine = lines(nearest.distance / spacing, pixel / spacing) * (1.0 - fract(octave));
  float coarse = lines(nearest.distance / spacing / 2.0, pixel / spacing / 2.0);
  float glow = exp(-max(d, 0.0) / (0.3 * iResolution.y)) * smoothstep(0.1, 0.4, depth);
  vec3 color = iBackground + iAccent * glow * (0.08 + 0.4 * max(fine, coarse));

  vec3 ink = nearest.part == chosen ? iAccent * (1.0 - 0.16 * glow * max(fine, coarse)) : iInk;
  fragColor = vec4(mix(color, ink, clamp(0.5 - d, 0.0, 1.0)), 1.0);
}
