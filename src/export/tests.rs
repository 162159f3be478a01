use std::collections::BTreeMap;

use super::{ExportOptions, ShadertoyExport, TabName, export_sketch};
use crate::base::deadline::BakeTimeout;
use crate::base::diagnostic::Failure;
use crate::base::memory_assets::{MemoryAssets, NoFonts};
use crate::sketch::Sketch;
use crate::sketch::moment::Overrides;

const MAIN: &str = "void mainImage(out vec4 c, in vec2 p) { c = vec4(VALUE); }\n";
const SOUND: &str = "vec2 mainSound(int index, float time) { return vec2(time); }";

fn build_pass(head: &str, value: &str) -> String {
    format!("{head}\n{}", MAIN.replace("VALUE", value))
}

/// Exports `files`, of which the first is the sketch. `secret.glsl` is marked as a secret source.
fn export_files(files: &[(&str, &str)]) -> Result<ShadertoyExport, Failure> {
    let mut assets = MemoryAssets::new(files[0].0);
    for (name, text) in files {
        assets = assets.with_file(name, text);
    }
    let sketch = Sketch::from_assets(&mut assets)?;
    let secret = sketch.sources.iter().position(|source| source.name == "secret.glsl");
    let controls = Overrides::default().resolve_controls(&sketch)?;
    let options = ExportOptions {
        controls: &controls,
        fonts: &NoFonts,
        numbers: &BTreeMap::new(),
        secret_sources: secret.as_slice(),
        timeout: BakeTimeout::default(),
    };
    export_sketch(&sketch, &options)
}

fn export_image_tab(files: &[(&str, &str)]) -> String {
    export_files(files).unwrap().tabs.pop().unwrap().text
}

#[test]
fn preserves_comments_macros_and_layout_and_converts_directives() {
    let sketch = "// A disc.\n// @loop 4\n// @slider iSize 0 2 0.5\n// @select iLook 1 flat \"very round\"\n\
                  // @color iUnused red\n\n#include \"lib.glsl\" // Ours.\nuniform float iSize;\n\n\
                  /* The picture. */\nvoid mainImage(out vec4 c, in vec2 p) {  // @accent #102030\n\
                  \tc = vec4(iAccent * HALF(iSize) * sin(iTime), iLook);\n}\n";
    let library = "#pragma once\n#define HALF(x) (x / 2.0) // Of anything.\n#include \"lib.glsl\"";
    let expected = "// Shadertoy's Image tab, exported by Glyphtoy.\n\n// A disc.\n\n\
                    const float iSize = 0.5;  // from 0 to 2\nconst int iLook = 1;  // 0: flat, 1: very round\n\
                    const vec3 iAccent = vec3(16, 32, 48) / 255.0;\n#define iTime mod(iTime, 4.0)\n\n\
                    // ---- lib.glsl ----\n// Ours.\n#define HALF(x) (x / 2.0) // Of anything.\n// ---- end of lib.glsl ----\n\n\
                    /* The picture. */\nvoid mainImage(out vec4 c, in vec2 p) {\n\
                    \tc = vec4(iAccent * HALF(iSize) * sin(iTime), iLook);\n}\n";
    assert_eq!(export_image_tab(&[("a.glsl", sketch), ("lib.glsl", library)]), expected);
}

#[test]
fn shadertoy_shader_round_trips_unchanged() {
    let code = build_pass(
        "#if HW_PERFORMANCE == 0\n#include \"absent.glsl\"\n#endif\n#define T iTime \\\n  * 2.0",
        "T",
    );
    let expected = code.replace("#include \"absent.glsl\"\n", "");
    assert_eq!(export_image_tab(&[("a.glsl", &code)]).split_once("\n\n").unwrap().1, expected);
}

#[test]
fn strips_comments_from_secret_sources() {
    let sketch = build_pass("#include \"secret.glsl\"\n// Public.", "f");
    let text =
        export_image_tab(&[("a.glsl", &sketch), ("secret.glsl", "// SECRET\nfloat/* SECRET */f = 1.0;")]);
    assert!(text.contains("float f = 1.0;") && text.contains("Public") && !text.contains("SECRET"), "{text}");
}

#[test]
fn identical_glyphs_share_curves() {
    let count_curves = |text: &str| {
        let code = export_image_tab(&[("a.glsl", &build_pass(&format!("// @shape s {text}"), "s(p)"))]);
        code.split_once("CURVES[] =").unwrap().1.split_once("\n);").unwrap().0.lines().count()
    };
    assert_eq!(count_curves("ono"), count_curves("noooonnn"));
}

#[test]
fn shared_leading_include_becomes_common_tab_unless_it_reads_a_uniform() {
    let image = build_pass(
        "// @buffer iOld b.glsl filter=nearest\n#include \"lib.glsl\"",
        "texture(iOld, p) + texture(iChannel0, p)",
    );
    let buffer = build_pass("#include \"lib.glsl\"", "0");
    let export_tabs = |library: &str| {
        export_files(&[("a.glsl", &image), ("b.glsl", &buffer), ("lib.glsl", library)]).unwrap().tabs
    };

    let shared = export_tabs("#define NOW iTime\nfloat f() { return 1.0; }");
    let names: Vec<TabName> = shared.iter().map(|tab| tab.name).collect();
    assert_eq!(names, [TabName::Common, TabName::Buffer('A'), TabName::Image]);
    assert!(shared[0].text.contains("float f()") && !shared[2].text.contains("float f()"));
    assert!(
        shared[2].text.contains("//   iChannel1: Buffer A; filter nearest, wrap clamp\n"),
        "{}",
        shared[2].text
    );

    let inlined = export_tabs("float f() { return iTime; }");
    assert_eq!(inlined.iter().map(|tab| tab.text.contains("float f()")).collect::<Vec<_>>(), [true, true]);
}

#[test]
fn stock_media_use_shadertoy_picker_names() {
    let file_name = |hash_prefix: &str, extension: &str| format!("{hash_prefix:0<64}.{extension}");
    let [volume, track, clip] =
        [file_name("27012b4e", "bin"), file_name("3c33c415", "wav"), file_name("c3a071ec", "y4m")];
    let head =
        format!("// @volume fog {volume}\n// @audio unread {track}\n// @video iChannel3 {clip} srgb=true");
    let sketch = build_pass(&head, "texture(fog, p.xyy) + texture(iChannel3, p)");
    let tabs = export_files(&[("a.glsl", &sketch), (&volume, ""), (&track, ""), (&clip, "")]).unwrap().tabs;
    let expected = [
        "iChannel0: Volumes > Gray Noise3D; filter mipmap, wrap repeat",
        "iChannel1: Music > any track; filter linear, wrap clamp",
        "iChannel3: Videos > Google Logo; filter linear, wrap clamp, VFlip on, sRGB on",
    ];
    assert_eq!(tabs[0].channel_setup, expected);
}

#[test]
fn rejects_unsupported_features_with_name_and_line() {
    let repeat_five =
        |line: &str| (0..5).map(|index| line.replace('N', &index.to_string())).collect::<Vec<_>>().join("\n");
    let letters: String = ('ぁ'..='ん').chain('ァ'..='ン').collect();
    let cases = [
        (
            build_pass("// @texture iPhoto b0.glsl", "texture(iPhoto, p)"),
            "`@texture iPhoto` cannot be exported",
            1,
        ),
        (
            build_pass("// @sdf t A\nvec4 f(sampler2D s) { return texture(s, vec2(0)); }", "f(t)"),
            "`t` can be exported",
            3,
        ),
        (build_pass("// @sdf t A", "textureProj(t, p.xyy)"), "read directly", 2),
        (build_pass("// @sdf t A filter=mipmap", "textureLod(t, p, 3.0)"), "mipmaps of `t`", 1),
        (build_pass("// @shape s A", "texture(sCurves, p)"), "`sCurves`", 2),
        (build_pass(&format!("// @shape s \"{letters}\""), "s(p)"), "2,000 curves", 1),
        (
            build_pass(&repeat_five("// @buffer tN bN.glsl"), "0"),
            "`t4` cannot be exported to Shadertoy, which has only four buffers",
            5,
        ),
        (
            build_pass(
                &repeat_five("// @keyboard tN"),
                "t0Resolution + t1Resolution + t2Resolution, t3Resolution + t4Resolution",
            ),
            "four channels",
            5,
        ),
        (
            build_pass("// @audio song b0.mp3", "0"),
            "`@audio song` cannot be exported to Shadertoy, which does not accept custom files",
            1,
        ),
        (build_pass("// @volume fog b0.glsl", "texture(fog, p.xyy)"), "`@volume fog` cannot be exported", 1),
        (build_pass("// @video clip b0.glsl", "texture(clip, p)"), "`@video clip` cannot be exported", 1),
        (
            build_pass(&format!("// @audio tune a.glsl\n{SOUND}"), "texture(tune, p)"),
            "`@audio tune` cannot be exported",
            1,
        ),
        (build_pass("float x = 1;", "x"), "browsers do not convert", 1),
        (
            build_pass("// @sdf t A\n#define READ(s) texture(s, p)", "READ(t) + READ(iChannel0)"),
            "in this macro expansion",
            3,
        ),
    ];
    let buffer = build_pass("", "0");
    let names: Vec<String> = (0..5).map(|index| format!("b{index}.glsl")).collect();
    for (sketch, expected, line) in cases {
        let mut files = vec![("a.glsl", sketch.as_str()), ("b0.mp3", "")];
        files.extend(names.iter().map(|name| (name.as_str(), buffer.as_str())));
        let Err(Failure(errors)) = export_files(&files) else { panic!("{sketch}") };
        assert!(errors[0].message.contains(expected), "{}", errors[0]);
        assert_eq!(errors[0].place.as_ref().unwrap().line, line, "{}", errors[0]);
    }
}
