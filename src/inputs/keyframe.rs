//! A parsed `@keyframe` directive, before its control names and percentage time are resolved.

use std::str::FromStr;

use crate::base::source::Span;
use crate::timeline::Easing;

#[derive(Clone, Debug)]
pub struct Keyframe {
    pub time: KeyframeTime,
    pub time_span: Span,
    pub assignments: Vec<Assignment>,
    pub easing: Easing,
    /// The span of the `ease=` value, if the option is present.
    pub easing_span: Option<Span>,
}

/// One `NAME=VALUE` argument.
#[derive(Clone, Debug)]
pub struct Assignment {
    pub name: String,
    pub name_span: Span,
    /// The value, with quotes removed and escapes resolved.
    pub value: String,
    pub value_span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum KeyframeTime {
    Seconds(f64),
    /// A percentage of the `@loop` period, from 0 to 100.
    Percent(f64),
}

impl KeyframeTime {
    /// Converts the time to seconds. Returns `None` for a percentage if `period` is `None`.
    pub fn to_seconds(self, period: Option<f64>) -> Option<f64> {
        match self {
            Self::Seconds(seconds) => Some(seconds),
            Self::Percent(percent) => Some(percent / 100.0 * period?),
        }
    }
}

impl FromStr for KeyframeTime {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse_up_to =
            |digits: &str, max: f64| digits.parse().ok().filter(|number| (0.0..=max).contains(number));
        let time = match text.strip_suffix('%') {
            Some(digits) => parse_up_to(digits, 100.0).map(Self::Percent),
            None => parse_up_to(text.trim_suffix('s'), f32::MAX.into()).map(Self::Seconds),
        };
        time.ok_or_else(|| {
            format!(
                "TIME must be a non-negative number of seconds, or a percentage from 0% to 100%, not `{text}`"
            )
        })
    }
}
