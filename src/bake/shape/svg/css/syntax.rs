//! Splits CSS text at top-level delimiters, skipping strings and bracketed content.

/// Returns the byte index of the first character of `text` that satisfies `is_match` and is outside all strings
/// and brackets. An opening bracket counts as outside itself, and a closing one as inside.
pub fn find_top_level_char(text: &str, is_match: impl Fn(char) -> bool) -> Option<usize> {
    let (mut depth, mut quote, mut is_escaped) = (0_usize, None, false);
    for (index, character) in text.char_indices() {
        match character {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            _ if quote.is_some() => quote = quote.filter(|&quote| character != quote && character != '\n'),
            _ if depth == 0 && is_match(character) => return Some(index),
            '"' | '\'' => quote = Some(character),
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    None
}

/// Splits `text` at the first top-level ASCII `separator`. If `separator` is absent, the second slice is empty.
pub fn split_at_first(text: &str, separator: char) -> (&str, &str) {
    find_top_level_char(text, |character| character == separator)
        .map_or((text, ""), |index| (&text[..index], &text[index + 1..]))
}

/// Splits `text` at each top-level character in the ASCII `separators`, and returns the trimmed, non-empty items.
pub fn split_list<'a>(mut text: &'a str, separators: &str) -> Vec<&'a str> {
    let mut items = Vec::new();
    while !text.is_empty() {
        let end = find_top_level_char(text, |character| separators.contains(character)).unwrap_or(text.len());
        items.extend(Some(text[..end].trim()).filter(|item| !item.is_empty()));
        text = text.get(end + 1..).unwrap_or_default();
    }
    items
}

/// Splits `text` at top-level white space.
pub fn split_words(text: &str) -> Vec<&str> {
    split_list(text, " \t\r\n")
}

/// Splits a function call at the start of `text` into its lowercase name, its arguments and the remaining text.
pub fn split_function(text: &str) -> Option<(String, &str, &str)> {
    let (name, rest) = split_identifier(text);
    let (arguments, rest) = split_at_first(rest.strip_prefix('(')?, ')');
    Some((name.to_ascii_lowercase(), arguments.trim(), rest.trim_start()))
}

/// Splits `text` after its leading identifier, which may be empty.
pub fn split_identifier(text: &str) -> (&str, &str) {
    let is_delimiter = |character: char| character.is_ascii_punctuation() || character.is_ascii_whitespace();
    let end = text.find(|character| is_delimiter(character) && !"-_".contains(character));
    text.split_at(end.unwrap_or(text.len()))
}

pub fn strip_quotes(text: &str) -> &str {
    text.strip_circumfix('"', '"').or_else(|| text.strip_circumfix('\'', '\'')).unwrap_or(text)
}

/// Replaces each comment with its line breaks, so that line numbers stay valid.
pub fn strip_comments(mut text: &str) -> String {
    let mut result = String::new();
    while let Some(index) = text.find(['/', '"', '\'']) {
        let (before, rest) = text.split_at(index);
        result += before;
        if let Some(comment) = rest.strip_prefix("/*") {
            let (comment, after) = comment.split_once("*/").unwrap_or((comment, ""));
            result.extend(comment.matches('\n'));
            text = after;
            continue;
        }
        let string_end = match char::from(rest.as_bytes()[0]) {
            '/' => None,
            quote => rest[1..].find([quote, '\n']),
        };
        let (token, after) = rest.split_at(string_end.map_or(1, |end| end + 2));
        result += token;
        text = after;
    }
    result + text
}

/// Whether `word` is in the space-separated `list`, compared case-insensitively.
pub fn is_listed(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|item| item.eq_ignore_ascii_case(word))
}
