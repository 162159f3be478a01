// Every name begins with `plot`, to avoid collisions with the user's. Lengths are in pixels unless specified.
// @atlas plotDigits "0123456789.−e" size=64 spread=8 bits=8

// A software driver executes both sides of every branch. So curves are evaluated four at a time, and each pixel
// first selects the text that contains it, then draws that once.

const int plotGroups = (plotCount + 3) / 4;

// Evaluates curves 4 * group to 4 * group + 3. Unused components repeat the last curve.
vec4 plotCurves(int group, float x, float time);

const vec3 plotPalette[7] = vec3[](
  vec3(0.36, 0.68, 0.92), vec3(0.91, 0.42, 0.50), vec3(0.35, 0.76, 0.55), vec3(0.70, 0.55, 0.93),
  vec3(0.30, 0.76, 0.78), vec3(0.93, 0.53, 0.27), vec3(0.62, 0.64, 0.66));

vec3 plotColor(int index) { return index == 0 ? iAccent : plotPalette[max(index - 1, 0)]; }

// The sentinel for NaN and infinity.
const float plotNothing = 1e30;

// Compilers may assume that no float is NaN, so this tests the bits.
bvec4 plotIsFinite(vec4 values) { return lessThan(floatBitsToUint(values) & 0x7fffffffu, uvec4(floatBitsToUint(plotNothing))); }

vec4 plotFinite(vec4 values) { return mix(vec4(plotNothing), values, plotIsFinite(values)); }

// Returns the font size in pixels.
float plotEm() { return min(iResolution.x / 34.0, iResolution.y / 22.0); }

// Returns the coverage of a baked field, whose em is 48 texels. The font is bold, so the outline is inset slightly.
float plotInk(float field, float em) {
  float texels = (field - 0.5) * 16.0 - 0.9;
  return clamp(texels * em / 48.0 + 0.55, 0.0, 1.0);
}

// ---- Numbers

const uint plotPoint = 10u, plotMinus = 11u, plotExponent = 12u;

// Up to 16 layers of plotDigits, four bits each, from the right. The width is in ems.
struct PlotText { uvec2 glyphs; int count; float width; };

float plotAdvance(uint glyph) { return glyph == plotPoint ? 0.3 : 0.62; }

void plotPrepend(inout PlotText text, uint glyph) {
  if (text.count < 8) text.glyphs.x |= glyph << (4 * text.count);
  else text.glyphs.y |= glyph << (4 * (text.count - 8));
  text.count++;
  text.width += plotAdvance(glyph);
}

float plotMagnitude(float value) { return floor(log2(value) / log2(10.0) + 1e-4); }

float plotPowerOfTen(float exponent) { return exp2(exponent * log2(10.0)); }

// `value` with enough decimals to resolve a difference of `unit`, and an exponent if needed.
struct PlotNumber { float value, decimals, exponent; };

PlotNumber plotRounded(float value, float unit) {
  float decimals = max(-plotMagnitude(unit), 0.0);
  if (abs(value) < unit / 2.0) return PlotNumber(0.0, decimals > 5.0 ? 0.0 : decimals, 0.0);
  float exponent = plotMagnitude(abs(value));
  if (decimals <= 5.0 && exponent < min(6.0, 9.0 - decimals)) return PlotNumber(value, decimals, 0.0);
  return PlotNumber(value / plotPowerOfTen(exponent), clamp(exponent - plotMagnitude(unit), 0.0, 3.0), exponent);
}

// Returns the approximate width of `number` in ems, for layout.
float plotNumberWidth(PlotNumber number) {
  float glyphs = plotMagnitude(max(abs(number.value), 1.0)) + 1.0 + float(number.value < 0.0) + number.decimals;
  if (number.exponent != 0.0) glyphs += 2.0 + float(number.exponent < 0.0) + float(abs(number.exponent) > 9.0);
  return plotAdvance(0u) * glyphs + (number.decimals > 0.0 ? plotAdvance(plotPoint) : 0.0);
}

void plotPrependDecimal(inout PlotText text, float value, float decimals) {
  int digits = int(abs(value) * plotPowerOfTen(decimals) + 0.5);
  bool isNegative = value < 0.0 && digits > 0;
  for (int place = -int(decimals); place < 10 && (digits > 0 || place <= 0); place++) {
    if (place == 0 && decimals > 0.0) plotPrepend(text, plotPoint);
    plotPrepend(text, uint(digits % 10));
    digits /= 10;
  }
  if (isNegative) plotPrepend(text, plotMinus);
}

PlotText plotSpell(PlotNumber number) {
  PlotText text = PlotText(uvec2(0), 0, 0.0);
  if (number.exponent != 0.0) {
    plotPrependDecimal(text, number.exponent, 0.0);
    plotPrepend(text, plotExponent);
  }
  plotPrependDecimal(text, number.value, number.decimals);
  return text;
}

// A numeric label. The anchor is at the fraction `align` of its width, and an `em` of 0 hides it.
struct PlotCaption { float value, unit; vec2 anchor; float align, em; vec4 color; };

float plotCaptionInk(PlotCaption caption, vec2 pixel) {
  vec2 p = (pixel - caption.anchor) / caption.em;
  if (caption.em == 0.0 || abs(p.y) > 0.66) return 0.0;
  PlotText text = plotSpell(plotRounded(caption.value, caption.unit));
  p.x -= (1.0 - caption.align) * text.width;
  uint glyph = 0u;
  bool isPastEnd = p.x > 0.0;
  for (int index = 0; index < text.count && p.x <= 0.0; index++) {
    glyph = (index < 8 ? text.glyphs.x >> (4 * index) : text.glyphs.y >> (4 * (index - 8))) & 15u;
    p.x += plotAdvance(glyph);
  }
  if (isPastEnd || p.x <= 0.0) return 0.0;
  vec2 uv = 0.5 + 0.75 * (p - vec2(plotAdvance(glyph) / 2.0, 0.0));
  return plotInk(textureLod(plotDigits, vec3(uv, glyph), 0.0).r, caption.em);
}

// ---- Axes

// Returns 1, 2 or 5 times a power of ten that divides `range` into at most `most` intervals.
float plotTickStep(vec2 range, float most) {
  float least = (range.y - range.x) / most;
  float power = plotPowerOfTen(plotMagnitude(least));
  float times = least / power;
  return power * (times < 1.001 ? 1.0 : times < 2.001 ? 2.0 : times < 5.001 ? 5.0 : 10.0);
}

// Returns a rounded range that contains the curves. It samples the whole loop, so that the axis is constant.
vec2 plotFittedRange() {
  vec4 least = vec4(plotNothing), most = -least;
  vec4 previousFirst = vec4(0), previousSecond = vec4(0);
  for (int probe = 0; probe < 40; probe++) {
    // Irrational step sizes avoid aliasing with periodic curves.
    vec2 spot = fract(0.5 + float(probe + 1) * vec2(0.618034, 0.414214));
    // The last six are pairs: a neighbor of each end and of the center, then that exact point.
    int pairProbe = probe - 34;
    bool isNeighbor = pairProbe >= 0 && pairProbe % 2 == 0, isExact = pairProbe >= 0 && !isNeighbor;
    if (pairProbe >= 0) spot = vec2(abs(float(pairProbe / 2) / 2.0 - (isNeighbor ? 1e-4 : 0.0)), 0);
    float time = plotPeriod > 0.0 ? spot.y * plotPeriod : plotNow();
    float x = mix(plotRangeX.x, plotRangeX.y, spot.x);
    vec4 first = plotFinite(plotCurves(0, x, time)), second = plotGroups > 1 ? plotFinite(plotCurves(1, x, time)) : first;
    // Singularities lie at round numbers, where some drivers return a finite value, such as -88 for log(0).
    // So an exact point counts only if it is close to its neighbor.
    vec4 maxGap = isNeighbor ? vec4(-1) : isExact ? 0.1 * abs(most - least) : vec4(4.0 * plotNothing);
    vec4 usedFirst = mix(first, vec4(plotNothing), greaterThan(abs(first - previousFirst), maxGap));
    vec4 usedSecond = mix(second, vec4(plotNothing), greaterThan(abs(second - previousSecond), maxGap));
    least = min(least, min(usedFirst, usedSecond));
    most = max(most, -min(plotFinite(-usedFirst), plotFinite(-usedSecond)));
    previousFirst = first;
    previousSecond = second;
  }
  vec2 range = vec2(min(min(least.x, least.y), min(least.z, least.w)), max(max(most.x, most.y), max(most.z, most.w)));
  if (range.x > range.y) return vec2(0, 1);
  float largest = max(abs(range.x), abs(range.y));
  if (range.y - range.x <= 1e-5 * largest) range += vec2(-1, 1) * (largest > 0.0 ? largest / 2.0 : 1.0);
  float tick = plotTickStep(range, 8.0);
  return tick * vec2(floor(range.x / tick + 0.02), ceil(range.y / tick - 0.02));
}

// The plot area's bounds in pixels, and the values at its corners.
struct PlotFrame { vec2 low, high, least, most, tick; };

vec2 plotValueAt(PlotFrame frame, vec2 pixel) {
  return mix(frame.least, frame.most, (pixel - frame.low) / (frame.high - frame.low));
}

vec2 plotPixelAt(PlotFrame frame, vec2 value) {
  return mix(frame.low, frame.high, (value - frame.least) / (frame.most - frame.least));
}

bool plotIsInside(PlotFrame frame, vec2 pixel, float margin) {
  return all(greaterThan(pixel, frame.low - margin)) && all(lessThan(pixel, frame.high + margin));
}

float plotStroke(float away, float width) { return clamp(width / 2.0 + 0.5 - abs(away), 0.0, 1.0); }

// Returns the values of the grid lines nearest to `pixel`.
vec2 plotNearestTicks(PlotFrame frame, vec2 pixel) {
  vec2 first = ceil(frame.least / frame.tick - 1e-3), last = floor(frame.most / frame.tick + 1e-3);
  return frame.tick * clamp(round(plotValueAt(frame, pixel) / frame.tick), first, last);
}

// Returns the grid's coverage of `pixel`.
float plotGrid(PlotFrame frame, vec2 pixel, vec2 ticks) {
  float hairline = max(round(plotEm() / 18.0), 1.0);
  if (!plotIsInside(frame, pixel, hairline)) return 0.0;
  vec2 away = pixel - floor(plotPixelAt(frame, ticks) + 0.25) - fract(hairline / 2.0);
  vec2 strength = mix(vec2(0.11), vec2(0.42), equal(ticks, vec2(0)));
  return max(strength.x * plotStroke(away.x, hairline), strength.y * plotStroke(away.y, hairline));
}

// ---- Curves

float plotScalar(float value) { return value; }
float plotScalar(int value) { return float(value); }
float plotScalar(bool value) { return float(value); }

// The squared distances from `pixel` to four segments, whose ends are given as columns and values.
// A segment with an undefined end is infinitely far.
vec4 plotSquaredDistances(PlotFrame frame, vec2 pixel, vec4 startColumns, vec4 startValues, vec4 endColumns, vec4 endValues) {
  float pixelsPerUnit = (frame.high.y - frame.low.y) / (frame.most.y - frame.least.y);
  vec4 startX = startColumns - pixel.x, alongX = endColumns - startColumns;
  vec4 startY = clamp(frame.low.y + (startValues - frame.least.y) * pixelsPerUnit, -1e5, 1e5) - pixel.y;
  vec4 alongY = clamp(frame.low.y + (endValues - frame.least.y) * pixelsPerUnit, -1e5, 1e5) - pixel.y - startY;
  vec4 share = clamp(-(startX * alongX + startY * alongY) / max(alongX * alongX + alongY * alongY, 1e-6), 0.0, 1.0);
  vec4 x = startX + share * alongX, y = startY + share * alongY;
  return x * x + y * y + 1e9 * (1.0 - vec4(plotIsFinite(startValues)) * vec4(plotIsFinite(endValues)));
}

// Bisects the segment of curve `lane` from `left` to `right`, each a column and a value, toward its steeper half.
// Returns true if the gap persists, as at a jump, a pole or the domain's boundary. The ends then enclose that point.
bool plotFindDiscontinuity(PlotFrame frame, int group, int lane, inout vec2 left, inout vec2 right) {
  float minGap = 0.3 * abs(right.y - left.y);
  for (int iteration = 0; iteration < 10 && abs(right.y - left.y) > minGap; iteration++) {
    float column = 0.5 * (left.x + right.x);
    vec2 middle = vec2(column, plotFinite(plotCurves(group, plotValueAt(frame, vec2(column)).x, plotNow()))[lane]);
    if (abs(middle.y - left.y) > abs(right.y - middle.y)) right = middle;
    else left = middle;
  }
  return abs(right.y - left.y) > minGap;
}

// Returns the distance to each curve of `group`, up to `reach`. Neighboring pixels sample the same columns.
vec4 plotDistances(PlotFrame frame, int group, vec2 pixel, float reach) {
  float spacing = reach / 1.5, minJump = 2.0 * reach * (frame.most.y - frame.least.y) / (frame.high.y - frame.low.y);
  vec4 squares = vec4(1e9), startValues = vec4(0);
  float startColumn = 0.0;
  for (int point = -2; point <= 2; point++) {
    float column = clamp((round(pixel.x / spacing) + float(point)) * spacing, frame.low.x, frame.high.x);
    vec4 values = plotFinite(plotCurves(group, plotValueAt(frame, vec2(column)).x, plotNow()));
    if (point > -2) {
      // Each segment is drawn as two, from its ends to the two sides of its discontinuity. With none, both sides are its start.
      vec4 leftColumns = vec4(startColumn), leftValues = startValues, rightColumns = leftColumns, rightValues = leftValues;
      bvec4 isSteep = greaterThan(abs(values - startValues), vec4(minJump));
      for (int lane = 0; lane < min(plotCount - 4 * group, 4) && any(isSteep); lane++) {
        vec2 left = vec2(startColumn, startValues[lane]), right = vec2(column, values[lane]);
        if (!isSteep[lane] || !plotFindDiscontinuity(frame, group, lane, left, right)) continue;
        leftColumns[lane] = left.x;
        leftValues[lane] = left.y;
        rightColumns[lane] = right.x;
        rightValues[lane] = right.y;
      }
      squares = min(squares, plotSquaredDistances(frame, pixel, vec4(startColumn), startValues, leftColumns, leftValues));
      squares = min(squares, plotSquaredDistances(frame, pixel, rightColumns, rightValues, vec4(column), values));
    }
    startColumn = column;
    startValues = values;
  }
  return sqrt(squares);
}

// ---- The legend

// The sizes in ems of an entry's swatch, its readout and a row.
const float plotSwatchWidth = 1.3, plotReadoutWidth = 5.2, plotRowHeight = 1.5;

float plotLabelWidth(int index) { return plotLabelAspect(index) / 0.75; }

// The legend entry at a position, or -1, and its start in ems from the top left. Entries wrap like text.
struct PlotLegend { int entry; vec2 start; float height; };

PlotLegend plotLegend(vec2 spot, float room) {
  PlotLegend legend = PlotLegend(-1, vec2(0), 0.0);
  vec2 start = vec2(0);
  for (int index = 0; index < plotCount; index++) {
    float width = plotSwatchWidth + plotLabelWidth(index) + plotReadoutWidth;
    if (start.x > 0.0 && start.x + width > room) start = vec2(0.0, start.y + plotRowHeight);
    if (spot.x > start.x - 0.1 && abs(spot.y - start.y) < 0.66) legend = PlotLegend(index, start, 0.0);
    start.x += width;
  }
  legend.height = start.y + plotRowHeight;
  return legend;
}

// The resolution of a readout: `axisUnit`, or finer if `value` needs that for three significant digits.
// Magnitudes under 1e-6 are treated as rounding errors, unless the axis is that small too.
float plotGetReadoutUnit(float value, float axisUnit) {
  bool isZero = abs(value) < 1e-6 * min(200.0 * axisUnit, 1.0);
  return isZero ? min(axisUnit, 1.0) : min(axisUnit, plotPowerOfTen(plotMagnitude(abs(value)) - 2.0));
}

// ---- The image

PlotFrame plotFrame(float legendHeight) {
  vec2 rangeY = plotRangeY.x < plotRangeY.y ? plotRangeY : plotFittedRange();
  vec2 tick = vec2(plotTickStep(plotRangeX, 8.0), plotTickStep(rangeY, 8.0));
  float numbers = max(plotNumberWidth(plotRounded(rangeY.x, tick.y)), plotNumberWidth(plotRounded(rangeY.y, tick.y)));
  vec2 low = floor(plotEm() * vec2(1.5 + 0.9 * numbers, 2.2));
  vec2 high = floor(iResolution.xy - plotEm() * vec2(1.8, 1.4 + legendHeight));
  return PlotFrame(low, high, vec2(plotRangeX.x, rangeY.x), vec2(plotRangeX.y, rangeY.y), tick);
}

void mainImage(out vec4 color, in vec2 pixel) {
  float em = plotEm(), lineWidth = max(0.15 * em, 1.5), room = iResolution.x / em - 2.0;
  vec3 ink = vec3(dot(iBackground, vec3(0.3, 0.59, 0.11)) > 0.5 ? 0.08 : 0.92);
  vec2 legendCorner = vec2(em, iResolution.y - 1.25 * em);
  PlotLegend legend = plotLegend((pixel - legendCorner) / vec2(em, -em), room);
  PlotFrame frame = plotFrame(legend.height);

  bool isPointing = plotIsInside(frame, u_mouse, em);
  float column = clamp(floor(u_mouse.x) + 0.5, frame.low.x, frame.high.x);
  // The readout's x is rounded to its displayed precision, so that the displayed values correspond to it.
  vec2 unit = (frame.most - frame.least) / 200.0;
  unit.x = plotPowerOfTen(plotMagnitude(unit.x));
  // `unit.x` is inexact, so integers are used: floor(x) must read 2 where x reads 2.00.
  float unitCount = round(plotValueAt(frame, vec2(column)).x / unit.x);
  float pointed = clamp(unit.x < 0.5 ? unitCount / round(1.0 / unit.x) : unitCount * round(unit.x), plotRangeX.x, plotRangeX.y);

  vec2 ticks = plotNearestTicks(frame, pixel), crossing = plotPixelAt(frame, ticks);
  vec3 paint = mix(iBackground, ink, plotGrid(frame, pixel, ticks));
  if (isPointing && plotIsInside(frame, pixel, 0.0)) {
    paint = mix(paint, ink, 0.4 * plotStroke(pixel.x - column, max(em / 18.0, 1.0)));
  }

  float readout = plotNothing;
  for (int group = plotGroups - 1; group >= 0; group--) {
    vec4 away = plotIsInside(frame, pixel, lineWidth) ? plotDistances(frame, group, pixel, lineWidth / 2.0 + 0.75) : vec4(1e9);
    vec4 values = isPointing ? plotFinite(plotCurves(group, pointed, plotNow())) : vec4(plotNothing);
    for (int lane = min(plotCount - 4 * group, 4) - 1; lane >= 0; lane--) {
      vec2 marker = vec2(column, plotPixelAt(frame, vec2(values[lane])).y);
      float disc = plotIsInside(frame, marker, lineWidth) ? plotStroke(distance(pixel, marker), 0.6 * em) : 0.0;
      paint = mix(paint, plotColor(4 * group + lane), max(plotStroke(away[lane], lineWidth), disc));
      if (4 * group + lane == legend.entry) readout = values[lane];
    }
  }

  PlotCaption caption = PlotCaption(ticks.y, frame.tick.y, vec2(frame.low.x - 0.6 * em, crossing.y), 1.0, 0.9 * em, vec4(ink, 0.62));
  if (legend.entry >= 0) {
    vec2 start = legendCorner + vec2(em, -em) * legend.start, offset = pixel - start;
    float swatch = plotStroke(length(offset - vec2(clamp(offset.x, 0.1 * em, 0.9 * em), 0)), 1.4 * lineWidth);
    paint = mix(paint, plotColor(legend.entry), swatch);
    // A label that is too long for a row is scaled down.
    float width = plotLabelWidth(legend.entry);
    float labelEm = em * min((room - plotSwatchWidth - plotReadoutWidth) / width, 1.0);
    vec2 uv = (offset - vec2(plotSwatchWidth * em, 0)) / labelEm / vec2(width, 1.0 / 0.75) + vec2(0.0, 0.5);
    paint = mix(paint, ink, plotInk(plotLabelField(legend.entry, uv), labelEm));
    start.x += (plotSwatchWidth + 0.2) * em + width * labelEm;
    caption = PlotCaption(readout, plotGetReadoutUnit(readout, unit.y), start, 0.0, readout < plotNothing ? em : 0.0, vec4(plotColor(legend.entry), 1));
  } else if (pixel.y < frame.low.y - 0.5 * em) {
    caption = PlotCaption(ticks.x, frame.tick.x, vec2(crossing.x, frame.low.y - 1.1 * em), 0.5, caption.em, caption.color);
    if (isPointing) caption = PlotCaption(pointed, unit.x, vec2(column, caption.anchor.y), 0.5, caption.em, vec4(ink, 1));
  }
  color = vec4(mix(paint, caption.color.rgb, caption.color.a * plotCaptionInk(caption, pixel)), 1.0);
}
