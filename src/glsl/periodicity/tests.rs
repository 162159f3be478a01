use super::*;
use crate::glsl::testing::Fixture;
use crate::glsl::uniforms::Uniform;

const PRELUDE: &str = "#define TAU 6.2831853\n\
                       mat2 rotate(float a) { return mat2(cos(a), -sin(a), sin(a), cos(a)); }\n";

/// Returns a shader whose lines 3 and 4 are `globals` and `body`, and whose line 5 outputs `color`.
fn build_shader(globals: &str, body: &str, color: &str) -> String {
    format!(
        "{PRELUDE}{globals}\nvoid mainImage(out vec4 o, vec2 xy) {{ vec2 p = xy / iResolution.xy - 0.5; {body}\n\
         o = vec4(0.5 + 0.4 * vec3({color}), 1); }}"
    )
}

/// Analyzes `code` with a period of 4 s and a slider `speed` at 1.3.
fn analyze_code(code: &str, seam: SeamState) -> Vec<Diagnostic> {
    let mut fixture = Fixture::new(code);
    fixture.provided.push(Uniform::new("float", "speed"));
    let context = LoopContext {
        period: 4.0,
        sources: &fixture.sources,
        provided: &fixture.provided,
        controls: &[ControlValue { name: "speed", value: [1.3, 0.0, 0.0], is_fixed: false }],
        has_camera: false,
    };
    find_open_expressions(&fixture.unit, &context, seam)
}

/// Formats each diagnostic as `LINE: TEXT` or `LINE: TEXT -> REPLACEMENT`.
fn summarize_diagnostics(diagnostics: &[Diagnostic]) -> String {
    let summarize = |diagnostic: &Diagnostic| {
        let location = diagnostic.place.as_ref().unwrap();
        let replacement = diagnostic.help.as_ref().unwrap().strip_prefix(REPLACEMENT_HELP_PREFIX);
        let suffix = replacement.map_or_default(|text| format!(" -> {}", text.trim_matches('`')));
        format!("{}: {}{suffix}", location.line, &location.text[location.span.clone()])
    };
    diagnostics.iter().map(summarize).collect::<Vec<_>>().join("; ")
}

#[test]
fn open_loops_report_the_rate_and_its_nearest_replacement() {
    let mut mismatches = Vec::new();
    for (globals, body, color, expected) in [
        ("", "", "sin(1.3 * iTime)", "5: 1.3 -> 1.5708"),
        ("", "", "cos(iTime + p.x)", "5: iTime -> iTime * 1.5708"),
        ("", "", "tan(u_time * 0.9)", "5: 0.9 -> 0.7854"),
        ("", "", "fract(iTime / 3.0)", "5: 3.0 -> 4.0"),
        ("", "", "mod(p.x - iTime * 0.7, 3.0)", "5: 0.7 -> 0.75"),
        ("", "", "sin(TAU * iTime / 4.0 * 2.3)", "5: 2.3 -> 2.0"),
        ("", "", "sin(TAU * iTime / iLoopDuration * 2.3)", "5: 2.3 -> 2.0"),
        ("", "", "fract(1.4 * iLoopPhase)", "5: 1.4 -> 1.0"),
        ("", "", "cos(iTime * vec3(1, 2, 3))", "5: iTime -> iTime * 1.5708"),
        ("", "", "cos(TAU * iLoopPhase * vec3(1, 2.3, 3))", "5: 2.3 -> 2.0"),
        ("", "", "sin(TAU * iLoopPhase + sin(iTime * 1.3))", "5: 1.3 -> 1.5708"),
        ("#define RATE 0.6", "", "fract(RATE * iTime)", "3: 0.6 -> 0.5"),
        ("const float RATE = 0.6;", "", "fract(RATE * iTime)", "3: 0.6 -> 0.5"),
        ("float t;", "t = iTime * 0.6;", "fract(t) + fract(t * 0.5)", "4: 0.6 -> 0.5"),
        (
            "void f(out float v, float t) { v = fract(t); }",
            "float v; f(v, iTime * 0.6);",
            "v",
            "4: 0.6 -> 0.5",
        ),
        ("struct S { vec2 a; float t[2]; };", "S s; s.t[1] = iTime * 0.6;", "fract(s.t[1])", "4: 0.6 -> 0.5"),
        (
            "",
            "float v; for (float i = 1.; i < 4.; i++) v += fract(i * iTime * 0.6) / 3.;",
            "v",
            "4: 0.6 -> 0.5",
        ),
        ("", "float v; if (p.x < sin(iTime * 1.3)) v = 1.0;", "v", "4: 1.3 -> 1.5708"),
        (
            "",
            "float v; switch (int(p.x > 0.)) { case 0: break; default: v = fract(iTime * .6); }",
            "v",
            "4: .6 -> 0.5",
        ),
        ("", "p *= rotate(iTime * 1.3);", "step(0.0, p.x)", "4: 1.3 -> 1.5708"),
        ("", "", "texture(iChannel0, p + 0.2 * sin(iTime * 1.3)).r", "5: 1.3 -> 1.5708"),
        ("", "p.x += 0.1 * iTime;", "length(p)", "4: iTime"),
        // No rate closes this loop while line 4 is not periodic.
        ("", "p.x += 0.1 * iTime;", "length(p) * fract(0.6 * iTime + 0.1)", "5: 0.6; 4: iTime"),
    ] {
        let diagnostics = analyze_code(&build_shader(globals, body, color), SeamState::Unmeasured);
        let actual = summarize_diagnostics(&diagnostics);
        if actual != expected {
            mismatches.push(format!("{globals} {body} {color}: expected {expected:?}, got {actual:?}"));
        }
    }
    assert!(mismatches.is_empty(), "{mismatches:#?}");
}

#[test]
fn closed_loops_have_no_warning() {
    for (body, color) in [
        ("", "fract(iTime / 4.0)"),
        ("", "sin(3.14 * iTime + p.x)"),
        ("", "sin(TAU * iLoopPhase)"),
        ("", "abs(sin(TAU * iTime / 8.0 + 5.0 * p.x))"),
        ("", "pow(cos(TAU * iTime / 8.0 + p.x), 2.0)"),
        ("", "smoothstep(0.0, 1.0, iTime) * smoothstep(4.0, 3.0, iTime) * sin(1.3 * iTime + p.x)"),
        ("", "clamp(1.5 - abs(iTime - 2.0), 0.0, 1.0)"),
        ("", "mod(floor(iTime), 2.0)"),
        ("", "mix(sin(iTime + p.x), sin(iTime - 4.0 + p.x), iTime / 4.0)"),
        ("", "sin(speed * iTime)"),
        ("", "speed * iTime"),
        ("", "fract(sin(dot(xy, vec2(12.9, 78.2)) + iTime) * 43758.5)"),
        ("", "step(abs(p.x + 2.0 - iTime), 0.3)"),
        ("", "texture(iChannel0, p + iTime / 4.0).r"),
        ("float unused = sin(iTime);", "p.x"),
        ("p *= rotate(TAU * iTime / 16.0);", "step(max(abs(p.x), abs(p.y)), 0.3)"),
        ("p *= rotate(iTime);", "length(p)"),
        ("p *= rotate(TAU * iTime / 20.0);", "texture(iChannel0, p).r"),
    ] {
        let diagnostics = analyze_code(&build_shader("", body, color), SeamState::Unmeasured);
        assert_eq!(summarize_diagnostics(&diagnostics), "", "{body} {color}");
    }
}

#[test]
fn a_measured_seam_also_reports_uncertain_causes() {
    for (color, expected) in [
        ("sin(speed * iTime)", "5: iTime"),
        ("texture(iChannel0, p + iTime * 0.3).r", "5: iTime"),
        ("texture(iChannel0, p).r * fract(iTime * 0.3)", "5: 0.3 -> 0.25"),
        ("fract(floor(xy.x / 500.0) * iLoopPhase * 1.2)", "5: 1.2"),
        ("float(iFrame) / 240.0", "5: iFrame"),
        ("fract(iTime / 4.0)", ""),
    ] {
        let code = build_shader("", "", color);
        assert_eq!(analyze_code(&code, SeamState::Unmeasured), [], "{color}");
        assert_eq!(summarize_diagnostics(&analyze_code(&code, SeamState::MeasuredOpen)), expected, "{color}");
    }
}

#[test]
fn the_message_names_the_call_and_its_cycle_count() {
    let code = build_shader("", "p *= rotate(iTime * 1.3);", "p.x");
    assert_eq!(
        analyze_code(&code, SeamState::Unmeasured)[0].message,
        "`cos(a)` on line 2 completes 0.828 cycles in 4 s, so the loop does not close"
    );
}

#[test]
fn nonterminating_and_invalid_code_has_no_warning() {
    for (globals, body) in [
        ("", "for (;;) {}"),
        ("float f(float x) { return f(x) + f(x); }", "f(1.0);"),
        ("float f(float x);", "f(1.0);"),
        ("", "float big[100000000];"),
        ("", "p.z = missing; mat2 m = mat2(); p = m * vec3(1);"),
        ("", "float = ;"),
    ] {
        let code = build_shader(globals, body, "sin(iTime)");
        assert_eq!(analyze_code(&code, SeamState::Unmeasured), [], "{globals} {body}");
    }
}
