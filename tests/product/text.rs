//! Tests of layout, fonts and the auxiliary uniforms of baked textures.

use image::imageops::crop_imm;

use crate::support::*;

/// Returns the left, top, right and bottom of the texels that are inside a glyph.
fn compute_bounds(texture: &Gray16Image) -> [u32; 4] {
    let inside_texels = texture.enumerate_pixels().filter(|(.., value)| value[0] > 0x7fff);
    inside_texels.fold([u32::MAX, u32::MAX, 0, 0], |[a, b, c, d], (x, y, _)| {
        [a.min(x), b.min(y), c.max(x + 1), d.max(y + 1)]
    })
}

fn count_inside(texture: &Gray16Image) -> usize {
    texture.pixels().filter(|value| value[0] > 0x7fff).count()
}

fn has_clear_border(texture: &Gray16Image) -> bool {
    let (right, bottom) = (texture.width() - 1, texture.height() - 1);
    texture.enumerate_pixels().all(|(x, y, value)| value[0] == 0 || (x % right != 0 && y % bottom != 0))
}

#[test]
fn every_method_centers_one_upright_character() {
    for directive in ["@glyph t L", "@sdf t L", "@sdf t L method=fh bits=8", "@sdf t L method=8ssedt"] {
        let texture = bake_gray(directive);
        let [left, top, right, bottom] = compute_bounds(&texture);
        assert_eq!(
            (texture.dimensions(), left + right, top + bottom),
            ((1024, 1024), 1024, 1024),
            "{directive}"
        );
        // Inter's capitals are 8/11 of an em high.
        assert!((bottom - top).abs_diff(559) <= 1, "{directive}");
        assert!(texture[(right - 9, bottom - 9)][0] > texture[(right - 9, top + 9)][0], "{directive}");
    }
}

#[test]
fn texture_is_upright_in_all_channels_and_has_auxiliary_uniforms() {
    for (head, condition) in [
        (
            "// @sdf t L",
            "texture(t, vec2(0.6, 0.26)).a > 0.5 && texture(t, vec2(0.6, 0.74)) == vec4(0) && tSpread == 24.0",
        ),
        ("// @glyph t \"wide words\"", "abs(tAspect - float(textureSize(t, 0).x) / 512.0) < 1e-4"),
        (
            "// @atlas t \"I e\\u{301}\"",
            "textureSize(t, 0) == ivec3(64, 64, 3) && tCount == 3.0 && tSpread == 8.0 && texture(t, vec3(0.5, 0.5, 0)).g > 0.5 && texture(t, vec3(0.5, 0.5, 1)).g == 0.0",
        ),
        (
            "// @tileset t \"         I\"",
            "tGrid == vec2(8) && tCount == 10.0 && texture(t, vec2(1.5) / 8.0).r > 0.5",
        ),
    ] {
        assert_eq!(
            TestDirectory::with_file("a.glsl", make_assert_sketch(head, condition)).render_color("a.glsl"),
            GREEN,
            "{head}"
        );
    }
}

#[test]
fn strings_are_shaped() {
    let width = |text: &str| bake_gray(&format!("@sdf t \"{text}\"")).width();
    assert!(width("AVAV") + 40 < width("AAVV"), "kerning");
    assert_eq!(bake_gray("@sdf t \"caf\u{e9}\""), bake_gray("@sdf t \"cafe\u{301}\""));
    assert_eq!(bake_gray("@sdf t \"one\\ntwo\"").height(), 1024);
    // Lamed is tall and yod is small, and the first letter is on the right.
    let word = bake_gray("@sdf t \"לי\" font=\"DejaVu Sans\"");
    let half = |left| count_inside(&crop_imm(&word, left, 0, word.width() / 2, 512).to_image());
    assert!(half(word.width() / 2) > half(0));
}

#[test]
fn cells_share_a_baseline_and_have_empty_borders() {
    let atlas = bake_gray("@atlas t \"HxW@Ågj—ｱ鬱\" method=8ssedt bits=8");
    let layers: Vec<Gray16Image> =
        (0..10).map(|layer| crop_imm(&atlas, 0, 64 * layer, 64, 64).to_image()).collect();
    assert!(layers.iter().all(|layer| has_clear_border(layer) && count_inside(layer) > 20));
    assert_eq!(compute_bounds(&layers[0])[3], compute_bounds(&layers[1])[3]);
    assert!(
        has_clear_border(&bake_gray("@sdf t W 300")) && has_clear_border(&bake_gray("@sdf t \"Ågj\" 100"))
    );
    assert_eq!(bake_gray(&format!("@tileset t {} 2 size=16", "x".repeat(65))).dimensions(), (128, 144));
    assert!(bake_gray("@sdf t \" \"").pixels().all(|value| value[0] == 0));
}

#[test]
fn fonts_are_found_by_name_with_a_weight() {
    assert_eq!(
        bake_gray("@sdf t g font=\"dejavu sans bold\""),
        bake_gray(&format!("@sdf t g font=\"{}\"", find_font_file("DejaVuSans-Bold.ttf")))
    );
    let weights = ["Thin", "", "Black"].map(|name| {
        count_inside(&bake_gray(&format!("@sdf t g font=\"{} {name}\"", find_variable_font().0)))
    });
    assert!(weights[0] * 2 < weights[1] && weights[1] * 3 < weights[2] * 2, "{weights:?}");
}

#[test]
fn alternate_family_name_selects_its_own_face() {
    let by_path = |name: &str| bake_gray(&format!("@sdf t g font=\"{}\"", find_font_file(name)));
    assert!(bake_gray("@sdf t g font=\"Fira Code Retina\"") == by_path("FiraCode-Retina"));
    assert!(bake_gray("@sdf t g font=\"Fira Code\"") == by_path("FiraCode-Regular"));
}

#[test]
fn missing_character_uses_the_system_fallback_face() {
    let (strong, weak) = ("binding='strong'", "mode='append'");
    for (attributes, family, expected_file) in [
        (strong, "Noto Sans Hebrew", "NotoSansHebrew"),
        (strong, "Noto Rashi Hebrew", "NotoRashiHebrew"),
        (weak, "Noto Rashi Hebrew", "DejaVuSans"),
    ] {
        let directory = TestDirectory::with_file("a.glsl", make_sketch("// @sdf t ש size=64", "0"));
        let rule =
            format!("<match><edit name='family' {attributes}><string>{family}</string></edit></match>");
        let configure = format!(
            "echo \"<fontconfig><include>$FONTCONFIG_FILE</include>{rule}</fontconfig>\" >c; export FONTCONFIG_FILE=$PWD/c"
        );
        let file = directory.run_shell(&format!("{configure}; fc-match -f '%{{file}}' :charset=5e9:bold"));
        assert!(file.contains(expected_file), "{file}");
        directory.run_shell(&format!("{configure}; glyphtoy bake a.glsl --uniform t -o a.png"));
        let by_fallback = image::open(directory.get_path("a.png")).unwrap().into_luma16();
        assert!(by_fallback == bake_gray(&format!("@sdf t ש size=64 font=\"{file}\"")), "{family}");
    }
}

#[test]
fn stacked_accents_do_not_overlap() {
    // Vietnamese letters, and mark sequences that have no precomposed character.
    for (letter, expected_count) in
        [("Ế", 3), ("Ễ", 3), ("ặ", 3), ("ǖ", 4), ("x\\u{302}\\u{304}", 3), ("z\\u{323}\\u{331}", 3)]
    {
        assert_eq!(
            count_components(bake_gray(&format!("@glyph t \"{letter}\" size=400"))),
            expected_count,
            "{letter}"
        );
    }
}

fn count_components(mut texture: Gray16Image) -> usize {
    let mut count = 0;
    while let Some((x, y, _)) = texture.enumerate_pixels().find(|(.., value)| value[0] > 0x7fff) {
        let mut stack = vec![(x, y)];
        while let Some((x, y)) = stack.pop() {
            if std::mem::take(&mut texture[(x, y)][0]) > 0x7fff {
                stack.extend([(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]);
            }
        }
        count += 1;
    }
    count
}

#[test]
fn rejects_invalid_fonts_missing_glyphs_and_too_many_layers() {
    let font = std::fs::read(get_repo_path("assets/fonts/Inter-Bold.otf")).unwrap();
    let directory = TestDirectory::with_file("cut.otf", &font[..font.len() / 2]);
    directory.write_file("junk.ttf", "not a font");
    for (arguments, expected) in [
        ("A font=\"DejaVu Snas\"", "did you mean `DejaVu Sans`"),
        ("A font=cut.otf", "is corrupt"),
        ("A font=junk.ttf", "is corrupt"),
        ("A font=gone.ttf", "gone.ttf"),
        ("\"\\u{1FAE0}\"", "color emoji"),
        ("\"a\\u{10FFFD}\"", "U+10FFFD"),
    ] {
        directory.write_file("a.glsl", make_sketch(&format!("// @sdf t {arguments}"), "0"));
        directory.assert_fails("bake a.glsl --uniform t -o a.png", &[expected, "a.glsl:1"]);
    }
    directory.write_file("a.glsl", make_sketch(&format!("// @atlas t {} 1 size=8", "x".repeat(4096)), "0"));
    directory.assert_fails("check a.glsl", &["4096 layers", "a.glsl:1"]);
}
