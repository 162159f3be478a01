//! Parses the YAML or TOML front matter of a Markdown file. Only its title is published.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use yaml_rust2::parser::{Event, Parser};

use crate::base::diagnostic::Diagnostic;

#[derive(Default)]
pub struct FrontMatter {
    /// Length in bytes, including the delimiters.
    pub byte_count: usize,
    /// The top-level scalar values, by lower-case key.
    pub values: HashMap<String, String>,
    pub diagnostic: Option<Diagnostic>,
}

/// Parses the front matter of `text`, if any. Two thematic breaks with prose between them are not front matter.
pub fn parse_front_matter(text: &str) -> Option<FrontMatter> {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^(["']?[\w.$-]+["']?|\w[\w ]*)\s*:(\s|$)"#).expect("the pattern is valid")
    });
    let mut lines = text.split_inclusive('\n');
    let opening = lines.next()?;
    let closings: &[&str] = match opening.trim_end() {
        "---" => &["---", "..."],
        "+++" => &["+++"],
        _ => return None,
    };
    let mut end = opening.len();
    let closing = loop {
        let line = lines.next()?;
        if closings.contains(&line.trim_end()) {
            break line;
        }
        end += line.len();
    };
    let body = &text[opening.len()..end];
    let mut front_matter = FrontMatter { byte_count: end + closing.len(), ..FrontMatter::default() };
    let result = if opening.starts_with('+') {
        parse_toml(body, &mut front_matter.values)
    } else {
        let first = body.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'))?;
        if !KEY.is_match(first) {
            return None;
        }
        parse_yaml(body, &mut front_matter.values)
    };
    if let Err(cause) = result {
        front_matter.diagnostic = Some(Diagnostic::warning(format!("invalid front matter: {cause}")));
        parse_plain_lines(body, &mut front_matter.values);
    }
    Some(front_matter)
}

fn parse_toml(body: &str, values: &mut HashMap<String, String>) -> Result<(), String> {
    let table: toml::Table = body.parse().map_err(|error: toml::de::Error| error.message().to_owned())?;
    for (key, value) in table {
        if let Some(text) = value.as_str() {
            values.insert(key.to_lowercase(), text.into());
        } else if let Some(flag) = value.as_bool() {
            values.insert(key.to_lowercase(), flag.to_string());
        }
    }
    Ok(())
}

/// Parses YAML as an event stream, because building the values would let aliases expand without bound.
fn parse_yaml(body: &str, values: &mut HashMap<String, String>) -> Result<(), String> {
    let mut parser = Parser::new_from_str(body);
    let mut depth = 0;
    let mut key: Option<String> = None;
    loop {
        let (event, _) = parser.next_token().map_err(|error| error.info().to_owned())?;
        match event {
            Event::StreamEnd => return Ok(()),
            Event::MappingStart(..) | Event::SequenceStart(..) => {
                depth += 1;
                key = None;
            }
            Event::MappingEnd | Event::SequenceEnd => depth -= 1,
            Event::Alias(_) => key = None,
            Event::Scalar(text, ..) if depth == 1 => match key.take() {
                Some(key) => drop(values.insert(key, text.trim().into())),
                None => key = Some(text.to_lowercase()),
            },
            Event::Scalar(..)
            | Event::Nothing
            | Event::StreamStart
            | Event::DocumentStart
            | Event::DocumentEnd => {}
        }
    }
}

/// Parses `key: value` lines as a fallback, so that invalid YAML such as `title: Rings: a start` neither loses the
/// title nor publishes a draft.
fn parse_plain_lines(body: &str, values: &mut HashMap<String, String>) {
    for line in body.lines().filter(|line| !line.starts_with([' ', '\t'])) {
        if let Some((key, value)) = line.split_once([':', '=']) {
            let value = value.trim().trim_matches(['"', '\'']);
            if !value.starts_with(['>', '|']) {
                values.insert(key.trim().to_lowercase(), value.into());
            }
        }
    }
}
