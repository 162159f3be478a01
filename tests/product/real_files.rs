//! Byte order marks, line endings, whitespace and letter case do not change a file's result.

use crate::lessons::make_step;
use crate::support::*;

const HEAD: &str = "#include \"é è/库.glsl\"\n// @sdf t \"é b\" size=64 spread=4\n// @slider s 0 1 0.5\n#define HALF \\\n 0.5";
const COLOR: &str = "texture(t, p / 8.0).r, s, HALF * INCLUDED, 1";

#[test]
fn every_text_variant_renders_the_same_image() {
    let transforms: [fn(&str) -> String; 6] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}"),
        |text| text.replace('\n', "\r\n"),
        |text| text.replace('\n', "\r"),
        |text| {
            text.trim_end().replace("  ", "\t").replace("// @", "//\t@").replace("glsl name", "glsl\tname")
        },
        |text| text.replace("@sdf", "@SDF").replace("size=", "Size=").replace("```glsl", "```GLSL"),
    ];
    let org = format!("#+name: a\n#+begin_shader\n{}#+end_shader\n", make_sketch(HEAD, COLOR));
    let mut images = Vec::new();
    for transform in transforms {
        let directory =
            TestDirectory::with_file("мой dossier/é è/库.glsl", transform("#define INCLUDED 0.5\n"));
        for (name, text) in [
            ("A b.GLSL", make_sketch(HEAD, COLOR)),
            ("a.MD", make_step("name=a", HEAD, COLOR)),
            ("a.Org", org.clone()),
        ] {
            directory.write_file(&format!("мой dossier/{name}"), transform(&text));
            images.push(directory.render_image(&format!("'мой dossier/{name}'")));
        }
        std::os::unix::fs::symlink("мой dossier/A b.GLSL", directory.get_path("link.glsl")).unwrap();
        images.push(directory.render_image("link.glsl"));
    }
    assert_eq!(images[0][(0, 0)].0, [0, 128, 64, 255]);
    assert!(images.iter().all(|image| *image == images[0]));
}

#[test]
fn reports_typographic_characters_and_invalid_encodings() {
    let utf16: Vec<u8> =
        format!("\u{feff}{}", make_sketch("", "0")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, expected) in [
        (make_sketch("// @sdf t “A”", "0").into_bytes(), &["typographic quote", "a.glsl:1"]),
        (make_sketch("", "1.0 − 2.0").into_bytes(), &["typographic dash", "a.glsl:3"]),
        (b"\n// caf\xe9\n".to_vec(), &["not UTF-8", "a.glsl:2"]),
        (utf16, &["not UTF-8", "a.glsl:1"]),
    ] {
        TestDirectory::with_file("a.glsl", bytes).assert_fails("check a.glsl", expected);
    }
}
