// Eight chimes over a pad, a bass and a soft drum. The picture includes this file for its score.
// @select iBars 2 one two four

const float TAU = 6.2831853;
const float STEP = 0.25;  // Seconds in an eighth note.

// Which chime is struck at each step, from the left; -1 is a rest.
const int SCORE[32] = int[](
  0, 2, 3, 5, -1, 7, 4, -1,
  1, 3, 5, 7, -1, 6, 5, -1,
  1, 3, 4, 6, -1, 7, 6, 3,
  2, -1, 4, 3, 2, -1, 1, -1);
// In semitones above A: a minor pentatonic scale.
const float SCALE[8] = float[](0.0, 3.0, 5.0, 7.0, 10.0, 12.0, 15.0, 17.0);
// A chord a bar, with its bass note first.
const vec4 CHORDS[4] = vec4[](vec4(-24, -9, -5, -2), vec4(-28, -12, -9, -5), vec4(-21, -9, -5, 2), vec4(-26, -10, -7, -2));

// Which bar of the score is played: the first one, two or four repeat.
int placeOf(int bar) {
  return bar & ((1 << iBars) - 1);
}

int chimeAt(int step) {
  return SCORE[8 * placeOf(step >> 3) + (step & 7)];
}

float hertz(float semitones) {
  return 440.0 * exp2(semitones / 12.0);
}

// A struck bar: one sine bends another, less and less as the note dies.
float chime(float pitch, float age) {
  float phase = TAU * hertz(pitch) * age;
  float tone = sin(phase + 1.1 * exp(-9.0 * age) * sin(4.0 * phase)) + 0.2 * exp(-6.0 * age) * sin(2.0 * phase);
  return tone * smoothstep(0.0, 0.003, age) * exp(-3.2 * age);
}

vec2 mainSound(int index, float time) {
  int now = int(time / STEP);
  vec2 sound = vec2(0);

  // Each chime comes from where its letter stands, and its echo from the other side.
  for (int step = now - 9; step <= now; step++) {
    int struck = chimeAt(step);
    if (struck < 0) continue;
    float age = time - float(step) * STEP;
    vec2 pan = sqrt(0.5 + vec2(-0.1, 0.1) * (float(struck) - 3.5));
    sound += 0.24 * pan * chime(SCALE[struck], age);
    sound += 0.07 * pan.yx * chime(SCALE[struck], max(age - 1.5 * STEP, 0.0));
  }

  float beat = mod(time, 2.0 * STEP);
  for (int bar = now / 8 - 1; bar <= now / 8; bar++) {
    vec4 phase = TAU * 440.0 * exp2(CHORDS[placeOf(bar)] / 12.0) * (time - float(bar) * 2.0);
    float age = time - float(bar) * 2.0;
    vec2 pad = vec2(dot(sin(phase.yzw * 0.998), vec3(1)), dot(sin(phase.yzw * 1.002), vec3(1)));
    sound += 0.035 * pad * smoothstep(0.0, 0.5, age) * (1.0 - smoothstep(1.8, 2.5, age));
    float bass = sin(phase.x + 0.6 * sin(phase.x)) * smoothstep(0.0, 0.02, age) * (1.0 - smoothstep(1.7, 2.0, age));
    sound += 0.13 * bass * smoothstep(0.0, 0.2, beat) * (1.0 - smoothstep(0.45, 0.5, beat));
  }

  float drum = sin(TAU * (48.0 * beat - 2.4 * (exp(-38.0 * beat) - 1.0))) * exp(-13.0 * beat);
  uint hash = uint(index) * 747796405u;
  hash = (hash ^ (hash >> 15)) * 2246822519u;
  float shaker = (float(hash >> 16) / 32768.0 - 1.0) * exp(-70.0 * mod(time + STEP, 2.0 * STEP));
  return sound + 0.3 * drum + 0.035 * shaker;
}
