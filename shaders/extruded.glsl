// Text as a solid. The distance is true at any range, so rays take long steps and shadows are soft.
// @shape word "Solid" tracking=-0.01
// @loop 8
// @slider iDepth 0.02 0.5 0.16
// @slider iBevel 0 0.03 0.012
// @color iFace #f3ecd9

const float TURN = 6.28318531;
const vec3 LIGHT = vec3(-0.48, 0.64, 0.6);

float solid(vec3 p) {
  vec2 w = vec2(word(p.xy), abs(p.z) - iDepth) + iBevel;
  return min(max(w.x, w.y), 0.0) + length(max(w, 0.0)) - iBevel;
}

// How far a ray goes before it meets the text, and how narrowly it missed on the way.
vec2 march(vec3 from, vec3 ray, float furthest) {
  float t = 0.01, clearance = 1.0;
  for (int i = 0; i < 80 && t < furthest; i++) {
    float d = solid(from + t * ray);
    clearance = min(clearance, 7.0 * d / t);
    if (d < 0.0003) break;
    t += d;
  }
  return vec2(t, max(clearance, 0.0));
}

vec3 normalAt(vec3 p) {
  vec3 normal = vec3(0.0);
  for (int i = min(iFrame, 0); i < 4; i++) {
    vec3 corner = vec3(i & 1, i >> 1, (i + (i >> 1) + 1) & 1) * 2.0 - 1.0;
    normal += corner * solid(p + 0.0005 * corner);
  }
  return normalize(normal);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
  float phase = TURN * iTime / 8.0;
  float swing = 0.55 * sin(phase);
  vec3 eye = 1.5 * wordSize.x * vec3(sin(swing), 0.3 + 0.08 * cos(phase), cos(swing));
  vec3 forward = normalize(-eye), right = normalize(cross(forward, vec3(0.0, 1.0, 0.0)));
  vec2 screen = (fragCoord - iResolution.xy / 2.0) / iResolution.x;
  vec3 ray = normalize(screen.x * right + screen.y * cross(right, forward) + 1.05 * forward);

  float toFloor = ray.y < 0.0 ? (-0.5 * wordSize.y - eye.y) / ray.y : 1e3;
  float furthest = min(toFloor, 2.0 * length(eye));
  float t = march(eye, ray, furthest).x;
  bool isText = t < furthest;
  vec3 p = eye + (isText ? t : toFloor) * ray;
  vec3 normal = isText ? normalAt(p) : vec3(0.0, 1.0, 0.0);
  float sun = max(dot(normal, LIGHT), 0.0) * smoothstep(0.0, 1.0, march(p + 0.004 * normal, LIGHT, 1.6).y);

  vec3 color;
  if (isText) {
    vec3 paint = mix(iAccent, iFace, smoothstep(0.6, 0.95, abs(normal.z)));
    float glint = pow(max(dot(reflect(ray, normal), LIGHT), 0.0), 24.0);
    color = paint * (0.34 + 0.1 * normal.y + 0.9 * sun) + 0.5 * glint * sun;
  } else {
    float pool = exp(-1.1 * dot(p.xz, p.xz) / (wordSize.x * wordSize.x));
    float openness = 1.0 - 0.7 * exp(-9.0 * solid(p));
    color = iBackground + mix(iAccent, iFace, 0.4) * 0.3 * pool * openness * (0.25 + sun);
  }
  fragColor = vec4(color, 1.0);
}
