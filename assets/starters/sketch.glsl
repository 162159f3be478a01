// Change anything here and save: the window follows.
// @sdf iTitle "Hello"
// @loop 4
// @slider iWave 0 0.2 0.06

const float TURN = 6.28318531;

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
  // The origin is the middle of the picture, and its width is 1.
  vec2 p = (fragCoord - iResolution.xy / 2.0) / iResolution.x;

  // Fit the title to the width, and send one wave through it each loop.
  vec2 uv = 0.5 + p * vec2(1.0, iTitleAspect) / 0.7;
  uv.y += iWave * sin(TURN * (uv.x - iTime / 4.0));

  // The field is 0.5 on the outline, more inside and less outside.
  float field = texture(iTitle, uv).r;
  float ink = clamp((field - 0.5) / max(fwidth(field), 1e-6) + 0.5, 0.0, 1.0);
  float glow = 0.8 * field * field;

  fragColor = vec4(mix(iBackground, iAccent, max(ink, glow)), 1.0);
}
