// A logo that draws itself: a pen runs round each part, and the paint follows.
// @shape logo svg="logo.svg"
// @loop 6

const float STROKE_SECONDS = 1.4;

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
  float pixel = 1.25 / min(iResolution.x, iResolution.y);
  vec2 p = (fragCoord - iResolution.xy / 2.0) * pixel;
  ShapeNearest nearest = logoNearest(p);
  vec3 paint = logoPart(nearest.part).color.rgb;
  float d = nearest.distance;

  float seconds = iTime - 0.1 - 1.8 * float(nearest.part) / float(logoParts);
  float pen = smoothstep(0.0, STROKE_SECONDS, seconds);
  float isDrawn = step(nearest.along, pen) * step(0.0, seconds);
  float filled = smoothstep(0.0, 0.9, seconds - STROKE_SECONDS);

  // The line is hottest just behind the pen, and thins away as the paint flows in from it.
  float heat = exp(-14.0 * abs(pen - nearest.along)) * (1.0 - filled);
  float width = (0.002 + 0.003 * heat) * (1.0 - filled);
  float line = isDrawn * clamp((width - abs(d)) / pixel + 0.5, 0.0, 1.0) * min(1.0, width / pixel);
  float fill = clamp(0.5 - d / pixel, 0.0, 1.0) * clamp((d + 0.2 * filled * filled) / pixel - 0.5, 0.0, 1.0);

  vec3 color = mix(iBackground, paint, fill);
  color = mix(color, mix(paint, vec3(1.0), heat), line);
  fragColor = vec4(mix(color, iBackground, smoothstep(5.3, 5.9, iTime)), 1.0);
}
