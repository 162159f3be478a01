//! Classifies single lines of Org by the element that they start.

use super::syntax::OrgKeyword;

/// Affiliated keywords, which apply to the next element. Keywords that start with `attr_` are affiliated too.
const AFFILIATED: [&str; 13] = [
    "caption", "data", "header", "headers", "label", "name", "plot", "resname", "result", "results",
    "source", "srcname", "tblname",
];

pub fn is_blank(line: &str) -> bool {
    line.trim_start_matches([' ', '\t']).is_empty()
}

/// Returns the indentation of `line` in columns, with tab stops every 8.
pub fn measure_indentation(line: &str) -> usize {
    let mut column = 0;
    for byte in line.bytes() {
        match byte {
            b' ' => column += 1,
            b'\t' => column += 8 - column % 8,
            _ => break,
        }
    }
    column
}

pub fn strip_prefix_ignore_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// Returns the number of leading asterisks, if `line` is a heading.
pub fn parse_heading_level(line: &str) -> Option<usize> {
    let rest = line.trim_start_matches('*');
    (rest.len() < line.len() && rest.starts_with(' ')).then_some(line.len() - rest.len())
}

/// Returns the text after a leading `marker` that is followed by a space or the end of the line.
fn strip_marker(line: &str, marker: char) -> Option<&str> {
    let rest = line.trim_start().strip_prefix(marker)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix(' ') }
}

/// Returns whether `line` is a comment, clock or diary entry, which Org never exports.
pub fn is_unexported(line: &str) -> bool {
    strip_marker(line, '#').is_some() || line.trim_start().starts_with("CLOCK:") || line.starts_with("%%(")
}

pub fn parse_fixed_width(line: &str) -> Option<&str> {
    strip_marker(line, ':')
}

pub fn is_planning(line: &str) -> bool {
    ["DEADLINE:", "SCHEDULED:", "CLOSED:"].iter().any(|word| line.trim_start().starts_with(word))
}

pub fn is_rule(line: &str) -> bool {
    line.trim().len() >= 5 && line.trim().bytes().all(|byte| byte == b'-')
}

pub fn is_table_row(line: &str) -> bool {
    line.trim_start().starts_with('|')
}

/// Returns whether `line` is a table.el border such as `+---+---+`.
pub fn is_table_el_rule(line: &str) -> bool {
    let inside = line.trim().strip_circumfix('+', '+');
    let is_dashes = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte == b'-');
    inside.is_some_and(|inside| inside.split('+').all(is_dashes))
}

pub fn is_label(text: &str) -> bool {
    !text.is_empty()
        && text.chars().all(|character| character.is_alphanumeric() || character == '-' || character == '_')
}

pub fn parse_drawer_name(line: &str) -> Option<&str> {
    line.trim().strip_circumfix(':', ':').filter(|name| is_label(name))
}

/// Parses a footnote definition into its label and the remaining text.
pub fn parse_footnote(line: &str) -> Option<(&str, &str)> {
    strip_prefix_ignore_case(line, "[fn:")?.split_once(']').filter(|(label, _)| is_label(label))
}

/// Parses a `#+begin` line into the block's kind and parameters. A dynamic block's kind is empty.
pub fn parse_block_opening(line: &str) -> Option<(&str, &str)> {
    let rest = strip_prefix_ignore_case(line.trim(), "#+begin")?;
    if let Some(parameters) = rest.strip_prefix(": ") {
        return Some(("", parameters));
    }
    let rest = rest.strip_prefix('_')?;
    let (kind, parameters) = rest.split_once([' ', '\t']).unwrap_or((rest, ""));
    (!kind.is_empty()).then_some((kind, parameters.trim()))
}

pub fn parse_latex_environment(line: &str) -> Option<&str> {
    let (name, _) = line.trim_start().strip_prefix("\\begin{")?.split_once('}')?;
    (!name.is_empty() && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '*'))
        .then_some(name)
}

/// Returns `line` in lower case if it is the end delimiter of a block, drawer or environment.
pub fn parse_closing(line: &str) -> Option<String> {
    let line = line.trim();
    if strip_prefix_ignore_case(line, "#+end").is_some() || line.eq_ignore_ascii_case(":end:") {
        return Some(line.trim_end_matches(':').to_lowercase());
    }
    line.ends_with('}').then(|| line.rfind("\\end{")).flatten().map(|offset| line[offset..].to_lowercase())
}

/// Returns the result of [`parse_closing`] for the line that closes the construct that `line` opens.
pub fn get_expected_closing(line: &str) -> Option<String> {
    match parse_block_opening(line) {
        Some(("", _)) => Some("#+end".into()),
        Some((kind, _)) => Some(format!("#+end_{}", kind.to_lowercase())),
        None if parse_drawer_name(line).is_some() => Some(":end".into()),
        None => parse_latex_environment(line).map(|name| format!("\\end{{{}}}", name.to_lowercase())),
    }
}

pub fn parse_keyword(text: &str, line: usize) -> Option<OrgKeyword<'_>> {
    let rest = text.trim_start().strip_prefix("#+")?;
    let (mut key, mut value) = rest.split_once(':')?;
    // Skip the optional value, as in `#+RESULTS[hash]:` and `#+CAPTION[A short one]:`.
    if let Some((before, _)) = key.split_once('[')
        && let Some((_, after)) = rest.split_once("]:")
    {
        (key, value) = (before, after);
    }
    (!key.is_empty() && !key.contains([' ', '\t'])).then_some(OrgKeyword { key, value: value.trim(), line })
}

pub fn is_affiliated(keyword: &OrgKeyword) -> bool {
    AFFILIATED.iter().any(|key| keyword.has_key(key))
        || strip_prefix_ignore_case(keyword.key, "attr_").is_some()
}

pub fn parse_property(text: &str, line: usize) -> Option<OrgKeyword<'_>> {
    let text = text.trim();
    let (key, value) = text.split_once([' ', '\t']).unwrap_or((text, ""));
    Some(OrgKeyword { key: key.strip_circumfix(':', ':')?, value: value.trim(), line })
}

/// Parses the first line of a list item into its bullet and the remaining text.
pub fn parse_item(line: &str) -> Option<(&str, &str)> {
    let text = line.trim_start_matches([' ', '\t']);
    let (bullet, rest) = text.split_once([' ', '\t']).unwrap_or((text, ""));
    let is_number = |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    let is_bullet = match bullet {
        "-" | "+" => true,
        "*" => text.len() < line.len(),
        _ => bullet.strip_suffix(['.', ')']).is_some_and(is_number),
    };
    is_bullet.then_some((bullet, rest.trim_start()))
}
