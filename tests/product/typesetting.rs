//! Tests of the typesetting options.

use crate::support::*;

#[test]
fn tracking_and_leading_are_in_ems() {
    let head = "// @shape a \"HHH\\nH\"\n// @shape b \"HHH\\nH\" tracking=0.25 leading=2";
    assert_glsl(head, "abs(bSize.x - aSize.x - 0.5) < 1e-5");
    assert_glsl(head, "abs(aPart(0).center.y - aPart(3).center.y - 4.0 / 3.0) < 1e-5");
    assert_glsl(head, "abs(bPart(0).center.y - bPart(3).center.y - 2.0) < 1e-5");
    let width = |options: &str| bake_gray(&format!("@glyph t HHH size=400 {options}")).width();
    assert!((width("tracking=0.5") - width("")).abs_diff(300) <= 1);
}

#[test]
fn alignment_positions_a_shorter_line() {
    for (options, above) in [("align=left", 0), ("", 1), ("align=center tracking=0.3", 1), ("align=right", 2)]
    {
        let head = format!("// @shape s \"HHH\\nH\" {options}");
        assert_glsl(&head, &format!("abs(sPart(3).center.x - sPart({above}).center.x) < 1e-5"));
    }
}

#[test]
fn axis_value_matches_the_corresponding_named_style() {
    let (family, file) = find_variable_font();
    let bake = |font: &str| bake_gray(&format!("@glyph t Rag size=64 {font}"));
    assert!(bake(&format!("font=\"{file}\" axes=\"wght=700\"")) == bake(&format!("font=\"{family} Bold\"")));
    assert!(bake(&format!("font=\"{file}\" axes=\"wght=650\"")) != bake(&format!("font=\"{family} Bold\"")));
}

#[test]
fn features_can_be_enabled_and_disabled() {
    let head = "// @shape a fi font=\"DejaVu Serif\"\n// @shape b fi font=\"DejaVu Serif\" features=-liga";
    assert_glsl(head, "aParts == 1 && bParts == 2");
    assert_glsl("// @shape a 111\n// @shape b 111 features=tnum", "bSize.x > aSize.x + 0.1");
}

#[test]
fn unsupported_setting_error_lists_the_supported_values() {
    let variable = format!("font=\"{}\"", find_variable_font().1);
    for (options, expected) in [
        (format!("{variable} axes=wdth=80"), ["no `wdth` axis", "wght 100 to 900"]),
        (format!("{variable} axes=wght=2000"), ["does not include the value 2000", "wght 100 to 900"]),
        ("axes=wght=400".into(), ["no `wght` axis", "no axes"]),
        ("features=smcp".into(), ["no `smcp` feature", "tnum"]),
        ("axes=bold".into(), ["`bold`", "wght=650"]),
        ("leading=-1".into(), ["leading", "0 to 100"]),
    ] {
        TestDirectory::with_file("a.glsl", make_sketch(&format!("// @sdf t A {options}"), "0"))
            .assert_fails("check a.glsl", &expected);
    }
}

#[test]
fn woff_and_woff2_match_their_source_font() {
    let plain = find_font_file("DejaVuSerif.ttf");
    let directory = TestDirectory::new();
    directory.run_shell(&format!("cp '{plain}' a.ttf && woff2_compress a.ttf && sfnt2woff a.ttf"));
    let bake = |path: &str| {
        bake_gray(&format!("@sdf t Rag size=64 font=\"{}\"", directory.get_path(path).display()))
    };
    assert!(bake("a.woff2") == bake("a.ttf"));
    assert!(bake("a.woff") == bake("a.ttf"));
}

#[test]
fn disabling_a_missing_feature_has_no_effect() {
    assert!(
        bake_gray("@glyph t office size=64 features=\"-liga smcp=0\"")
            == bake_gray("@glyph t office size=64")
    );
}

/// Each expected count matches CSS `letter-spacing` in Chromium, minus the space after the last character. Chromium
/// also separates the two Devanagari half forms from their conjuncts, which CSS Text does not allow.
#[test]
fn tracking_separates_only_letters_that_do_not_join() {
    for (text, options, gap_count) in [
        ("مرحبا بالعالم", "font=\"Noto Sans Arabic\"", 1),
        ("مرحبا 123، بال", "font=\"Noto Sans Arabic\"", 2),
        ("ab 12 مرحبا 34 cd", "font=\"DejaVu Sans\"", 9),
        ("שלום", "font=\"DejaVu Sans\"", 3),
        ("कमल", "font=\"Noto Sans Devanagari\"", 2),
        ("नमस्ते हिन्दी क्षत्रिय", "font=\"Noto Sans Devanagari\"", 9),
        ("fin", "font=\"DejaVu Serif\"", 2),
        ("fin", "font=\"DejaVu Serif\" features=liga", 1),
    ] {
        let head = format!(
            "// @shape a \"{text}\" {options} tracking=0.5\n// @shape b \"{text}\" {options} tracking=1.5"
        );
        assert_glsl(&head, &format!("abs(bSize.x - aSize.x - {gap_count}.0) < 1e-4 /* {text} */"));
    }
}

#[test]
fn lang_selects_localized_forms() {
    let bake = |text: &str, options: &str| bake_gray(&format!("@glyph t {text} size=64 {options}"));
    let serif = |language: &str| bake("б", &format!("font=\"DejaVu Serif\" {language}"));
    assert!(serif("lang=sr") != serif(""));
    assert!(serif("lang=SR_rs") == serif("lang=sr"));
    assert!(serif("lang=ru") == serif(""));
    assert!(bake("骨", "lang=zh-Hans") == bake("骨", "font=\"Noto Sans CJK SC Bold\""));
    assert!(bake("骨", "lang=zh-Hans") != bake("骨", "lang=ja"));
    for tag in ["serbian", "sr-", "1"] {
        TestDirectory::with_file("a.glsl", make_sketch(&format!("// @sdf t A lang={tag}"), "0"))
            .assert_fails("check a.glsl", &["a.glsl:1", "invalid `lang`", tag]);
    }
}

/// Bakes `t` with the XML `rules` added to the font configuration of the tests.
fn bake_with_font_rules(directory: &TestDirectory, rules: &str, directive: &str) -> Gray16Image {
    directory.write_file("a.glsl", make_sketch(&format!("// {directive}"), "0"));
    directory.run_shell(&format!(
        "echo \"<fontconfig><cachedir>$PWD/cache</cachedir><include>$FONTCONFIG_FILE</include>{rules}</fontconfig>\" >c; \
         FONTCONFIG_FILE=$PWD/c glyphtoy bake a.glsl --uniform t -o a.png"
    ));
    image::open(directory.get_path("a.png")).unwrap().into_luma16()
}

#[test]
fn lang_selects_the_fallback_font() {
    let rules = "<match><test name='lang'><string>zh-tw</string></test>\
                 <edit name='family' binding='strong'><string>Noto Rashi Hebrew</string></edit></match>";
    let bake = |options: &str| {
        bake_with_font_rules(&TestDirectory::new(), rules, &format!("@glyph t ש size=64 {options}"))
    };
    let rashi = bake("font=\"Noto Rashi Hebrew Bold\"");
    assert!(bake("lang=zh-Hant") == rashi);
    assert!(bake("lang=zh-Hans") != rashi);
}

fn read_u16(font: &[u8], offset: usize) -> usize {
    usize::from(font[offset]) << 8 | usize::from(font[offset + 1])
}

fn encode_u16s(values: &[usize]) -> Vec<u8> {
    values.iter().flat_map(|&value| (value as u16).to_be_bytes()).collect()
}

/// Returns the offsets of the table `tag`'s directory record and of its data.
fn find_table(font: &[u8], tag: &[u8]) -> (usize, usize) {
    let record = (12..).step_by(16).find(|&record| font[record..].starts_with(tag)).unwrap();
    (record, read_u16(font, record + 8) << 16 | read_u16(font, record + 10))
}

#[test]
fn a_font_with_only_a_mac_character_map_is_read() {
    let path = find_font_file("DejaVuSerif.ttf");
    let mut font = std::fs::read(&path).unwrap();
    let (_, cmap) = find_table(&font, b"cmap");
    let mac_record = (cmap + 4..).step_by(8).find(|&record| read_u16(&font, record) == 1).unwrap();
    font.copy_within(mac_record..mac_record + 8, cmap + 4);
    font[cmap + 3] = 1;
    let directory = TestDirectory::with_file("roman.ttf", &font);
    let bake = |path: &str| bake_gray(&format!("@glyph t \"Café™\" size=64 font=\"{path}\""));
    assert!(bake(directory.get_path("roman.ttf").to_str().unwrap()) == bake(&path));

    // Encoding 1 of the Mac platform is Japanese.
    font[cmap + 7] = 1;
    directory.write_file("japanese.ttf", font);
    directory.write_file("a.glsl", make_sketch("// @glyph t A font=japanese.ttf", "0"));
    directory.assert_fails("check a.glsl", &["no Unicode, symbol or Mac Roman character map"]);
}

#[test]
fn a_legacy_family_name_selects_the_default_instance() {
    // Makes a variable font whose default weight is 100, and names it as font compilers do.
    let mut font = std::fs::read(find_variable_font().1).unwrap();
    let (_, fvar) = find_table(&font, b"fvar");
    let axis = (fvar + read_u16(&font, fvar + 4)..)
        .step_by(20)
        .find(|&axis| font[axis..].starts_with(b"wght"))
        .unwrap();
    font.copy_within(axis + 4..axis + 8, axis + 8);
    let (_, os2) = find_table(&font, b"OS/2");
    font[os2 + 4..os2 + 6].copy_from_slice(&encode_u16s(&[100]));
    let names = [(1, "Sample Thin"), (2, "Regular"), (16, "Sample"), (17, "Thin")];
    let (mut records, mut strings) = (vec![0, names.len(), 6 + 12 * names.len()], Vec::new());
    for (id, name) in names {
        records.extend([3, 1, 0x409, id, 2 * name.len(), 2 * strings.len()]);
        strings.extend(name.bytes().map(usize::from));
    }
    let table = encode_u16s(&[records, strings].concat());
    let ((record, _), offset) = (find_table(&font, b"name"), font.len());
    font[record + 8..record + 16].copy_from_slice(&encode_u16s(&[offset >> 16, offset, 0, table.len()]));
    let directory = TestDirectory::with_file("fonts/sample.ttf", [font, table].concat());

    let bake = |options: &str| {
        bake_with_font_rules(&directory, "<dir>$PWD/fonts</dir>", &format!("@glyph t Rag size=64 {options}"))
    };
    assert!(bake("font=\"Sample Thin\"") == bake("font=fonts/sample.ttf"));
    assert!(bake("font=Sample") == bake("font=fonts/sample.ttf axes=wght=400"));
}
