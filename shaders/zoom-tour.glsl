// A word that stays sharp however close the camera gets.
// @shape word "Glyph"
// @loop 12
// @slider iContours 0 1 0
//
// The whole word, close on G, across to y and p, and back.
// @keyframe 0%  iCamera=0,0,0.85
// @keyframe 10% iCamera=0,0,0.83 iContours=0
// @keyframe 36% iCamera=-0.45,0.04,4.6,-5 iContours=1
// @keyframe 48% iCamera=-0.44,0.04,5.2,-7
// @keyframe 68% iCamera=0.06,-0.03,2.2,5
// @keyframe 78% iCamera=0.09,-0.03,2.3,6 iContours=1
// @keyframe 96% iContours=0

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
  // The camera has already moved fragCoord.
  vec2 p = 2.2 * (fragCoord - iResolution.xy / 2.0) / iResolution.y;
  float pixel = 2.2 / (iResolution.y * iCamera.z);
  float d = word(p);
  float coverage = clamp(0.5 - d / pixel, 0.0, 1.0);

  // Lines of equal distance drift out from the edge.
  float offset = abs(fract(d / 0.03 - 6.0 * iLoopPhase) - 0.5) * 0.03;
  float line = clamp(1.0 - offset / pixel, 0.0, 1.0);
  float glow = iContours * (0.1 + 0.7 * line) * exp(-12.0 * abs(d));

  fragColor = vec4(mix(iBackground, iAccent, max(coverage, glow)), 1.0);
}
