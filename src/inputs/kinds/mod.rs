//! One module per directive. The parser, suggestions and the manual's test all use [`DIRECTIVES`].

use super::directive::Directive;

macro_rules! directives {
    ($($kind:ident,)*) => {
        $(mod $kind;)*
        pub const DIRECTIVES: &[&Directive] = &[$(&$kind::DIRECTIVE),*];
    };
}

directives! {
    glyph,
    sdf,
    tileset,
    atlas,
    shape,
    period,
    accent,
    slider,
    select,
    color,
    keyframe,
    texture,
    cubemap,
    volume,
    buffer,
    keyboard,
    audio,
    video,
}

#[test]
fn manual_documents_every_directive_option_and_uniform() {
    let manual = include_str!("../../../docs/directives.md");
    for directive in DIRECTIVES {
        let row = format!("| `{}` |", directive.format_usage());
        assert!(manual.contains(&row), "{row}");
        for option in directive.iter_options() {
            assert!(manual.contains(&format!("`{}=", option.key)), "{}", option.key);
            assert!(option.choices.iter().all(|choice| manual.contains(choice)), "{}", option.key);
        }
        for declared in directive.uniforms.iter().filter(|declared| !declared.suffix.is_empty()) {
            let declaration = format!("`{} NAME{}`", declared.glsl_type, declared.suffix);
            assert!(manual.contains(&declaration), "{declaration}");
        }
    }
}
