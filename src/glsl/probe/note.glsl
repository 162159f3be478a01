// Records a value. recorder.rs instantiates this template for each vector size. It is inlined at hundreds of call
// sites, where a branch or a helper call would double the compile time.
bool glyphtoy_note(float slot, VECTOR value) {
  float square = dot(value, value);
  // Mesa folds the square of sqrt(x) to abs(x), which would hide the most common NaN.
  bool is_asked = isnan(dot(abs(value), VECTOR(1)));
  is_asked = (is_asked && glyphtoy_wants_nan || slot == glyphtoy_slot) && !glyphtoy_discarded;
  glyphtoy_runs += float(is_asked);
  glyphtoy_value = mix(glyphtoy_value, mix(WANTED, slot, glyphtoy_wants_nan), is_asked && glyphtoy_runs <= glyphtoy_last_run);
  return true;
}
