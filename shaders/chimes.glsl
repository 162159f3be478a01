// Each letter is a chime. It leaps when the tune strikes it, and rings in its own outline.
// @shape word "glyphtoy" tracking=-0.005
// @audio music "chimes-tune.glsl"
// @loop 8
// @slider iGlow 0 1 1
// @color iInk #f3ecd9
#include "chimes-tune.glsl"

// From warm for the lowest chime to cool for the highest.
vec3 hue(float letter) {
  return 0.7 + 0.3 * cos(TAU * (0.095 * letter + vec3(-0.06, -0.38, -0.72)));
}

// How loud the music is at a pitch, from 0 at the bass to 1 five octaves above.
float level(float pitch) {
  return smoothstep(0.15, 1.05, texture(music, vec2(0.005 * exp2(5.0 * pitch), 0.25)).r);
}

// How much of a pixel lies inside an edge that is d away.
float ink(float d, float pixel) {
  return clamp(0.5 - d / pixel, 0.0, 1.0);
}

float boxDistance(vec2 p, ShapePart letter) {
  return length(max(abs(p - letter.center) - 0.5 * letter.size, 0.0));
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
  float pixel = max(6.2 / iResolution.x, 2.9 / iResolution.y);
  vec2 p = (fragCoord - iResolution.xy / 2.0) * pixel + vec2(0.0, 0.02);
  int now = int(iTime / STEP);
  vec3 color = iBackground * (1.0 + 0.5 * iGlow * level(0.0) * exp(-0.25 * dot(p, p)));

  // The waves of the latest chimes, and how long ago each letter was struck.
  float ages[8] = float[](9.0, 9.0, 9.0, 9.0, 9.0, 9.0, 9.0, 9.0);
  float leaps[8] = float[](0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0);
  for (int step = now - 7; step <= now; step++) {
    int i = chimeAt(step);
    if (i < 0) continue;
    float age = iTime - float(step) * STEP;
    float life = 1.0 - age / (8.0 * STEP);
    ages[i] = age;
    leaps[i] += max(1.0 - age / 1.25, 0.0) * exp(-3.2 * age) * sin(10.0 * age);

    ShapePart letter = wordPart(i);
    float radius = 0.95 * (1.0 - exp(-2.2 * age));
    if (boxDistance(p, letter) > radius + 2.0 * pixel) continue;
    // A ring spreads from the outline and thins away. Behind it are contours that fade.
    float behind = radius - word(p, i);
    float spacing = 0.035 + 0.075 * radius;
    float contour = abs(behind - spacing * max(round(behind / spacing), 0.0));
    float wake = iGlow * life * life * exp(-max(behind, 0.0) / (0.06 + 0.2 * radius));
    float glow = wake * (0.5 * ink(-behind, pixel) + 1.1 * ink(contour - 0.003, pixel));
    color += (1.0 - color) * hue(float(i)) * hue(float(i)) * min(glow, 1.0);
    float width = 0.055 * pow(max(1.0 - age, 0.0), 1.5);
    float ring = ink(behind - width, pixel) - ink(behind, pixel);
    color = mix(color, hue(float(i)), ring);
  }

  // The spectrum, as a row of bars under the word.
  float bar = (floor(p.x / 0.1) + 0.5) * 0.1;
  float along = bar / wordSize.x + 0.5;
  if (along > 0.0 && along < 1.0) {
    float reach = 0.11 * pow(level(along), 1.5);
    float d = length(vec2(p.x - bar, max(abs(p.y + 1.15) - reach, 0.0))) - 0.02;
    color = mix(color, hue(floor(8.0 * along)), ink(d, pixel));
  }

  for (int i = 0; i < min(wordParts, 8); i++) {
    ShapePart letter = wordPart(i);
    // Move the point the opposite way to the letter, which stretches as it leaps and squashes as it lands.
    float leap = leaps[i];
    vec2 stretch = 1.0 + vec2(-0.16, 0.24) * leap;
    float tilt = 0.16 * leap * (i % 2 == 0 ? 1.0 : -1.0);
    vec2 q = p - letter.center - vec2(0.0, 0.42 * leap);
    q = letter.center + mat2(cos(tilt), -sin(tilt), sin(tilt), cos(tilt)) * q / stretch;
    if (boxDistance(q, letter) > 2.0 * pixel) continue;
    vec3 paint = mix(hue(float(i)), iInk, smoothstep(0.5, 0.9, ages[i]));
    color = mix(color, paint, ink(word(q, i), pixel));
  }
  fragColor = vec4(color, 1.0);
}
