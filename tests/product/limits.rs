//! Input that exceeds a limit is rejected with the limit's name, under memory and CPU time limits.

use crate::support::*;

#[track_caller]
fn assert_rejected(directory: &TestDirectory, arguments: &str, limit: &str) {
    // The limits apply only to the main process, because a driver's threads reserve more memory.
    let line =
        format!("ulimit -d 900000; ulimit -t 10; RAYON_NUM_THREADS=2 LP_NUM_THREADS=2 glyphtoy {arguments}");
    assert_contains(&String::from_utf8_lossy(&directory.expect_status(1, &line).stderr), &[limit]);
}

#[test]
fn rejects_sketches_that_exceed_a_limit() {
    let doubling: String = (0..60).map(|n| format!("#define M{} M{n} M{n}\n", n + 1)).collect();
    let structs: String = (0..60).map(|n| format!("struct S{} {{ S{n} a, b; }};\n", n + 1)).collect();
    let textures: String = (0..3).map(|n| format!("// @sdf t{n} {n} size=16384\n")).collect();
    for (head, limit) in [
        (" ".repeat(5 << 20), "4 MiB"),
        (doubling + "M60", "4 MiB"),
        (format!("struct S0 {{ float x; }};\n{structs}S60 s;"), "4 MiB"),
        ("(".repeat(100_000), "256 levels"),
        (format!("// @atlas t {}", "x".repeat(4097)), "4,096 characters"),
        ("// @sdf t A size=16385".into(), "16,384"),
        (format!("// @sdf t {}", "W".repeat(4000)), "16,384"),
        (textures, "1 GiB"),
        (format!("// @sdf t a{} font=\"DejaVu Sans\"", "\u{336}".repeat(4000)), "64 glyphs"),
    ] {
        assert_rejected(&TestDirectory::with_file("a.glsl", make_sketch(&head, "0")), "check a.glsl", limit);
    }
    let directory = TestDirectory::with_file("a.glsl", make_sketch("// @buffer t a.glsl", "0"));
    assert_rejected(&directory, "render a.glsl -o a.png --size 16385x1", "16,384");
    assert_rejected(&directory, "render a.glsl -o a.png --size 16384x16384", "1 GiB");
}

#[test]
fn rejects_oversized_volumes_and_videos_before_decoding() {
    let volume = [b"BIN\0", [1000, 1000, 333].map(u32::to_le_bytes).as_flattened(), &[3, 0, 0, 0]].concat();
    let y4m = |header: &str| format!("YUV4MPEG2 {header}\nFRAME\n").into_bytes();
    for (directive, start, zeros, command, limit) in [
        ("volume", volume, 999_000_000, "check", "1 GiB"),
        ("video", y4m("W16384 H16384 F1:1"), 16384 * 16384 * 3 / 2, "check", "40 million"),
        ("video", y4m("W9000 H9000 F1:1 Cmono"), 9000 * 9000, "check", "40 million"),
        ("video", y4m("W2 H2 F1:601"), 6, "build -o site", "10 minutes"),
    ] {
        let directory =
            TestDirectory::with_file("a.glsl", make_sketch(&format!("// @{directive} t large"), "0"));
        directory.write_file("large", start);
        directory.run_shell(&format!("truncate -s +{zeros} large"));
        assert_rejected(&directory, &format!("{command} a.glsl"), limit);
    }
}

#[test]
fn many_lines_or_accents_bake_within_the_resource_limits() {
    for (text, lines) in [("@\\n".repeat(2000), 2001), (format!("a{}", "\u{301}".repeat(4000)), 1)] {
        let directory =
            TestDirectory::with_file("a.glsl", make_sketch(&format!("// @sdf t \"{text}\" 1 size=8"), "0"));
        directory.run_shell(
            "ulimit -d 900000; ulimit -t 10; RAYON_NUM_THREADS=2 glyphtoy bake a.glsl --uniform t -o a.png",
        );
        assert_eq!(image::open(directory.get_path("a.png")).unwrap().height(), 8 * lines);
    }
}

#[test]
fn rejects_include_and_buffer_chains_that_exceed_a_limit() {
    for (link, count, limit) in [
        ("#include \"NEXT\"\n", 40, "32 levels"),
        ("#include \"NEXT\"\n#include \"NEXT\"\n#include \"NEXT\"\n", 30, "4 MiB"),
        ("// @buffer t NEXT\nvoid main() {}", 20, "16 passes"),
    ] {
        let directory = TestDirectory::with_file(&format!("{count}.glsl"), "");
        (0..count).for_each(|n| {
            directory.write_file(&format!("{n}.glsl"), link.replace("NEXT", &format!("{}.glsl", n + 1)))
        });
        assert_rejected(&directory, "check 0.glsl", limit);
    }
}

#[test]
fn checks_image_size_before_decoding() {
    let directory = TestDirectory::with_file("a.glsl", make_sketch("// @texture t i.png", "0"));
    let mut header =
        png::Encoder::new(std::fs::File::create(directory.get_path("i.png")).unwrap(), 60_000, 60_000)
            .write_header()
            .unwrap();
    header.write_chunk(png::chunk::IDAT, &[0; 16]).unwrap();
    drop(header);
    assert_rejected(&directory, "check a.glsl", "16,384");
}

#[test]
fn rejects_oversized_lessons_and_handles_deep_nesting() {
    assert_rejected(&TestDirectory::with_file("a.md", " ".repeat(33 << 20)), "check a.md", "32 MiB");
    let build_nested = |make_line: &dyn Fn(usize) -> String| (1..3000).map(make_line).collect::<String>();
    for text in [
        build_nested(&|depth| format!("{}- item\n", " ".repeat(depth))),
        build_nested(&|depth| format!("{} heading\n", "*".repeat(depth))),
        build_nested(&|depth| format!("#+begin_b{depth}\n"))
            + &build_nested(&|depth| format!("#+end_b{}\n", 3000 - depth)),
        format!("{}x{}", "[fn::a ".repeat(5000), "]".repeat(5000)),
        format!("{}x{}", "a^{".repeat(5000), "}".repeat(5000)),
    ] {
        assert_rejected(&TestDirectory::with_file("a.org", text), "check a.org", "256 levels");
    }
    for text in [
        ">".repeat(100_000),
        format!("${}x{}$", "{".repeat(50_000), "}".repeat(50_000)),
        format!("${}x$", "\\sqrt ".repeat(50_000)),
        format!("${}x{}$", "{".repeat(2000), "}".repeat(2000)),
    ] {
        TestDirectory::with_file("a.md", text + "\n\n" + &crate::lessons::make_step("name=a", "", "0"))
            .run_ok("build a.md -o site --size 8x8");
    }
}
