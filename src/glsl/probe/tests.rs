use super::*;
use crate::glsl::testing::Fixture;

fn build_probe(code: &str) -> ProbeShader {
    let fixture = Fixture::new(code);
    let code =
        PreprocessedPass { unit: &fixture.unit, sources: &fixture.sources, provided: &fixture.provided };
    ProbeShader::new(code, Target::Native).unwrap()
}

#[test]
fn point_is_named_after_its_assignment_target() {
    let probe = build_probe(
        "struct Hit { vec2 at; int id; }; uniform float unset; const float R = 1.;
         float turn(inout vec2 p, out float a, sampler2D s) { return a; }
         void f(int i) { Hit hits[2]; mat2 m; m[0].x = 1.; hits[i].at.y++; while (true) turn(m[1], hits[0].at.x, iChannel0); }",
    );
    let names: Vec<&str> = probe.points.iter().map(|point| point.name.as_str()).collect();
    assert_eq!(names, ["R", "p", "return", "i", "hits", "m", "m", "hits[i].at", "while", "m", "hits[0].at"]);
}

#[test]
fn value_is_formatted_according_to_its_type() {
    let probe =
        build_probe("struct Hit { vec2 at; int id; bool is_lit; }; void f() { Hit hit; float list[999]; }");
    let point = &probe.points[0];
    let value =
        point.layout.decode_components(&[0.5, f32::NAN, -1.0, 65534.0, 1.0]).into_iter().map(Component);
    assert_eq!(point.format_value(&value.collect::<Vec<_>>()), "{at: (0.5, NaN), id: -2, is_lit: true}");
    assert!(probe.points[1].layout.template.ends_with("#, …]"));
}

#[test]
fn formats_numbers_with_four_significant_digits() {
    let values = [0.0, 1.0, -0.084_999, 5.41, 1279.5, 0.000_123_46, 3e-9, 1.234_56e9, f64::NEG_INFINITY];
    assert_eq!(
        values.map(format_number),
        ["0.0", "1.0", "-0.085", "5.41", "1279.5", "0.0001235", "3e-9", "1.235e9", "-inf"]
    );
}

#[test]
fn a_probe_lifts_the_same_numbers_as_its_pass() {
    let fixture = Fixture::new("const float A = 1.; void main() { vec2 v[2]; v[int(2.)].x += A * -3.; }");
    let code =
        PreprocessedPass { unit: &fixture.unit, sources: &fixture.sources, provided: &fixture.provided };
    let lifted = ProbeShader::new(code, Target::Tunable).unwrap().shader.numbers;
    assert_eq!(lifted, fixture.translate_shader(Target::Tunable).numbers);
    assert_eq!(lifted.len(), 3);
}

#[test]
fn field_selects_its_components_of_the_struct_reading() {
    let fixture = Fixture::new("struct Hit { vec2 at; int id; float d; }; void f() { Hit hit; }");
    let code =
        PreprocessedPass { unit: &fixture.unit, sources: &fixture.sources, provided: &fixture.provided };
    let value = [1.0, 2.0, 3.0, 4.5].map(Component);
    assert_eq!(show::list_points(code, "hit.d").unwrap()[0].point.format_value(&value), "4.5");
}

#[test]
fn only_probes_disable_loop_unrolling() {
    let code = "void main() { float a = 1.; }";
    assert_eq!(build_probe(code).shader.code.lines().nth(1), Some("#pragma optionNV(unroll none)"));
    assert!(!Fixture::new(code).translate_shader(Target::Native).code.contains("#pragma"));
}
