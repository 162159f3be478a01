//! Tests of time, controls, images and buffers.

use image::{Rgb, RgbImage};

use crate::support::*;

#[test]
fn time_wraps_with_no_loss_of_precision() {
    let directory = TestDirectory::with_file(
        "a.glsl",
        make_assert_sketch("// @loop 3", "iTime == 1.25 && iDate.w == 1.25"),
    );
    assert_eq!(directory.render_color("a.glsl --time 300000001.25"), GREEN);
    assert_eq!(directory.render_color("a.glsl --time -1.75"), GREEN);
}

#[test]
fn controls_have_defaults_and_can_be_set() {
    let head = "// @slider a 0 1 0.2\n// @select b 1 none \"a few\" many\n// @color k rgb(0, 0, 30)\n// @accent #000001";
    let directory =
        TestDirectory::with_file("a.glsl", make_sketch(head, "a, float(b) / 255.0, k.b + iAccent.b, 1"));
    assert_eq!(directory.render_color("a.glsl"), [51, 1, 31]);
    assert_eq!(
        directory.render_color("a.glsl --set a=1 --set b=many --set k=black --accent navy"),
        [255, 2, 128]
    );
}

#[test]
fn images_are_upright_and_take_sampler_options() {
    let directory = TestDirectory::new();
    RgbImage::from_fn(1, 2, |_, y| Rgb([RED, BLUE][y as usize])).save(directory.get_path("i.png")).unwrap();
    let cases = [
        ("", 0.75, RED),
        ("flip=false", 0.75, BLUE),
        ("", 1.25, BLUE),
        ("wrap=clamp", 1.25, RED),
        ("filter=nearest", 0.55, RED),
    ];
    for (options, v, color) in cases {
        directory.write_file(
            "a.glsl",
            make_sketch(
                &format!("// @texture iChannel2 i.png {options}"),
                &format!("texture(iChannel2, vec2(0.5, {v})) * iChannelResolution[2].y / 2.0"),
            ),
        );
        assert_eq!(directory.render_color("a.glsl"), color, "{options} at {v}");
    }
    directory.write_file(
        "a.glsl",
        make_assert_sketch("// @texture t i.png", "abs(textureLod(t, vec2(0.75), 1.0).b - 0.5) < 0.01"),
    );
    assert_eq!(directory.render_color("a.glsl"), GREEN);
}

#[test]
fn loads_16_bit_and_webp_images_losslessly() {
    let directory = TestDirectory::new();
    Gray16Image::from_pixel(2, 2, image::Luma([30_001])).save(directory.get_path("gray.png")).unwrap();
    image::ImageBuffer::from_pixel(2, 2, Rgb([1u16, 300, 65_534]))
        .save(directory.get_path("rgb.png"))
        .unwrap();
    RgbImage::from_pixel(2, 2, Rgb([255, 0, 1])).save(directory.get_path("a.webp")).unwrap();
    for (name, levels) in
        [("gray.png", "vec3(30001)"), ("rgb.png", "1, 300, 65534"), ("a.webp", "65535, 0, 257")]
    {
        let condition = format!("round(texture(t, p) * 65535.0) == vec4({levels}, 65535)");
        directory.write_file("a.glsl", make_assert_sketch(&format!("// @texture t {name}"), &condition));
        assert_eq!(directory.render_color("a.glsl"), GREEN, "{name}");
    }
}

#[test]
fn every_texture_binds_its_resolution() {
    let directory = TestDirectory::with_file("b.glsl", make_sketch("", "0"));
    RgbImage::new(3, 5).save(directory.get_path("i.png")).unwrap();
    for (directive, size) in [
        ("texture t i.png", "3, 5"),
        ("sdf t A size=64", "64"),
        ("tileset t A 2 size=16", "128"),
        ("atlas t A", "64"),
        ("buffer t b.glsl", "8"),
        ("keyboard t", "256, 3"),
    ] {
        for declaration in ["", "uniform vec2 tResolution;"] {
            let head = format!("// @{directive}\n{declaration}");
            directory
                .write_file("a.glsl", make_assert_sketch(&head, &format!("tResolution == vec2({size})")));
            assert_eq!(directory.render_color("a.glsl"), GREEN, "{head}");
        }
    }
}

#[test]
fn each_cubemap_face_maps_to_its_direction() {
    let directory = TestDirectory::new();
    let faces = [
        ("px", "1, 0, 0"),
        ("nx", "-1, 0, 0"),
        ("py", "0, 1, 0"),
        ("ny", "0, -1, 0"),
        ("pz", "0, 0, 1"),
        ("nz", "0, 0, -1"),
    ];
    for ((face, _), level) in faces.iter().zip(1..) {
        RgbImage::from_pixel(4, 4, Rgb([level; 3])).save(directory.get_path(&format!("{face}.png"))).unwrap();
    }
    for ((_, direction), level) in faces.iter().zip(1..) {
        directory.write_file(
            "a.glsl",
            make_sketch("// @cubemap t \"{}.png\"", &format!("texture(t, vec3({direction}))")),
        );
        assert_eq!(directory.render_color("a.glsl"), [level; 3]);
    }
}

#[test]
fn feedback_is_simulated_from_frame_0_in_floats() {
    let directory = TestDirectory::with_file(
        "count.glsl",
        make_sketch("// @buffer own count.glsl", "texelFetch(own, ivec2(p), 0) - 1000.0"),
    );
    directory.write_file(
        "a.glsl",
        make_assert_sketch(
            "// @buffer t count.glsl\n// @loop 0.2",
            "iFrame == 30 && texture(t, vec2(0.5)) == vec4(-31000)",
        ),
    );
    assert_eq!(directory.render_color("a.glsl --time 0.5"), GREEN);
    directory.write_file(
        "own.glsl",
        make_sketch("// @buffer own own.glsl", "texelFetch(own, ivec2(p), 0) + 1.0 / 255.0"),
    );
    assert_eq!(directory.render_color("own.glsl --time 0.5"), [31; 3]);
}

#[test]
fn passes_run_in_dependency_order_unless_order_is_set() {
    let directory = TestDirectory::with_file("frame.glsl", make_sketch("", "float(iFrame) / 255.0"));
    directory.write_file(
        "copy.glsl",
        make_sketch("// @buffer iChannel0 frame.glsl", "texture(iChannel0, vec2(0.5))"),
    );
    for (order, frame) in [("", 6), ("order=1", 5)] {
        directory.write_file(
            "a.glsl",
            make_sketch(&format!("// @buffer iChannel0 copy.glsl {order}"), "texture(iChannel0, vec2(0.5))"),
        );
        assert_eq!(directory.render_color("a.glsl --time 0.1"), [frame; 3]);
    }
}

#[test]
fn bundled_shaders_render_and_loop_seamlessly() {
    let directory = TestDirectory::new();
    let looping =
        ["zoom-tour", "rain", "title", "three-ways", "deep-zoom", "arrival", "logo", "extruded", "chimes"];
    for name in looping.into_iter().chain(["letter-a", "embers"]) {
        let path = format!("\"$SHADERS/{name}.glsl\"");
        let rendered = directory.render_image(&format!("{path} --size 160x90 --time 2.5"));
        let lit_count = rendered.pixels().filter(|pixel| pixel[1] > 60).count();
        assert!((100..10_000).contains(&lit_count), "{name} has {lit_count} lit pixels");
        assert!(!directory.run_ok(&format!("check {path}")).contains("warning"), "{name}");
    }
    let period = regex::Regex::new(r"@loop (\d+)").unwrap();
    for name in looping {
        // Without `--duration`, the command fails unless the shader has a `@loop`.
        let record =
            |path: &str| directory.run_ok(&format!("record {path} --size 160x90 --frames 0..1 -o a.y4m"));
        assert!(!record(&format!("\"$SHADERS/{name}.glsl\"")).contains("warning"), "{name}");

        let text = std::fs::read_to_string(get_repo_path(&format!("shaders/{name}.glsl"))).unwrap();
        let shortened = period.replace(&text, |captures: &regex::Captures| {
            format!("@loop {}", 0.57 * captures[1].parse::<f64>().unwrap())
        });
        directory.run_shell("cp -r \"$SHADERS\"/* .");
        directory.write_file("short.glsl", &*shortened);
        let messages = record("short.glsl");
        if name == "zoom-tour" {
            // This shader's keyframes are percentages and it reads only `iLoopPhase`, so it loops seamlessly with
            // any period.
            assert!(!messages.contains("warning"), "{messages}");
        } else {
            assert_contains(&messages, &["does not close"]);
        }
    }
}
