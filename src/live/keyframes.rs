//! Computes the edits of `@keyframe` lines that add, move, ease and delete a keyframe.

use std::collections::BTreeMap;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::source::Span;
use crate::inputs::directive::split_tag;
use crate::inputs::keyframe::{Keyframe, KeyframeTime};
use crate::sketch::Sketch;
use crate::sketch::moment::Overrides;
use crate::timeline::{Camera, Easing, TIME_TOLERANCE};

/// Maximum rounding error in seconds of a formatted keyframe time: half a frame at 60 fps.
const MAX_TIME_ERROR: f64 = 1.0 / 120.0;

/// A change to the keyframe at a time in seconds. All the directives at one time count as one keyframe.
#[derive(Clone, Debug)]
pub enum KeyframeEdit {
    /// Applies `assignments` to the keyframe at `time`, and creates that keyframe if it does not exist.
    Set {
        time: f64,
        assignments: Vec<(String, String)>,
    },
    Move {
        from: f64,
        to: f64,
    },
    Ease {
        time: f64,
        easing_name: &'static str,
    },
    Delete {
        time: f64,
    },
}

/// A keyframe as the scrubber displays it.
#[derive(Clone, Debug)]
pub struct KeyframeMarker {
    /// Time of the keyframe in seconds.
    pub time: f64,
    pub easing: Easing,
    /// The keyframe's time and assignments as they appear in the source.
    pub description: String,
}

pub fn is_same_time(a: f64, b: f64) -> bool {
    (a - b).abs() < TIME_TOLERANCE
}

/// Returns the index of the source that defines the track `name`: the opened source, unless only an include assigns
/// `name`.
fn find_track_source(sketch: &Sketch, name: &str) -> u32 {
    let assignments = sketch.keyframes.iter().flat_map(|keyframe| &keyframe.assignments);
    let matches = assignments.filter(|assignment| assignment.name == name);
    matches.map(|assignment| assignment.name_span.source).min().unwrap_or(0)
}

/// Returns the `@keyframe` directives sorted by time, excluding included ones whose tracks are all overridden by
/// the opened source.
fn list_directives(sketch: &Sketch) -> Vec<(f64, &Keyframe)> {
    let is_in_effect = |keyframe: &&Keyframe| {
        keyframe.time_span.source == 0
            || keyframe.assignments.iter().any(|assignment| find_track_source(sketch, &assignment.name) != 0)
    };
    let mut directives: Vec<_> = (sketch.keyframes.iter().filter(is_in_effect))
        .filter_map(|keyframe| Some((keyframe.time.to_seconds(sketch.period)?, keyframe)))
        .collect();
    directives.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    directives
}

fn find_directives_at(sketch: &Sketch, time: f64) -> Vec<&Keyframe> {
    let directives = list_directives(sketch).into_iter();
    directives.filter(|&(seconds, _)| is_same_time(seconds, time)).map(|(_, keyframe)| keyframe).collect()
}

/// Returns the keyframe markers of `sketch`, sorted by time.
pub fn list_markers(sketch: &Sketch) -> Vec<KeyframeMarker> {
    let create_marker = |group: &[(f64, &Keyframe)]| {
        let (time, first) = group[0];
        let mut description = first.time_span.get_text(&sketch.sources).to_owned();
        for assignment in group.iter().flat_map(|(_, keyframe)| &keyframe.assignments) {
            description += &format!(" {}={}", assignment.name, assignment.value);
        }
        KeyframeMarker { time, easing: first.easing, description }
    };
    list_directives(sketch).chunk_by(|(a, _), (b, _)| is_same_time(*a, *b)).map(create_marker).collect()
}

/// Rounds `value` to `decimal_count` decimals. The result is never a negative zero.
fn round_to_decimals(value: f64, decimal_count: i32) -> f64 {
    let scale = 10f64.powi(decimal_count.max(0));
    (value * scale).round() / scale + 0.0
}

/// Returns the shortest time within [`MAX_TIME_ERROR`] of `seconds`, as a percentage if there is a `period`.
fn round_time(seconds: f64, period: Option<f64>) -> KeyframeTime {
    let unit = period.map_or(1.0, |period| period / 100.0);
    let mut candidates = (0..10).map(|decimal_count| round_to_decimals(seconds / unit, decimal_count));
    let value = candidates.find(|value| (value * unit - seconds).abs() <= MAX_TIME_ERROR);
    let value = value.unwrap_or(seconds / unit);
    if period.is_some() { KeyframeTime::Percent(value) } else { KeyframeTime::Seconds(value) }
}

/// Returns the time in seconds of the keyframe at `playhead`, or else `playhead` rounded for a new keyframe.
pub fn snap_time(sketch: &Sketch, playhead: f64) -> f64 {
    let rounded = round_time(playhead, sketch.period).to_seconds(sketch.period).unwrap_or(playhead);
    let mut times = list_directives(sketch).into_iter().map(|(time, _)| time);
    times.find(|time| (time - playhead).abs() <= MAX_TIME_ERROR).unwrap_or(rounded)
}

/// Formats `seconds` as a directive's TIME argument, which is a percentage if `period` is set.
fn format_time(seconds: f64, period: Option<f64>) -> String {
    match period {
        Some(period) => format!("{}%", round_to_decimals(100.0 * seconds / period, 10)),
        None => round_to_decimals(seconds, 10).to_string(),
    }
}

/// Formats `camera` as an `iCamera` value, accurate to one pixel of a 4K image.
pub fn format_camera(camera: Camera) -> String {
    let magnitude = camera.zoom.log10().floor() as i32;
    let [x, y] = [camera.x, camera.y].map(|position| round_to_decimals(position, 4 + magnitude.max(0)));
    let (zoom, degrees) =
        (round_to_decimals(camera.zoom, 3 - magnitude), round_to_decimals(camera.degrees, 2));
    if degrees == 0.0 { format!("{x},{y},{zoom}") } else { format!("{x},{y},{zoom},{degrees}") }
}

/// Returns the line that contains the start of `span`, without its line end.
fn find_line(sketch: &Sketch, span: Span) -> Span {
    let location = span.to_location(&sketch.sources);
    let start = span.to_byte_range().start - location.span.start;
    Span::new(span.source as usize, start..start + location.text.len())
}

fn collapse_to_end(span: Span) -> Span {
    Span { start: span.end, ..span }
}

/// Returns the empty span at which to append an argument to `keyframe`.
fn find_arguments_end(keyframe: &Keyframe) -> Span {
    collapse_to_end(keyframe.assignments.last().map_or(keyframe.time_span, |last| last.value_span))
}

/// Returns the edit that inserts `directive` into the source at index `source`, keeping its keyframes sorted by
/// `time`. A source's first keyframe is inserted after its leading directives.
fn insert_directive(sketch: &Sketch, source: u32, time: f64, directive: &str) -> (Span, String) {
    let insert_after = |line: Span| (collapse_to_end(line), format!("\n{directive}"));
    let insert_before = |line: Span| (Span { end: line.start, ..line }, format!("{directive}\n"));
    let mut siblings = list_directives(sketch);
    siblings.retain(|(_, keyframe)| keyframe.time_span.source == source);
    if let Some((_, previous)) = siblings.iter().rfind(|(seconds, _)| *seconds <= time) {
        return insert_after(find_line(sketch, previous.time_span));
    }
    if let Some((_, next)) = siblings.first() {
        return insert_before(find_line(sketch, next.time_span));
    }
    let text = &sketch.sources[source as usize].text;
    let find_line_at = |offset: usize| find_line(sketch, Span::new(source as usize, offset..offset));
    let mut edit = insert_before(find_line_at(text.len() - text.trim_start().len()));
    let mut offset = 0;
    for line in text.split('\n').take_while(|line| line.trim().is_empty() || line.trim().starts_with("//")) {
        if split_tag(line.trim()).is_some() {
            edit = insert_after(find_line_at(offset));
        }
        offset += line.len() + 1;
    }
    edit
}

/// Returns the edits that add, to each keyframe before `time`, the default value of every name in `assignments`
/// that has no track yet. A track with one keyframe is constant, so it would otherwise change the earlier frames.
fn set_earlier_defaults(
    sketch: &Sketch,
    time: f64,
    assignments: &[(String, String)],
) -> BTreeMap<Span, String> {
    let controls = Overrides::default()
        .resolve_controls(sketch)
        .expect("resolve_controls cannot fail with empty overrides");
    let mut arguments = String::new();
    for (name, value) in assignments {
        let control = controls.iter().find(|control| control.name == *name);
        let default = control.map_or_else(
            || format_camera(Camera::default()),
            |control| control.format_value(control.default),
        );
        if default != *value && sketch.timeline.tracks.iter().all(|track| track.name != *name) {
            arguments += &format!(" {name}={default}");
        }
    }
    let mut earlier = list_directives(sketch);
    earlier.retain(|(seconds, keyframe)| *seconds < time - TIME_TOLERANCE && keyframe.time_span.source == 0);
    earlier.dedup_by(|(a, _), (b, _)| is_same_time(*a, *b));
    earlier.into_iter().map(|(_, keyframe)| (find_arguments_end(keyframe), arguments.clone())).collect()
}

fn set_assignments(sketch: &Sketch, time: f64, assignments: &[(String, String)]) -> BTreeMap<Span, String> {
    let directives = find_directives_at(sketch, time);
    let mut edits = set_earlier_defaults(sketch, time, assignments);
    let mut new_arguments: BTreeMap<u32, String> = BTreeMap::new();
    for (name, value) in assignments {
        let source = find_track_source(sketch, name);
        let mut existing = directives.iter().flat_map(|keyframe| &keyframe.assignments);
        match existing.find(|existing| existing.name == *name && existing.name_span.source == source) {
            Some(existing) => edits.extend([(existing.value_span, value.clone())]),
            None => *new_arguments.entry(source).or_default() += &format!(" {name}={value}"),
        }
    }
    for (source, arguments) in new_arguments {
        let (span, text) = match directives.iter().find(|keyframe| keyframe.time_span.source == source) {
            Some(keyframe) => (find_arguments_end(keyframe), arguments),
            None => {
                let directive = format!("// @keyframe {}{arguments}", format_time(time, sketch.period));
                insert_directive(sketch, source, time, &directive)
            }
        };
        *edits.entry(span).or_default() += &text;
    }
    edits
}

/// Returns the span to delete for `keyframe`: its whole line, or only its comment if the line also contains code.
fn find_deleted_span(sketch: &Sketch, keyframe: &Keyframe) -> Span {
    let line = find_line(sketch, keyframe.time_span);
    let before_time = Span { end: keyframe.time_span.start, ..line }.get_text(&sketch.sources);
    let code = before_time.rsplit_once("//").map_or("", |(code, _)| code.trim_end());
    let has_line_end = line.to_byte_range().end < sketch.sources[line.source as usize].text.len();
    Span {
        start: line.start + code.len() as u32,
        end: line.end + u32::from(code.is_empty() && has_line_end),
        ..line
    }
}

impl KeyframeEdit {
    /// Returns the replacement for each span of the sources of `sketch`.
    pub fn compute_replacements(&self, sketch: &Sketch) -> Result<BTreeMap<Span, String>> {
        let replace_each = |time: f64, replace: &dyn Fn(&Keyframe) -> (Span, String)| {
            let directives = find_directives_at(sketch, time);
            if directives.is_empty() {
                return Err(Diagnostic::error(format!("no keyframe exists at time {} s", time as f32)));
            }
            Ok(directives.into_iter().map(replace).collect())
        };
        match *self {
            Self::Set { time, ref assignments } => Ok(set_assignments(sketch, time, assignments)),
            Self::Move { from, to }
                if !is_same_time(from, to) && !find_directives_at(sketch, to).is_empty() =>
            {
                Err(Diagnostic::error(format!("a keyframe already exists at time {} s", to as f32)))
            }
            Self::Move { from, to } => replace_each(from, &|keyframe| {
                let is_percentage = matches!(keyframe.time, KeyframeTime::Percent(_));
                (keyframe.time_span, format_time(to, sketch.period.filter(|_| is_percentage)))
            }),
            Self::Ease { time, easing_name } => replace_each(time, &|keyframe| match keyframe.easing_span {
                Some(span) => (span, easing_name.into()),
                None => (find_arguments_end(keyframe), format!(" ease={easing_name}")),
            }),
            Self::Delete { time } => {
                replace_each(time, &|keyframe| (find_deleted_span(sketch, keyframe), String::new()))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::source::normalize_text;
    use crate::live::loaded::{LoadedSketch, Variant};
    use crate::live::write::apply_edits;
    use crate::system::files::Files;

    const CODE: &str = "void main() { gl_FragColor = vec4(a); }\n";
    const HEADER: &str = "// @loop 8\n// @slider a 0 1 0\n";

    /// Asserts that `edit` transforms the lines `before` into `after` in GLSL, Markdown and Org files.
    #[track_caller]
    fn check_edit(before: &str, edit: &KeyframeEdit, after: &str) {
        let create_files = |lines: &str| {
            let text = format!("{HEADER}{lines}{CODE}");
            let indent = |prefix| text.lines().map(|line| format!("{prefix}{line}\n")).collect::<String>();
            [
                ("a.glsl", format!("\u{feff}{}", text.replace('\n', "\r\n"))),
                ("a.md", format!("- é\n\n  ```glsl\n{}  ```\n", indent("  "))),
                ("a.md", format!("> ```glsl\n{}> ```\n", indent("> "))),
                ("a.org", format!("#+begin_src glsl\n{text}#+end_src\n")),
            ]
        };
        for ((name, text), (_, expected)) in create_files(before).into_iter().zip(create_files(after)) {
            let sketch = LoadedSketch::load_first_step(Files::in_memory(name, &text));
            let replacements = edit.compute_replacements(&sketch.prepared.sketch).unwrap();
            assert_eq!(
                normalize_text(&apply_edits(&sketch, &replacements).unwrap()[name]),
                normalize_text(&expected)
            );
        }
    }

    #[test]
    fn set_inserts_in_time_order_or_updates_in_place() {
        let assignments = vec![("iCamera".into(), "0,0,2".into()), ("a".into(), "1".into())];
        let edit = KeyframeEdit::Set { time: 2.0, assignments };
        let added = "// @keyframe 25% iCamera=0,0,2 a=1\n";
        let (earlier, later) = ("// @keyframe 1 a=0\n", "// @keyframe 50% a=0\n");
        check_edit("", &edit, added);
        check_edit(later, &edit, &format!("{added}{later}"));
        let earlier_with_default = "// @keyframe 1 a=0 iCamera=0,0,1\n";
        check_edit(&format!("{earlier}{later}"), &edit, &format!("{earlier_with_default}{added}{later}"));
        check_edit(
            "// @keyframe 2s  a=0 ease=ease\n",
            &edit,
            "// @keyframe 2s  a=1 iCamera=0,0,2 ease=ease\n",
        );
    }

    #[test]
    fn move_ease_and_delete_change_every_directive_at_that_time() {
        let before = "// @keyframe 25% a=1\n// @keyframe 2 iAccent=red ease=\"cubic-bezier(0, 0, 1, 1)\"\n";
        let moved = before.replace("25%", "50%").replace(" 2 ", " 4 ");
        check_edit(before, &KeyframeEdit::Move { from: 2.0, to: 4.0 }, &moved);
        let eased = "// @keyframe 25% a=1 ease=ease\n// @keyframe 2 iAccent=red ease=ease\n";
        check_edit(before, &KeyframeEdit::Ease { time: 2.0, easing_name: "ease" }, eased);
        check_edit(before, &KeyframeEdit::Delete { time: 2.0 }, "");
    }

    #[test]
    fn moving_onto_another_keyframe_is_rejected() {
        let text = format!("{HEADER}// @keyframe 1 a=0\n// @keyframe 2 a=1\n{CODE}");
        let sketch = LoadedSketch::load_first_step(Files::in_memory("a.glsl", &text));
        let result = KeyframeEdit::Move { from: 1.0, to: 2.0 }.compute_replacements(&sketch.prepared.sketch);
        assert_eq!(result.unwrap_err().message, "a keyframe already exists at time 2 s");
    }

    #[test]
    fn first_camera_keyframe_preserves_lifted_programs() {
        let [without, with] = ["", "// @keyframe 0 iCamera=0,0,2\n"].map(|line| {
            let sketch =
                LoadedSketch::load_first_step(Files::in_memory("a.glsl", &format!("{HEADER}{line}{CODE}")));
            sketch.select_variant(Variant::Lifted).get_program_keys().to_vec()
        });
        assert_eq!(without, with);
    }

    #[test]
    fn rounds_times_and_cameras_to_minimal_precision() {
        assert_eq!(round_time(3.203, Some(8.0)), KeyframeTime::Percent(40.0));
        assert_eq!(round_time(3.0, Some(7.0)), KeyframeTime::Percent(42.9));
        assert_eq!(round_time(1.2345, None), KeyframeTime::Seconds(1.23));
        assert_eq!(format_camera(Camera::default()), "0,0,1");
        assert_eq!(format_camera([-0.3123456, -1e-9, 123.456, 15.0].into()), "-0.312346,0,123.5,15");
    }
}
