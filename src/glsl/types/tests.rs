use super::*;
use crate::glsl::testing::Fixture;

const HEAD: &str = "struct S { vec3 v; int list[2]; }; S s; mat2x3 m; const int N = 7 / 2; float a[N + 1];
                    S mix(S x, S y) { return x; } int pick(int x) { return x; } vec2 pick(float x) { return vec2(x); }";

/// Returns the type of `expression` and its number of mismatches.
fn infer_type(expression: &str) -> (String, usize) {
    let fixture = Fixture::new(&format!("{HEAD} void f() {{ {expression}; }}"));
    let syntax = fixture.parse_syntax();
    let types = TypeTable::new(&syntax, &fixture.provided);
    (
        types.get_type(syntax.expressions.iter_ids().last().unwrap()).format_name(&syntax),
        types.mismatches.len(),
    )
}

#[test]
fn expressions_have_the_types_of_the_specification() {
    for (expression, expected) in [
        ("s.v.zx * 2.", "vec2"),
        ("s.list[1] << 1u", "int"),
        ("m * vec2(1)", "vec3"),
        ("s.v * m", "vec2"),
        ("m * transpose(m)", "mat3"),
        ("m[0]", "vec3"),
        ("a", "float[4]"),
        ("int[](1, 2, a.length())", "int[3]"),
        ("mix(s, s)", "S"),
        ("mix(s.v, s.v, lessThan(s.v, s.v))", "vec3"),
        ("pick(1), pick(1.)", "vec2"),
        ("textureSize(iChannel0, 0) % 0xFE", "ivec2"),
        ("iChannelResolution[0] == iResolution", "bool"),
        ("nothing + 1", "unknown"),
    ] {
        assert_eq!(infer_type(expression), (expected.into(), 0), "{expression}");
    }
}

#[test]
fn implicit_conversion_is_one_mismatch_and_has_the_desktop_type() {
    for (expression, expected) in [
        ("s.v * 2 + 1.", "vec3"),
        ("a[0] = 1", "float"),
        ("a[0] += 1", "float"),
        ("true ? 1 : 2.", "float"),
        ("pow(s.v, ivec3(2))", "vec3"),
        ("S(ivec3(1), s.list)", "S"),
        ("1u + 1", "uint"),
        ("iTime > 0", "bool"),
    ] {
        assert_eq!(infer_type(expression), (expected.into(), 1), "{expression}");
    }
}
