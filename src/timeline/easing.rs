//! CSS easing functions.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Maps the fraction of time between two keyframes to the fraction of the change between their values.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Easing {
    /// The inner control points x1, y1, x2, y2, with both x in 0..=1.
    CubicBezier([f64; 4]),
    /// Holds the first value until the next keyframe.
    StepEnd,
}

/// The keywords, in the order of [`KEYWORD_EASINGS`].
pub const EASING_NAMES: [&str; 6] = ["linear", "ease", "ease-in", "ease-out", "ease-in-out", "step-end"];
const EASE_IN_OUT: Easing = Easing::CubicBezier([0.42, 0.0, 0.58, 1.0]);
const KEYWORD_EASINGS: [Easing; 6] = [
    Easing::CubicBezier([0.0, 0.0, 1.0, 1.0]),
    Easing::CubicBezier([0.25, 0.1, 0.25, 1.0]),
    Easing::CubicBezier([0.42, 0.0, 1.0, 1.0]),
    Easing::CubicBezier([0.0, 0.0, 0.58, 1.0]),
    EASE_IN_OUT,
    Easing::StepEnd,
];

impl Default for Easing {
    fn default() -> Self {
        EASE_IN_OUT
    }
}

impl Easing {
    /// Eases `progress`, which is in 0..=1. The result leaves that range if a control point's y does.
    pub fn ease_progress(self, progress: f64) -> f64 {
        let Self::CubicBezier([x1, y1, x2, y2]) = self else { return progress.floor() };
        if progress <= 0.0 || (x1, x2) == (y1, y2) {
            return progress;
        }
        let evaluate = |a: f64, b: f64, t: f64| 3.0 * (1.0 - t) * t * ((1.0 - t) * a + t * b) + t * t * t;
        // x is monotonic in t but can be flat, which bisection tolerates and Newton's method does not.
        let (mut low, mut high) = (0.0, 1.0);
        for _ in 0..f64::MANTISSA_DIGITS {
            let middle = f64::midpoint(low, high);
            if evaluate(x1, x2, middle) < progress { low = middle } else { high = middle }
        }
        evaluate(y1, y2, high)
    }
}

impl FromStr for Easing {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lowercase = text.trim().to_ascii_lowercase();
        if let Some(index) = EASING_NAMES.iter().position(|name| *name == lowercase) {
            return Ok(KEYWORD_EASINGS[index]);
        }
        let Some(arguments) = lowercase.strip_circumfix("cubic-bezier(", ")") else {
            let names = EASING_NAMES.join(", ");
            return Err(format!("`ease` takes one of {names} or \"cubic-bezier(a, b, c, d)\", not `{text}`"));
        };
        match super::parse_numbers(arguments).as_deref() {
            Some(&[x1, y1, x2, y2]) if [x1, x2].iter().all(|x| (0.0..=1.0).contains(x)) => {
                Ok(Self::CubicBezier([x1, y1, x2, y2]))
            }
            _ => Err(format!("invalid easing `{text}`: expected x1, y1, x2, y2 with x1 and x2 from 0 to 1")),
        }
    }
}
