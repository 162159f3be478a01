// Every 2x2 block of the target runs the same 2x2 block of the image, so derivatives are correct, and each block
// evaluates a separate query. reading.rs encodes the queries and decodes the results.
uniform vec2 glyphtoy_quad;
uniform sampler2D glyphtoy_queries;

// The query.
float glyphtoy_slot = 0.0;
float glyphtoy_last_run = 0.0;
bvec4 glyphtoy_wants_component = bvec4(false);
bool glyphtoy_wants_square = false;
bool glyphtoy_wants_nan = false;

// The query's result. Each float here is live in every branch of the shader, which greatly increases compile time,
// so a query returns one float and not a whole vector.
float glyphtoy_value = 0.0;
float glyphtoy_runs = 0.0;
bool glyphtoy_discarded = false;

vec4 glyphtoy_query() { return texelFetch(glyphtoy_queries, ivec2(glyphtoy_true_position.xy) / 2, 0); }

vec4 glyphtoy_position() {
  return vec4(glyphtoy_quad + vec2(ivec2(glyphtoy_true_position.xy) & 1) + 0.5, glyphtoy_true_position.zw);
}

void glyphtoy_prepare() {
  vec4 query = glyphtoy_query();
  glyphtoy_slot = query.y;
  glyphtoy_last_run = query.z;
  glyphtoy_wants_component = equal(query.xxxx, vec4(0, 1, 2, 3));
  glyphtoy_wants_square = query.x == 4.0;
  glyphtoy_wants_nan = query.x == 5.0;
}

void glyphtoy_round(float slot, float rounds) {
  bool counts = slot == glyphtoy_slot && glyphtoy_runs <= glyphtoy_last_run && !glyphtoy_discarded;
  glyphtoy_value = mix(glyphtoy_value, rounds, counts);
}

void glyphtoy_discard() { glyphtoy_discarded = true; }

vec4 glyphtoy_finish(vec4 color) {
  float kind = glyphtoy_query().x;
  // There is no such query, but llvmpipe compiles a shader twice unless it can discard.
  if (kind < 0.0) discard;
  return kind == 6.0 ? color : vec4(glyphtoy_value, glyphtoy_runs, glyphtoy_discarded, 0);
}
