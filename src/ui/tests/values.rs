use super::*;

const SKETCH: &str = "\
float twice(float x) {
  return 2.0 * x;
}
void mainImage(out vec4 c, in vec2 p) {
  float d = twice(p.x - 0.5);
  for (int i = 0; i < 3; i++)
    d += 1.0;
  float bad = sqrt(100.0 - d);
  c = vec4(-0.25, 5.5, 0, 1);
}
";

impl TestWindow {
    /// Returns the window position of an image pixel in column `x`.
    fn locate_column(&mut self, x: f32) -> Pos2 {
        self.wait_for_color(GREEN);
        self.wait_for_widget("Picture").left_center() + vec2(x + 0.5, 0.0)
    }
}

#[test]
fn values_track_pointer_until_click_pins_pixel() {
    let mut window = TestWindow::from_files(&[("a.glsl", SKETCH)]);
    let (near, far) = (window.locate_column(20.0), window.locate_column(300.0));
    window.move_pointer(near);
    for value in ["Line 2: return 40.0", "Line 5: d 40.0", "Line 6: 3 rounds", "Line 7: d 43.0 ×3"] {
        window.wait_for_widget(value);
    }
    assert!(window.has_label("(-0.25, 5.5, 0.0, 1.0)  #00ff00") && !window.has_label("NaN"));
    window.drag_pointer(far, far);
    window.wait_for_widget("Line 8: bad NaN");
    window.wait_for_widget("First NaN: line 8");
    window.move_pointer(near);
    window.move_caret_after("2.0 * x;");
    window.press_keys("Enter");
    window.type_text("// more");
    window.wait_for_widget("Line 6: d 600.0");
    window.press_keys("Escape Escape");
    window.wait_for_widget("Line 6: d 40.0");
}

#[test]
fn clicked_variable_stays_displayed_across_edits_and_adds_no_version() {
    let mut window = TestWindow::from_files(&[("a.glsl", SKETCH)]);
    let pixel = window.locate_column(20.0);
    window.drag_pointer(pixel, pixel);
    window.click_widget("Line 5: d 40.0");
    window.wait_until("d is displayed", |window| {
        window.get_color() != Some(GREEN) && window.has_label("d  40")
    });
    window.write_file("a.glsl", &format!("\n{}", SKETCH.replace("2.0", "3.0")));
    window.wait_until("d is displayed after the edit", |window| window.has_label("d  60"));
    window.press_keys("Escape");
    window.wait_for_color(GREEN);
    assert_eq!(window.get_session().lock_session().history.versions.len(), 2);
}

#[test]
fn step_displays_variable_from_show_option() {
    let mut window = TestWindow::from_files(&[("a.md", &format!("```glsl show=d\n{SKETCH}```\n"))]);
    window.wait_until("d is displayed", |window| window.get_color().is_some_and(|color| color != GREEN));
    window.press_keys("Escape");
    window.wait_for_color(GREEN);
}
