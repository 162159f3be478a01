use std::fs;
use std::io::Write;
use std::net::UdpSocket;
use std::thread::sleep;
use std::time::Duration;

use crate::desktop::Desktop;
use crate::lessons::make_step;
use crate::support::*;

const PANEL: [usize; 4] = [810, 44, 470, 500];
const IMAGE_OVERLAY: [usize; 4] = [0, 500, 800, 170];
const IMAGE_TOP: [usize; 4] = [0, 0, 800, 60];
const TRANSPORT: [usize; 4] = [0, 678, 800, 42];
const CONTROLS: [usize; 4] = [810, 544, 470, 176];
const SLIDER_RAIL: [u8; 3] = [0x30, 0x34, 0x2d];
const SELECTED_ROW: [u8; 3] = [0x22, 0x25, 0x1f];
const PANEL_COLOR: [u8; 3] = [0x17, 0x19, 0x16];
const ADDED_ROW: [u8; 3] = [0x21, 0x2b, 0x22];

fn make_solid_sketch([red, green, blue]: [u8; 3]) -> String {
    make_sketch("", &format!("vec3({red}, {green}, {blue}) / 255.0, 1"))
}

fn open_sketch(text: &str) -> Desktop {
    Desktop::launch_window(TestDirectory::with_file("a.glsl", text), "a.glsl")
}

fn save_color(desktop: &Desktop, color: [u8; 3]) {
    desktop.directory.write_file("a.glsl", make_solid_sketch(color));
    desktop.wait_for_color(color);
}

#[test]
fn every_save_method_reloads_the_sketch_and_its_includes() {
    let directory = TestDirectory::with_file("a.glsl", "#include \"lib/b.glsl\"");
    directory.write_file("lib/b.glsl", make_solid_sketch(RED));
    let desktop = Desktop::launch_window(directory, "a.glsl");
    desktop.wait_for_color(RED);
    for (name, blue) in [("lib/b.glsl", 1), ("a.glsl", 2)] {
        let (path, other) =
            (desktop.directory.get_path(name), desktop.directory.get_path(&format!("{name}~")));
        fs::write(&path, make_solid_sketch([10, 0, blue])).unwrap();
        desktop.wait_for_color([10, 0, blue]);

        fs::write(&other, make_solid_sketch([20, 0, blue])).unwrap();
        fs::rename(&other, &path).unwrap();
        desktop.wait_for_color([20, 0, blue]);

        fs::rename(&path, &other).unwrap();
        let mut file = fs::File::create(&path).unwrap();
        file.write_all(make_solid_sketch([30, 0, blue]).as_bytes()).unwrap();
        drop(file);
        desktop.wait_for_color([30, 0, blue]);

        for red in 100..=140 {
            fs::write(&path, make_solid_sketch([red, 0, blue])).unwrap();
            sleep(Duration::from_millis(u64::from(red % 7)));
        }
        desktop.wait_for_color([140, 0, blue]);
    }
    desktop.find_color(ADDED_ROW, PANEL);
    assert_eq!(desktop.read_color(), [140, 0, 2]);
}

#[test]
fn invalid_save_keeps_the_last_image_and_its_error_opens_the_editor() {
    let directory = TestDirectory::with_file("a.glsl", make_solid_sketch(RED));
    directory.write_file("editor", "echo \"$@\" > opened");
    let desktop = Desktop::launch_with_environment(directory, "GLYPHTOY_EDITOR='sh editor'", "a.glsl");
    desktop.wait_for_color(RED);
    desktop.directory.write_file("a.glsl", make_sketch("", "oops"));
    desktop.wait_for_log("a.glsl:3");
    let locate_error = || {
        let (card_columns, card_top) = desktop.find_block(PANEL_COLOR, IMAGE_OVERLAY);
        (card_columns.start + 40, card_top + 24)
    };
    locate_error();
    assert_eq!(desktop.read_color(), RED);
    desktop.locate_and_click_until(locate_error, || desktop.directory.get_path("opened").exists());
    assert_contains(&desktop.directory.read_text("opened"), &["+3 /", "a.glsl"]);
    desktop.run_xdotool("mousemove 1279 400");
    save_color(&desktop, GREEN);
    wait_until("the error is cleared", || !desktop.read_pixels(IMAGE_OVERLAY).contains(&PANEL_COLOR));
}

#[test]
fn window_survives_crashing_shaders_and_workers_exit_with_it() {
    let mut desktop = Desktop::launch_window(
        TestDirectory::with_file("a.glsl", make_crashing_sketch()),
        "a.glsl --timeout 600",
    );
    desktop.wait_for_log("crashed");
    // Matches either the "Compiling" status of a slow version, or its error.
    let has_message =
        || [IMAGE_TOP, IMAGE_OVERLAY].iter().any(|&area| desktop.read_pixels(area).contains(&PANEL_COLOR));
    for (bad, color) in
        [(make_crashing_sketch(), RED), (make_hanging_sketch(), GREEN), (make_hanging_sketch(), BLUE)]
    {
        save_color(&desktop, color);
        wait_until("no message is displayed", || !has_message());
        desktop.directory.write_file("a.glsl", bad);
        wait_until("the window displays a message for the crashing version", has_message);
        assert_eq!(desktop.read_color(), color);
    }
    wait_until("every save is in the history", || desktop.list_history_files(".json").len() == 7);
    desktop.program.0.kill().unwrap();
    wait_until("the workers exit", || desktop.directory.list_processes().is_empty());
    for version in desktop.list_history_files(".json") {
        assert_eq!(
            serde_json::from_str::<serde_json::Value>(&desktop.directory.read_text(&version)).unwrap()["format"],
            1
        );
    }
    assert_contains(
        &desktop.directory.run_shell("glyphtoy diff a.glsl"),
        &["-  c = vec4(vec3(0, 0, 255)", "+float spin"],
    );
}

#[test]
fn time_and_buffers_survive_a_save_and_a_resize_until_a_restart() {
    let head = "// @buffer t count.glsl\n// @loop 100";
    let shader = |blue: &str| {
        make_sketch(head, &format!("texelFetch(t, ivec2(0), 0).r / 255.0, step(50.0, iTime), {blue}, 1"))
    };
    let directory = TestDirectory::with_file("a.glsl", shader("0"));
    directory
        .write_file("count.glsl", make_sketch("// @buffer t count.glsl", "texelFetch(t, ivec2(0), 0) + 1.0"));
    let desktop = Desktop::launch_window(directory, "a.glsl");
    wait_until("the frame counter advances", || desktop.read_color()[0] > 40);
    desktop.run_xdotool("key space r");
    desktop.wait_for_color([1, 0, 0]);
    for frames in [2, 3] {
        desktop.run_xdotool("key Right");
        desktop.wait_for_color([frames, 0, 0]);
    }
    let (rail_columns, rail_top) = desktop.find_block(SLIDER_RAIL, TRANSPORT);
    desktop.click_until(rail_columns.start + rail_columns.len() * 3 / 4, rail_top, || {
        desktop.read_color() == [3, 255, 0]
    });
    desktop.directory.write_file("a.glsl", shader("1"));
    desktop.wait_for_color([3, 255, 255]);
    desktop.run_xdotool("key p");
    wait_until("the image fills the window", || desktop.read_pixel(1200, 710) == [3, 255, 255]);
    desktop.run_xdotool("key Right");
    desktop.wait_for_color([4, 255, 255]);
}

#[test]
fn probing_does_not_modify_buffers() {
    const VALUE_CHIP: [u8; 3] = [0x27, 0x2e, 0x2e];
    let desktop = open_sketch(&make_sketch(
        "// @buffer t a.glsl",
        "texelFetch(t, ivec2(0), 0).rgb + vec3(1, 0, 0) / 255.0, 1",
    ));
    wait_until("the frame counter advances", || desktop.read_color()[0] > 5);
    desktop.run_xdotool("key space r");
    desktop.wait_for_color([1, 0, 0]);
    desktop.run_xdotool("key Right");
    desktop.wait_for_color([2, 0, 0]);
    let (image_columns, image_top) = desktop.find_block([2, 0, 0], IMAGE_OVERLAY);
    desktop.run_xdotool(&format!("mousemove {} {image_top} sleep 0.3 click 1", image_columns.end / 2));
    let (x, y) = desktop.find_color(VALUE_CHIP, PANEL);
    assert_eq!(desktop.read_color(), [2, 0, 0]);
    desktop.run_xdotool(&format!("mousemove {} {} sleep 0.3 click 1", x + 10, y + 5));
    wait_until("the variable is displayed", || desktop.read_color() != [2, 0, 0]);
    desktop.run_xdotool("key Escape");
    desktop.wait_for_color([2, 0, 0]);
    desktop.run_xdotool("key Right");
    desktop.wait_for_color([3, 0, 0]);
}

#[test]
fn shader_receives_mouse_and_keyboard_input() {
    let key = |row| format!("texelFetch(keys, ivec2(32, {row}), 0).r");
    let color = format!(
        "iMouse.x / 255.0, abs(iMouse.w) / 255.0, ({} + 2.0 * {} + 4.0 * float(iMouse.z > 0.0)) / 255.0, 1",
        key(0),
        key(2)
    );
    let directory = TestDirectory::with_file("a.glsl", make_sketch("// @keyboard keys", &color));
    let mut desktop = Desktop::launch_with_environment(
        directory,
        "WINIT_X11_SCALE_FACTOR=2",
        "a.glsl --bare --size 320x200",
    );
    desktop.wait_for_log("compile_ms");
    desktop.run_xdotool("mousemove 40 169 sleep 0.3 mousedown 1");
    desktop.wait_for_color([40, 30, 4]);
    desktop.run_xdotool("mousemove 90 20 keydown space");
    desktop.wait_for_color([90, 30, 7]);
    desktop.run_xdotool("mouseup 1 keyup space");
    desktop.wait_for_color([90, 30, 2]);
    desktop.run_xdotool("key ctrl+q");
    assert!(desktop.program.0.wait().unwrap().success());
}

#[test]
fn write_shortcut_is_ignored_with_modifiers() {
    let text = make_sketch("// @slider s 0 1 0", "0, s, 0.0 * iAccent.r, 1");
    let desktop = open_sketch(&text);
    desktop.wait_for_log("compile_ms");
    let (rail_columns, rail_top) = desktop.find_block(SLIDER_RAIL, CONTROLS);
    desktop.click_until(rail_columns.end + 2, rail_top, || desktop.read_color() == GREEN);
    desktop.run_xdotool("key super+w alt+w ctrl+w s");
    wait_until("the key events are processed", || desktop.directory.get_path("a.png").exists());
    assert_eq!(desktop.directory.read_text("a.glsl"), text);
    desktop.run_xdotool("key w");
    wait_until("the slider value is written", || {
        desktop.directory.read_text("a.glsl") == text.replace("1 0", "1 1")
    });
}

#[test]
fn buffers_match_the_unlifted_program_after_a_literal_changes() {
    let text = make_sketch("// @buffer t a.glsl", "0.90 * texture(t, p) + 0.1 * (0.5 + 0.0 * sqrt(-p.x))");
    let desktop =
        Desktop::launch_window(TestDirectory::with_file("a.glsl", &text), "a.glsl --bare --size 160x120");
    wait_until("the feedback converges", || desktop.read_color()[0] >= 127);
    // The third worker starts once the lifted programs are ready.
    wait_until("the idle workers start", || desktop.directory.list_processes().len() >= 4);
    desktop.directory.write_file("a.glsl", text.replace("0.90", "0.89"));
    desktop.wait_for_color([116; 3]);
}

#[test]
fn window_fits_the_screen_and_displays_the_warnings_of_check() {
    const WARNING_ROW: [u8; 3] = [43, 39, 24];
    let directory = TestDirectory::with_file("a.glsl", make_sketch("float one = 1;", "0, one, 0, 1"));
    let desktop = Desktop::launch_window(directory, "a.glsl --size 1280x1920");
    desktop.wait_for_log("browsers do not convert");
    wait_until("the image is displayed", || desktop.read_pixel(400, 100) == GREEN);
    wait_until("the warning is the panel's last row", || desktop.read_pixel(1000, 630) == WARNING_ROW);
    assert_eq!(desktop.read_pixel(1000, 640), [0; 3]);
}

/// Opens the editor on `make_sketch("", "0, 0, 0, 1")`, and types a line that sets `channel` to 1.
fn type_assignment(desktop: &Desktop, channel: char) {
    desktop.run_xdotool("key e ctrl+End Up Up End Return");
    desktop.run_xdotool(&format!("type 'c.{channel} = 1.0;'"));
}

#[test]
fn unsaved_text_persists_across_a_kill_and_a_quit() {
    let text = make_sketch("", "0, 0, 0, 1");
    let mut desktop = open_sketch(&text);
    desktop.wait_for_log("compile_ms");
    type_assignment(&desktop, 'r');
    desktop.wait_for_color(RED);
    wait_until("the unsaved text is persisted", || {
        desktop.directory.build_shell("grep -rqF '1.0;' .data").status().unwrap().success()
    });
    desktop.program.0.kill().unwrap();
    desktop.wait_for_color([0; 3]);

    desktop.relaunch_window("a.glsl");
    desktop.wait_for_color(RED);
    type_assignment(&desktop, 'b');
    desktop.run_xdotool("key ctrl+q");
    assert!(desktop.program.0.wait().unwrap().success());
    assert_eq!(desktop.directory.read_text("a.glsl"), text);

    desktop.relaunch_window("a.glsl");
    desktop.wait_for_color([255, 0, 255]);
    desktop.run_xdotool("key ctrl+s");
    let saved = text.replace(";", ";\n  c.r = 1.0;\n  c.b = 1.0;");
    wait_until("the file is saved", || desktop.directory.read_text("a.glsl") == saved);
    wait_until("the unsaved copy is removed", || {
        desktop.directory.run_shell("find .data/glyphtoy/unsaved -type f").is_empty()
    });
}

#[test]
fn keys_right_after_a_focus_change_go_to_the_focused_widget() {
    let desktop = Desktop::launch_window(
        TestDirectory::with_file("a.glsl", make_sketch("", "1, 0, 0, 1")),
        "a.glsl --bare",
    );
    desktop.wait_for_color(RED);
    desktop.run_xdotool("key --delay 0 e ctrl+f 0 Escape 1 ctrl+s");
    wait_until("the match is replaced", || {
        desktop.directory.read_text("a.glsl") == make_sketch("", "1, 1, 0, 1")
    });
}

#[test]
fn shortcuts_work_on_a_russian_layout() {
    let text = make_sketch("", "1, 0, 0, 1");
    let mut desktop = open_sketch(&text);
    desktop.wait_for_color(RED);
    desktop.set_keyboard_layout("ru");
    // X keycodes of the keys that are E, S and Q on a US layout.
    desktop.run_xdotool("key 26 39 ctrl+39 ctrl+24");
    wait_until("the text is saved", || desktop.directory.read_text("a.glsl") == format!("ы{text}"));
    assert!(desktop.program.0.wait().unwrap().success());
}

#[test]
fn quit_requires_confirmation_when_unsaved_text_cannot_be_stored() {
    const MAIN_BUTTON: [u8; 3] = [0xdf, 0xa2, 0x2c];
    let directory = TestDirectory::with_file("a.glsl", make_sketch("", "0, 0, 0, 1"));
    directory.write_file(".data/glyphtoy/unsaved", "");
    let mut desktop = Desktop::launch_window(directory, "a.glsl");
    desktop.wait_for_log("compile_ms");
    type_assignment(&desktop, 'r');
    desktop.wait_for_color(RED);
    desktop.run_xdotool("key ctrl+q");
    let (x, y) = desktop.find_color(MAIN_BUTTON, [200, 200, 600, 300]);
    desktop.click_until(x + 10, y + 10, || desktop.directory.read_text("a.glsl").contains("c.r = 1.0;"));
    assert!(desktop.program.0.wait().unwrap().success());
}

#[test]
fn cuts_and_pastes_whole_lines() {
    let desktop = open_sketch(&make_sketch("", "0.2, 0, 0, 1").replace(";", ";\n  c.r *= 2.0;"));
    desktop.wait_for_color([102, 0, 0]);
    desktop.run_xdotool("key e ctrl+End Up Up ctrl+x");
    desktop.wait_for_color([51, 0, 0]);
    desktop.run_xdotool("key ctrl+v ctrl+v");
    desktop.wait_for_color([204, 0, 0]);
}

#[test]
fn osc_sets_controls_and_ignores_malformed_packets() {
    let port = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let directory = TestDirectory::with_file(
        "a.glsl",
        make_sketch("// @slider s 0 1 0\n// @color k #000", "k + vec3(s, 0, 0), 1"),
    );
    let desktop = Desktop::launch_window(directory, &format!("a.glsl --bare --osc {port}"));
    desktop.wait_for_log("compile_ms");
    let sender = UdpSocket::bind("127.0.0.1:0").unwrap();
    let send = |packet: &[u8]| sender.send_to(packet, ("127.0.0.1", port)).unwrap();
    let mut deep_bundle = b"/k\0\0,s\0\0blue\0\0\0\0".to_vec();
    for _ in 0..3000 {
        let length = (deep_bundle.len() as u32).to_be_bytes();
        deep_bundle = [b"#bundle\0\0\0\0\0\0\0\0\x01", &length[..], &deep_bundle].concat();
    }
    send(&deep_bundle);
    desktop.wait_for_color(BLUE);
    let deep_array = [&b"/s\0\0,"[..], &[b'['; 30_000], &[b']'; 30_000], &[0; 3]].concat();
    for malformed in [
        &b""[..],
        b"\xff\xfe",
        b"/s\0\0,f\0\0\x7f\xc0\0\0",
        b"/s\0\0,b\0\0\xff\xff\xff\xff",
        b"/x\0\0,T\0\0",
        &deep_array,
    ] {
        send(malformed);
    }
    send(b"/s\0\0,f\0\0\x3e\x4c\xcc\xcd");
    desktop.wait_for_color([51, 0, 255]);
    desktop.directory.expect_status(2, "glyphtoy a.glsl --osc 99999");
}

#[test]
fn projector_displays_the_image_at_its_own_size_with_the_overlay() {
    let directory =
        TestDirectory::with_file("a.glsl", make_assert_sketch("", "iResolution.xy == vec2(640, 360)"));
    let desktop = Desktop::launch_window(directory, "a.glsl --projector");
    let projector = [0, 0, 640, 360];
    wait_until("the image fills the projector", || {
        desktop.read_pixels(projector).iter().all(|pixel| *pixel == GREEN)
    });
    wait_until("the main window displays the image", || desktop.read_pixel(700, 500) == GREEN);
    desktop.run_xdotool("key o");
    desktop.find_color([0, 50, 0], projector);
}

#[test]
fn saving_a_lesson_selects_the_changed_step() {
    let lesson = |first, last| {
        [
            make_step("name=a", "", first),
            make_step("name=b diff=a", "", "0, 1, 0, 1"),
            make_step("name=c", "", last),
        ]
        .concat()
    };
    let desktop = Desktop::launch_window(TestDirectory::with_file("a.md", lesson("1, 0, 0, 1", "0")), "a.md");
    desktop.wait_for_color(RED);
    desktop.run_xdotool("key Down");
    desktop.wait_for_color(GREEN);
    desktop.find_color(ADDED_ROW, PANEL);
    desktop.directory.write_file("a.md", lesson("1, 0, 0, 1", "0, 0, 1, 1"));
    desktop.wait_for_color(BLUE);
    desktop.directory.write_file("a.md", lesson("oops", "0, 0, 1, 1"));
    desktop.wait_for_log("oops");
    desktop.run_xdotool("key Down");
    desktop.wait_for_color(GREEN);
}

#[test]
fn textures_reload_and_the_window_saves_screenshots_and_recordings() {
    let directory = TestDirectory::with_file(
        "a.glsl",
        make_sketch("// @texture t i.png\n// @loop 0.1", "texture(t, p).gbra"),
    );
    let write_texture = |directory: &TestDirectory, color| {
        image::RgbImage::from_pixel(2, 2, image::Rgb(color)).save(directory.get_path("i.png")).unwrap()
    };
    write_texture(&directory, RED);
    let desktop = Desktop::launch_window(directory, "a.glsl");
    desktop.wait_for_color(BLUE);
    write_texture(&desktop.directory, BLUE);
    desktop.wait_for_color(GREEN);
    desktop.run_xdotool("key s v 4");
    wait_until("the screenshot and the recording are saved", || {
        ["a.png", "a.mp4"].iter().all(|name| desktop.directory.get_path(name).exists())
    });
    assert_eq!(image::open(desktop.directory.get_path("a.png")).unwrap().into_rgb8()[(9, 9)].0, GREEN);
    assert_eq!(
        desktop
            .directory
            .run_shell("ffprobe -v error -of csv=p=0 -show_entries stream=width,nb_frames a.mp4"),
        "1280,6\n"
    );
    // The texture's row is below the selected row, which is 30 pixels high.
    let (row_columns, row_top) = desktop.find_block(SELECTED_ROW, PANEL);
    desktop.click_until(row_columns.start + 40, row_top + 45, || desktop.read_pixel(400, 300) == BLUE);
}
