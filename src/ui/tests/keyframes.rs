use egui::{Event, Modifiers, PointerButton};

use super::*;
use crate::timeline::Camera;

const ANIMATED: &str = "\
// @loop 8
// @slider iGlow 0 1 0.25
// @keyframe 0% iGlow=0 ease=linear
// @keyframe 50% iGlow=1";
/// A color expression that is red in the left quarter and green elsewhere, with no float literal to lift.
const SPLIT_COLOR: &str = "int(p.x) * 4 < int(iResolution.x) ? vec3(1, 0, 0) : vec3(0, 1, 0), 1";

impl TestWindow {
    fn get_view(&self) -> Option<Camera> {
        self.get_session().lock_session().edits.overrides.get_view_camera()
    }

    /// Waits for the running version of the file `name` to contain `expected`.
    #[track_caller]
    fn wait_for_running_text(&mut self, name: &str, expected: &str) {
        self.wait_until(expected, |window| {
            let session = window.get_session().lock_session();
            session
                .viewport
                .get_displayed_sketch()
                .is_some_and(|sketch| sketch.files.snapshot()[name].contains(expected))
        });
    }

    fn type_value(&mut self, name: &str, text: &str) {
        let label = format!("{name}: ");
        self.wait_until(&label, |window| window.has_label(&label));
        let center = self.harness.get_by_label_contains(&label).rect().center();
        self.drag_pointer(center, center);
        self.type_text(text);
        self.press_keys("Enter");
    }

    fn set_button(&mut self, pos: Pos2, button: PointerButton, modifiers: Modifiers, pressed: bool) {
        self.move_pointer(pos);
        self.harness.event(Event::PointerButton { pos, button, pressed, modifiers });
        self.harness.run_steps(2);
    }

    /// Doubles the zoom at `position`.
    fn zoom_in_at_position(&mut self, position: Pos2) {
        self.move_pointer(position);
        self.harness.event(Event::Zoom(2.0));
        self.harness.run_steps(2);
    }
}

fn open_animated_sketch() -> TestWindow {
    let mut window = TestWindow::from_files(&[("a.glsl", &create_sketch(ANIMATED, "iGlow, 0, 0, 1"))]);
    window.wait_for_widget("Keyframe at 4 s");
    window.type_value("Clock", "0.8");
    window.wait_for_color([51, 0, 0]);
    window
}

#[test]
fn control_override_replaces_track_until_reset_or_keyed() {
    let mut window = open_animated_sketch();
    window.wait_for_widget("iGlow: 0.2");
    window.type_value("iGlow", "0.6");
    window.wait_for_color([153, 0, 0]);
    window.press_keys("W");
    window.wait_for_notice("`iGlow` has keyframes");
    window.click_widget("Reset");
    window.wait_for_color([51, 0, 0]);
    window.type_value("iGlow", "7");
    window.wait_for_notice("a number from 0 to 1");
    // 0.25 is the directive's default value, which must also override the track.
    window.type_value("iGlow", "0.25");
    window.wait_for_color([64, 0, 0]);
    window.click_widget("Add keyframe");
    window.wait_for_running_text("a.glsl", "linear\n// @keyframe 10% iCamera=0,0,1 iGlow=0.25\n");
    window.type_value("Clock", "50%");
    window.wait_for_color(RED);
    assert_eq!(window.read_file("a.glsl"), create_sketch(ANIMATED, "iGlow, 0, 0, 1"));
}

#[test]
fn a_keyframe_is_dragged_eased_and_deleted_with_undo() {
    let mut window = open_animated_sketch();
    let [start, middle] =
        ["Keyframe at 0 s", "Keyframe at 4 s"].map(|name| window.wait_for_widget(name).center());
    let quarter = start.lerp(middle, 0.5);
    window.set_button(middle, PointerButton::Primary, Modifiers::NONE, true);
    window.move_pointer(quarter);
    window.wait_for_color([102, 0, 0]);
    assert!(window.get_session().lock_session().edits.unsaved.0.is_empty());
    window.set_button(quarter, PointerButton::Primary, Modifiers::NONE, false);
    window.wait_for_running_text("a.glsl", "// @keyframe 25% iGlow=1\n");
    window.click_widget("ease-in-out");
    window.click_widget("step-end");
    window.wait_for_running_text("a.glsl", "// @keyframe 25% iGlow=1 ease=step-end\n");
    window.press_keys("Delete");
    window.wait_for_running_text("a.glsl", "linear\nvoid");
    window.press_keys("Ctrl+Z Ctrl+Z Ctrl+Z");
    window.wait_for_running_text("a.glsl", ANIMATED);
    assert!(window.get_session().lock_session().edits.unsaved.0.is_empty());
    window.press_keys("Ctrl+Y Ctrl+S");
    assert_eq!(window.read_file("a.glsl"), create_sketch(&ANIMATED.replace("50%", "25%"), "iGlow, 0, 0, 1"));
}

#[test]
fn the_view_zooms_at_the_pointer_and_is_keyed_in_a_lesson_block() {
    let lesson = format!("# Title\n\n```glsl\n{}```\n", create_sketch("// @loop 4", SPLIT_COLOR));
    let mut window = TestWindow::from_files(&[("a.md", &lesson)]);
    window.wait_for_color(RED);
    let picture = window.wait_for_widget("Picture");
    let position = picture.center() + vec2(picture.height() / 2.0, 0.0);
    window.zoom_in_at_position(position);
    window.wait_for_color(GREEN);
    window.press_keys("H");
    window.wait_for_color(RED);
    window.press_keys("A");
    window.wait_for_running_text("a.md", "// @loop 4\n// @keyframe 0% iCamera=0,0,1\nvoid");
    window.type_value("Clock", "2");
    let picture = window.wait_for_widget("Picture");
    window.zoom_in_at_position(picture.center() + vec2(picture.height() / 2.0, 0.0));
    window.click_widget("Add keyframe (A)");
    window.wait_for_running_text("a.md", "0,0,1\n// @keyframe 50% iCamera=0.25,0,2\nvoid");
    window.wait_for_color(GREEN);
    assert_eq!(window.get_view(), None);
    window.click_widget("Keyframe at 0 s");
    window.wait_for_color(RED);
}

#[test]
fn keyframe_is_added_to_track_in_included_file() {
    let main = create_sketch("#include \"tour.glsl\"", SPLIT_COLOR);
    let mut window =
        TestWindow::from_files(&[("a.glsl", &main), ("tour.glsl", "// @keyframe 1 iCamera=0,0,1\n")]);
    window.wait_for_color(RED);
    window.type_value("Clock", "3");
    window.press_keys("A");
    window.wait_for_running_text("tour.glsl", "// @keyframe 1 iCamera=0,0,1\n// @keyframe 3 iCamera=0,0,1\n");
}

#[test]
fn a_plain_drag_pans_unless_the_sketch_reads_the_mouse() {
    for (color, button, modifiers, is_pan_expected) in [
        ("1, 0, 0, 1", PointerButton::Primary, Modifiers::NONE, true),
        ("1, iMouse.x, 0, 1", PointerButton::Primary, Modifiers::NONE, false),
        ("1, iMouse.x, 0, 1", PointerButton::Primary, Modifiers::SHIFT, true),
        ("1, iMouse.x, 0, 1", PointerButton::Middle, Modifiers::NONE, true),
    ] {
        let mut window = TestWindow::from_files(&[("a.glsl", &create_sketch("", color))]);
        window.wait_for_color(RED);
        let picture = window.wait_for_widget("Picture");
        window.set_button(picture.center(), button, modifiers, true);
        window.set_button(
            picture.center() + vec2(1.0, 1.0) * picture.height() / 4.0,
            button,
            modifiers,
            false,
        );
        assert_eq!(window.get_view(), is_pan_expected.then_some([-0.25, 0.25, 1.0, 0.0].into()));
        window.wait_for_color(if is_pan_expected { RED } else { [255, 255, 0] });
    }
}

#[test]
fn mouse_wheel_zooms_view() {
    let mut window = TestWindow::from_files(&[("a.glsl", &create_solid_sketch(RED))]);
    window.wait_for_color(RED);
    let center = window.wait_for_widget("Picture").center();
    window.move_pointer(center);
    window.harness.event(Event::MouseWheel {
        unit: egui::MouseWheelUnit::Point,
        delta: vec2(0.0, 5.0),
        phase: egui::TouchPhase::Move,
        source: egui::MouseWheelSource::Wheel,
        modifiers: Modifiers::NONE,
    });
    window.wait_until("the view is zoomed", |window| window.get_view().is_some_and(|view| view.zoom > 1.0));
}

#[test]
fn toolbar_sets_aspect_ratio_and_record_menu_sets_fps_and_duration() {
    let mut window = TestWindow::from_files(&[("a.glsl", &create_solid_sketch(RED))]);
    window.wait_for_color(RED);
    let center = window.wait_for_widget("Picture").center();
    window.move_pointer(center);
    window.click_widget("1:1");
    assert_eq!(window.wait_for_widget("Picture").aspect_ratio(), 1.0);
    window.click_widget("Record one loop (V)");
    window.click_widget("24");
    window.type_value("Length", "2.5");
    let choice =
        window.harness.state().view.record_menu.create_recording_format(&window.get_session().lock_session());
    assert_eq!((choice.fps, choice.duration, choice.size.width), (Some(24.0), Some(2.5), 720));
}
