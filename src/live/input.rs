//! Mouse and keyboard state in Shadertoy's format.

use crate::sketch::moment::KEY_CODES;

/// Input state. Positions are in image pixels, with the origin at the bottom left.
#[derive(Clone, Debug, PartialEq)]
pub struct InputState {
    pub pointer: [f32; 2],
    drag_position: [f32; 2],
    press_position: [f32; 2],
    is_down: bool,
    /// Whether the button was pressed since the last frame, so that a click between two frames is not lost.
    is_new_press: bool,
    /// Key states in three rows of `KEY_CODES` bytes: held, pressed this frame, and toggled.
    pub keys: Vec<u8>,
}

impl Default for InputState {
    fn default() -> Self {
        Self {
            pointer: [0.0; 2],
            drag_position: [0.0; 2],
            press_position: [0.0; 2],
            is_down: false,
            is_new_press: false,
            keys: vec![0; 3 * KEY_CODES],
        }
    }
}

impl InputState {
    pub fn set_pointer(&mut self, position: [f32; 2], is_down: bool) {
        self.pointer = position;
        if is_down && !self.is_down {
            // A coordinate of 0 cannot carry the sign that encodes the button state.
            self.press_position = position.map(|coordinate| coordinate.max(f32::MIN_POSITIVE));
            self.is_new_press = true;
        }
        if is_down {
            self.drag_position = position;
        }
        self.is_down = is_down;
    }

    pub fn encode_mouse(&self) -> [f32; 4] {
        let signed = |value: f32, is_positive: bool| if is_positive { value } else { -value };
        let ([x, y], [pressed_x, pressed_y]) = (self.drag_position, self.press_position);
        [x, y, signed(pressed_x, self.is_down || self.is_new_press), signed(pressed_y, self.is_new_press)]
    }

    /// Sets the state of a key. `code` is a JavaScript `keyCode`.
    pub fn set_key(&mut self, code: u8, is_down: bool) {
        let code = usize::from(code);
        if is_down && self.keys[code] == 0 {
            self.keys[KEY_CODES + code] = u8::MAX;
            self.keys[2 * KEY_CODES + code] ^= u8::MAX;
        }
        self.keys[code] = if is_down { u8::MAX } else { 0 };
    }

    pub fn release_keys(&mut self) {
        self.keys[..KEY_CODES].fill(0);
    }

    /// Clears the per-frame press flags.
    pub fn end_frame(&mut self) {
        self.is_new_press = false;
        self.keys[KEY_CODES..2 * KEY_CODES].fill(0);
    }
}

#[test]
fn mouse_encoding_matches_shadertoy() {
    let mut input = InputState::default();
    input.set_pointer([5.0, 6.0], false);
    assert_eq!(input.encode_mouse(), [0.0; 4]);
    input.set_pointer([10.0, 20.0], true);
    assert_eq!(input.encode_mouse(), [10.0, 20.0, 10.0, 20.0]);
    input.end_frame();
    input.set_pointer([11.0, 22.0], true);
    assert_eq!(input.encode_mouse(), [11.0, 22.0, 10.0, -20.0]);
    input.set_pointer([50.0, 50.0], false);
    assert_eq!(input.encode_mouse(), [11.0, 22.0, -10.0, -20.0]);
}

#[test]
fn passes_input_cases_shared_with_web_player() {
    #[derive(serde::Deserialize)]
    #[serde(rename_all = "camelCase")]
    enum CaseEvent {
        Point { at: [f32; 2], down: bool },
        Key { code: u8, down: bool },
        ReleaseKeys,
        Frame { mouse: [f32; 4], pointer: [f32; 2], keys: [Vec<usize>; 3] },
    }
    let cases: std::collections::BTreeMap<String, Vec<CaseEvent>> =
        serde_json::from_str(include_str!("../../tests/input-cases.json")).unwrap();
    for (name, events) in cases {
        let mut input = InputState::default();
        for event in events {
            match event {
                CaseEvent::Point { at, down } => input.set_pointer(at, down),
                CaseEvent::Key { code, down } => input.set_key(code, down),
                CaseEvent::ReleaseKeys => input.release_keys(),
                CaseEvent::Frame { mouse, pointer, keys } => {
                    let get_set_codes = |row: usize| -> Vec<usize> {
                        (0..KEY_CODES).filter(|code| input.keys[row * KEY_CODES + code] == 255).collect()
                    };
                    assert_eq!(
                        (input.encode_mouse(), input.pointer, [0, 1, 2].map(get_set_codes)),
                        (mouse, pointer, keys),
                        "{name}"
                    );
                    input.end_frame();
                }
            }
        }
    }
}
