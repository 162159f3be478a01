//! Maps keys to the JavaScript key codes that a sketch with `@keyboard` reads.

use winit::event::KeyEvent;
use winit::keyboard::{Key, KeyCode, PhysicalKey};

/// Runs of keys with consecutive codes, each paired with its first code.
const KEY_CODE_RUNS: [(u8, &[KeyCode]); 16] = {
    use KeyCode::*;
    [
        (8, &[Backspace, Tab]),
        (13, &[Enter]),
        (13, &[NumpadEnter]),
        (16, &[ShiftLeft, ControlLeft, AltLeft, Pause, CapsLock]),
        (16, &[ShiftRight, ControlRight, AltRight]),
        (27, &[Escape]),
        (32, &[Space, PageUp, PageDown, End, Home, ArrowLeft, ArrowUp, ArrowRight, ArrowDown]),
        (45, &[Insert, Delete]),
        (48, &[Digit0, Digit1, Digit2, Digit3, Digit4, Digit5, Digit6, Digit7, Digit8, Digit9]),
        (
            65,
            &[
                KeyA, KeyB, KeyC, KeyD, KeyE, KeyF, KeyG, KeyH, KeyI, KeyJ, KeyK, KeyL, KeyM, KeyN, KeyO,
                KeyP, KeyQ, KeyR, KeyS, KeyT, KeyU, KeyV, KeyW, KeyX, KeyY, KeyZ,
            ],
        ),
        (96, &[Numpad0, Numpad1, Numpad2, Numpad3, Numpad4, Numpad5, Numpad6, Numpad7, Numpad8, Numpad9]),
        (106, &[NumpadMultiply, NumpadAdd, NumpadComma, NumpadSubtract, NumpadDecimal, NumpadDivide]),
        (
            112,
            &[
                F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12, F13, F14, F15, F16, F17, F18, F19, F20,
                F21, F22, F23, F24,
            ],
        ),
        (144, &[NumLock, ScrollLock]),
        (186, &[Semicolon, Equal, Comma, Minus, Period, Slash, Backquote]),
        (219, &[BracketLeft, Backslash, BracketRight, Quote]),
    ]
};

/// Returns the browser `keyCode`: that of the typed letter, or else that of the physical key on a US layout.
pub fn to_javascript_code(event: &KeyEvent) -> Option<u8> {
    if let Key::Character(text) = &event.logical_key
        && let [letter] = text.as_bytes()
        && letter.is_ascii_alphabetic()
    {
        return Some(letter.to_ascii_uppercase());
    }
    let PhysicalKey::Code(key) = event.physical_key else { return None };
    KEY_CODE_RUNS
        .iter()
        .find_map(|(first, run)| Some(first + run.iter().position(|candidate| *candidate == key)? as u8))
}
