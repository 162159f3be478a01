use serde_json::{Value, json};

use crate::support::*;

/// Builds a Shadertoy export in which buffer A reads B before B has run, and so lags by one frame.
fn build_export(is_api: bool, extra_input: Option<(&str, &str)>) -> Value {
    let id = |number: u32| if is_api { json!(number) } else { json!(format!("id{number}")) };
    let [kind_key, path_key] = if is_api { ["ctype", "src"] } else { ["type", "filepath"] };
    let input = |number, channel, kind, path| json!({ "id": id(number), "channel": channel, kind_key: kind, path_key: path, "sampler": { "filter": "nearest", "wrap": "clamp", "vflip": "true" } });
    let pass = |kind, number, inputs: Vec<Value>, code: String| json!({ "type": kind, "inputs": inputs, "outputs": [{ "id": id(number) }], "code": code });
    let mut inputs = vec![input(7, 1, "buffer", ""), input(8, 0, "buffer", "")];
    inputs.extend(extra_input.map(|(kind, path)| input(9, 2, kind, path)));
    let passes = [
        pass(
            "image",
            1,
            inputs,
            make_sketch("// @loop is what this does", "READ(iChannel1), READ(iChannel0), 0, 1"),
        ),
        pass("buffer", 7, vec![input(8, 3, "buffer", "")], make_sketch("", "READ(iChannel3)")),
        pass("buffer", 8, vec![], make_sketch("", "float(iFrame) / 255.0")),
        pass("common", 2, vec![], "#define READ(channel) texture(channel, vec2(0.5)).r".into()),
    ];
    let shader = json!({ "info": { "id": "abc123", "name": "Lag\n// @loop 0", "username": "author-name" }, "renderpass": passes });
    if is_api { json!({ "Shader": shader }) } else { shader }
}

#[test]
fn every_json_layout_preserves_bindings_pass_order_and_attribution() {
    for json in [build_export(true, None), build_export(false, None), json!([build_export(false, None)])] {
        let directory = TestDirectory::with_file("e.json", format!("\u{feff}{json:#}"));
        directory.run_ok("import e.json -o out");
        assert_eq!(directory.render_color("out/image.glsl --time 0.1"), [5, 6, 0]);
        assert_contains(&directory.read_text("out/buffer-a.glsl"), &["author-name", "view/abc123"]);
        directory.write_file("out/image.glsl", "mine");
        directory.assert_fails("import e.json -o out", &["already exists"]);
        assert_eq!(directory.read_text("out/image.glsl"), "mine");
    }
}

#[test]
fn stock_media_is_reported_or_replaced_by_placeholders() {
    for kind in ["texture", "cubemap", "volume", "video", "music", "musicstream"] {
        let directory = TestDirectory::with_file(
            "e.json",
            build_export(true, Some((kind, "/media/a/../../wood.jpg"))).to_string(),
        );
        assert_contains(&directory.run_ok("import e.json -o out"), &["out/media/wood", "--stand-ins"]);
        directory.assert_fails("check out/image.glsl", &["media/wood"]);
        directory.run_ok("import e.json -o other --stand-ins");
        directory.run_ok("check other/image.glsl");
    }
}

/// Imports a shader that outputs `color`, with `input` on iChannel0.
fn import_with_input(input: Value, color: &str, other_passes: &[Value]) -> TestDirectory {
    let mut passes = vec![json!({ "type": "image", "inputs": [input], "code": make_sketch("", color) })];
    passes.extend_from_slice(other_passes);
    let directory = TestDirectory::with_file("e.json", json!({ "renderpass": passes }).to_string());
    directory.run_ok("import e.json -o out --stand-ins");
    directory
}

fn make_input(kind: &str, path: &str) -> Value {
    json!({ "id": 5, "channel": 0, "type": kind, "filepath": path })
}

#[test]
fn music_and_video_placeholders_animate_and_loop() {
    let cases = [("music", "vec2(0.2, 0.25)", 8.0), ("video", "vec2(0.75, 0.2)", 2.0)];
    for (kind, coordinates, period) in cases {
        let directory = import_with_input(
            make_input(kind, "/media/a/b"),
            &format!("texture(iChannel0, {coordinates})"),
            &[],
        );
        let render_at = |time: f64| directory.render_color(&format!("out/image.glsl --time {time}"));
        assert!(render_at(2.0 + period)[0] > 50, "{kind}");
        assert_eq!(render_at(2.0 + period), render_at(2.0), "{kind}");
        assert_ne!(render_at(2.4), render_at(2.0), "{kind}");
    }
}

#[test]
fn devices_are_bound_but_not_opened() {
    for (kind, directive) in [("mic", "@audio iChannel0 mic"), ("webcam", "@video iChannel0 camera")] {
        let directory =
            import_with_input(make_input(kind, ""), "texture(iChannel0, vec2(0.25)).r, 1, 0, 1", &[]);
        assert_contains(&directory.read_text("out/image.glsl"), &[directive]);
        assert_eq!(directory.render_color("out/image.glsl"), [0, 255, 0]);
    }
}

#[test]
fn music_microphone_and_keyboard_channels_are_red_only() {
    for kind in ["music", "mic", "keyboard"] {
        let directory =
            import_with_input(make_input(kind, "/media/a/b"), "texture(iChannel0, vec2(0.75)).gba, 1", &[]);
        assert_eq!(directory.render_color("out/image.glsl"), BLUE, "{kind}");
    }
}

#[test]
fn preserves_the_srgb_flag() {
    let mut texture_input = make_input("texture", "/media/a/gray.png");
    texture_input["sampler"] = json!({ "srgb": "true" });
    let directory = import_with_input(texture_input, "texture(iChannel0, p)", &[]);
    image::RgbImage::from_pixel(1, 1, image::Rgb([188; 3]))
        .save(directory.get_path("out/media/gray.png"))
        .unwrap();
    assert_eq!(directory.render_color("out/image.glsl"), [128; 3]);
}

#[test]
fn cubemap_and_sound_passes_run() {
    let cube = "void mainCubemap(out vec4 c, vec2 p, vec3 origin, vec3 toward) { c = vec4(toward.y > 0.9, 0.2, 0, 1); }";
    let passes = [
        json!({ "type": "cubemap", "outputs": [{ "id": 5 }], "code": cube }),
        json!({ "type": "sound", "code": "vec2 mainSound(float time) { return vec2(0.5, -0.25); }" }),
    ];
    let directory =
        import_with_input(make_input("cubemap", ""), "texture(iChannel0, vec3(0, 1, 0))", &passes);
    assert_eq!(directory.render_color("out/image.glsl"), [255, 51, 0]);
    directory.run_ok("record out/image.glsl --duration 0.1 -o a.wav");
    assert!(directory.read_bytes("a.wav").ends_with(&[0, 0x40, 0, 0xe0]));
}

#[test]
fn rejects_unknown_input_types_and_invalid_json() {
    TestDirectory::with_file("e.json", build_export(false, Some(("hologram", "/a.bin"))).to_string())
        .assert_fails("import e.json -o out", &["hologram", "iChannel2"]);
    TestDirectory::with_file("e.json", "{\n]")
        .assert_fails("import e.json -o out", &["not a Shadertoy export", "line 2"]);
}
