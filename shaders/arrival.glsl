// A title whose letters spring in one by one, and leave the same way.
// @shape title "Letter\nby letter" tracking=-0.035 leading=0.98 align=left
// @loop 5
// @slider iStagger 0.02 0.12 0.07
// @color iInk #f3ecd9

// Goes from 0 to 1, overshooting once or twice.
float spring(float seconds) {
  return seconds < 0.0 ? 0.0 : 1.0 - exp(-7.0 * seconds) * cos(11.0 * seconds);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
  vec2 fit = 1.5 * titleSize / iResolution.xy;
  float pixel = max(fit.x, fit.y);
  vec2 p = (fragCoord - iResolution.xy / 2.0) * pixel;
  vec3 color = iBackground + iAccent * 0.07 * exp(-0.12 * dot(p, p));

  for (int i = 0; i < titleParts; i++) {
    ShapePart letter = titlePart(i);
    float delay = iStagger * float(i);
    float arrived = spring(iTime - 0.1 - delay);
    float gone = smoothstep(0.0, 0.35, iTime - 3.8 - 0.4 * delay);
    float scale = arrived * (1.0 - gone);

    // Move the point the opposite way to the letter, about the letter's own middle.
    float angle = 0.6 * (1.0 - arrived) - 0.5 * gone;
    vec2 q = p - letter.center - vec2(0.0, 0.5 * gone - 0.6 * (1.0 - arrived));
    q = mat2(cos(angle), -sin(angle), sin(angle), cos(angle)) * q;
    vec2 beyondBox = abs(q) - 0.5 * letter.size * scale;
    if (scale < 0.01 || max(beyondBox.x, beyondBox.y) > pixel) continue;

    float d = title(letter.center + q / scale, i) * scale;
    vec3 ink = letter.word == 1 ? iAccent : mix(iAccent, iInk, smoothstep(0.2, 0.9, iTime - delay));
    color = mix(color, ink, clamp(0.5 - d / pixel, 0.0, 1.0));
  }
  fragColor = vec4(color, 1.0);
}
