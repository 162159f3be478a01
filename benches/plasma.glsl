// Every pixel changes in every frame, which is the hard case for an encoder.
// @loop 4

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
  vec2 p = 6.0 * fragCoord / iResolution.y;
  float phase = radians(360.0) * iTime / 4.0;
  p += sin(1.3 * p.yx + phase);
  p += 0.5 * sin(2.1 * p.yx - phase);
  fragColor = vec4(0.5 + 0.5 * cos(p.x + p.y + vec3(0.0, 2.0, 4.0)), 1.0);
}
