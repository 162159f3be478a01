//! Tests of volumes and sRGB textures.

use image::{ImageBuffer, Rgba, RgbaImage};

use crate::support::*;

fn encode_volume(sides: [u32; 3], channels: u8, format: u16, samples: &[u8]) -> Vec<u8> {
    let sides = sides.map(u32::to_le_bytes).concat();
    [b"BIN\0", &sides[..], &[channels, 0], &format.to_le_bytes(), samples].concat()
}

#[test]
fn volume_is_stored_x_first_and_repeats_along_every_axis() {
    let levels: Vec<u8> = (0..30).collect();
    let directory = TestDirectory::with_file("v.bin", encode_volume([3, 2, 5], 1, 0, &levels));
    let head = "// @volume iChannel1 v.bin\nfloat at(vec3 p) { return 255.0 * textureLod(iChannel1, (p + 0.5) / vec3(3, 2, 5), 0.0).r; }";
    directory
        .assert_glsl(head, "round(255.0 * texelFetch(iChannel1, ivec3(2, 1, 3), 0)) == vec4(23, 0, 0, 255)");
    directory.assert_glsl(head, "round(at(vec3(4, 2, 7))) == 13.0 && round(at(vec3(0, 0, 1.5))) == 9.0");
    directory.assert_glsl(head, "iChannelResolution[1] == vec3(3, 2, 5)");
}

#[test]
fn volume_supports_1_to_4_channels_and_float_samples() {
    let floats = [-1.5, 300.0, 0.25, 7.0].map(f32::to_le_bytes).concat();
    let cases = [
        (encode_volume([1; 3], 4, 0, &[255, 0, 255, 0]), "1, 0, 1, 0"),
        (encode_volume([1; 3], 2, 0, &[0, 255]), "0, 1, 0, 1"),
        (encode_volume([1; 3], 1, 10, &floats[..4]), "-1.5, 0, 0, 1"),
        (encode_volume([1; 3], 3, 10, &floats[..12]), "-1.5, 300, 0.25, 1"),
        (encode_volume([1; 3], 4, 10, &floats), "-1.5, 300, 0.25, 7"),
    ];
    for (file, texel) in cases {
        let condition = format!("texture(v, vec3(0.5)) == vec4({texel})");
        TestDirectory::with_file("v.bin", file).assert_glsl("// @volume v v.bin", &condition);
    }
}

#[test]
fn corrupt_volume_is_an_error_at_its_directive() {
    let cases = [
        (b"BIN".to_vec(), "20-byte header"),
        (encode_volume([2, 0, 2], 1, 0, &[]), "2x0x2; expected nonzero dimensions"),
        (encode_volume([1; 3], 5, 0, &[0; 5]), "5 channels"),
        (encode_volume([1; 3], 1, 3, &[0]), "invalid sample format 3"),
        (encode_volume([2; 3], 1, 0, &[0; 7]), "expected 8 bytes for 2x2x2 texels, found 7"),
        (encode_volume([u32::MAX; 3], 4, 10, &[0]), "texels, found 1"),
        (encode_volume([1, 1, 70_000], 1, 0, &vec![0; 70_000]), "exceeds this driver's limit"),
    ];
    for (file, cause) in cases {
        let directory = TestDirectory::with_file("v.bin", file);
        directory.write_file("a.glsl", make_sketch("\n// @volume v v.bin", "texture(v, vec3(0))"));
        directory.assert_fails("check a.glsl", &["a.glsl:2", cause]);
    }
}

#[test]
fn srgb_decodes_colors_before_filtering_and_preserves_alpha() {
    let directory = TestDirectory::with_file(
        "v.bin",
        encode_volume([2, 1, 1], 4, 0, &[0, 128, 0, 128, 255, 128, 0, 128]),
    );
    let pair = RgbaImage::from_fn(2, 1, |x, _| Rgba([255 * x as u8, 128, 0, 128]));
    pair.save(directory.get_path("i.png")).unwrap();
    let image_16_bit = ImageBuffer::from_fn(2, 1, |x, _| Rgba([65535 * x as u16, 32896, 0, 32896]));
    image_16_bit.save(directory.get_path("deep.png")).unwrap();
    for (directive, vector_type) in
        [("texture t i.png", "vec2"), ("texture t deep.png", "vec2"), ("volume t v.bin", "vec3")]
    {
        let is_near =
            |texel: &str| format!("distance(texture(t, {vector_type}(0.5)), vec4({texel})) < 0.006");
        directory.assert_glsl(&format!("// @{directive} srgb=true"), &is_near("0.5, 0.2158, 0, 0.502"));
        directory.assert_glsl(&format!("// @{directive}"), &is_near("0.5, 0.502, 0, 0.502"));
    }
}
