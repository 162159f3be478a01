//! Reads the attributes of HTML start tags.

use html5gum::StartTag;

use crate::lesson::hidden::is_hiding_style;
use crate::lesson::node::{Alignment, ColorScheme, Hyperlink, MediaPlayback, ProseImage, TextAttributes};

pub fn get_attribute(tag: &StartTag<usize>, name: &str) -> Option<String> {
    tag.attributes.get(name.as_bytes()).map(|value| String::from_utf8_lossy(value).into_owned())
}

pub fn read_text_attributes(tag: &StartTag<usize>) -> TextAttributes {
    let alignment = match get_attribute(tag, "align").unwrap_or_default().to_ascii_lowercase().as_str() {
        "left" => Some(Alignment::Left),
        "center" => Some(Alignment::Center),
        "right" => Some(Alignment::Right),
        _ => None,
    };
    let is_right_to_left = get_attribute(tag, "dir").and_then(|direction| is_right_to_left(&direction));
    TextAttributes { alignment, language: get_attribute(tag, "lang"), is_right_to_left }
}

/// Parses the value of HTML's `dir` attribute. Returns `None` for `auto`.
pub fn is_right_to_left(direction: &str) -> Option<bool> {
    match direction.to_ascii_lowercase().as_str() {
        "rtl" => Some(true),
        "ltr" => Some(false),
        _ => None,
    }
}

pub fn read_link(tag: &StartTag<usize>, key: &str, line: usize) -> Hyperlink {
    let url = get_attribute(tag, key).unwrap_or_default();
    Hyperlink { title: get_attribute(tag, "title").unwrap_or_default(), ..Hyperlink::new(url.trim(), line) }
}

pub fn read_image(tag: &StartTag<usize>, line: usize) -> ProseImage {
    ProseImage {
        width: get_attribute(tag, "width").and_then(|value| parse_length(&value)),
        height: get_attribute(tag, "height").and_then(|value| parse_length(&value)),
        is_html: true,
        ..ProseImage::new(read_link(tag, "src", line), get_attribute(tag, "alt").unwrap_or_default())
    }
}

/// Reads a `<video>` or `<audio>` tag. `autoplay` is retained only for muted video.
pub fn read_media(tag: &StartTag<usize>, line: usize) -> ProseImage {
    let is_audio = **tag.name == *b"audio";
    let mut flags = vec!["loop", "muted", "autoplay"];
    flags.retain(|flag| get_attribute(tag, flag).is_some());
    if is_audio || !flags.contains(&"muted") {
        flags.retain(|&flag| flag != "autoplay");
    }
    let poster = get_attribute(tag, "poster").map(|_| read_link(tag, "poster", line));
    ProseImage {
        description: get_attribute(tag, "aria-label").unwrap_or_default(),
        playback: Some(MediaPlayback { is_audio, flags, poster }),
        ..read_image(tag, line)
    }
}

/// Reads the theme and the first URL of a `<source>` in a `<picture>`; `None` if it does not select a theme.
pub fn read_themed_source(tag: &StartTag<usize>, line: usize) -> Option<(ColorScheme, Hyperlink)> {
    let query = get_attribute(tag, "media")?.to_ascii_lowercase();
    let value = query.split_once("prefers-color-scheme")?.1.trim_start_matches([':', ' ']);
    let color_scheme = if value.starts_with("dark") { ColorScheme::Dark } else { ColorScheme::Light };
    let candidates = get_attribute(tag, "srcset")?;
    Some((color_scheme, Hyperlink::new(candidates.split_whitespace().next()?.trim_end_matches(','), line)))
}

/// Returns whether a browser would not display the element.
pub fn is_hidden(tag: &StartTag<usize>) -> bool {
    **tag.name == *b"template"
        || get_attribute(tag, "hidden").is_some()
        || get_attribute(tag, "style").is_some_and(|style| is_hiding_style(&style))
}

/// Parses an HTML `width` or `height`: an integer number of pixels, or a percentage.
pub fn parse_length(value: &str) -> Option<String> {
    let length = value.trim().trim_end_matches("px");
    let is_valid = length.trim_suffix('%').parse::<u16>().is_ok();
    is_valid.then(|| length.into())
}
