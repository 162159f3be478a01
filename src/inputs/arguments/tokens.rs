//! Tokenizes a directive's arguments. It never fails, so it also works on incomplete lines.

use std::ops::Range;

/// One argument token. Its ranges are byte offsets in the source.
pub struct ArgumentToken {
    /// The whole token, including its key and quotes.
    pub bytes: Range<usize>,
    /// The key before the `=` of an option.
    pub key: Option<Range<usize>>,
    /// The value, excluding quotes.
    pub value: Range<usize>,
    pub is_quoted: bool,
}

/// Tokenizes the range `bytes` of `text`, up to any `//`. A key has only letters, unless `has_identifier_keys`.
pub fn tokenize_arguments(
    text: &str,
    mut bytes: Range<usize>,
    has_identifier_keys: bool,
) -> impl Iterator<Item = ArgumentToken> {
    std::iter::from_fn(move || {
        let rest = text[bytes.clone()].trim_start();
        if rest.is_empty() || rest.starts_with("//") {
            return None;
        }
        let token = ArgumentToken::scan_token(rest, bytes.end - rest.len(), has_identifier_keys);
        bytes.start = token.bytes.end;
        Some(token)
    })
}

impl ArgumentToken {
    /// Scans the first token of `rest`, which starts at byte offset `start`.
    fn scan_token(rest: &str, start: usize, has_identifier_keys: bool) -> Self {
        let is_key_byte = |byte: &u8| {
            byte.is_ascii_alphabetic() || has_identifier_keys && (byte.is_ascii_digit() || *byte == b'_')
        };
        let key_length = rest.bytes().take_while(is_key_byte).count();
        let is_option = key_length > 0 && rest[key_length..].starts_with('=');
        let key = is_option.then_some(start..start + key_length);
        let value_start = key.as_ref().map_or(start, |key| key.end + 1);
        let value_text = &rest[value_start - start..];
        let Some(quoted) = value_text.strip_prefix('"') else {
            let mut length = value_text.find(char::is_whitespace).unwrap_or(value_text.len());
            // A color such as `rgb(1, 2, 3)` is one token.
            if value_text.starts_with(char::is_alphabetic) && value_text[..length].contains('(') {
                length = value_text.find(')').map_or(value_text.len(), |close| length.max(close + 1));
            }
            let value = value_start..value_start + length;
            return Self { bytes: start..value.end, key, value, is_quoted: false };
        };
        let mut is_escaped = false;
        let close = quoted.bytes().position(|byte| {
            let closes = byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            closes
        });
        let value = value_start + 1..value_start + 1 + close.unwrap_or(quoted.len());
        Self { bytes: start..value.end + usize::from(close.is_some()), key, value, is_quoted: true }
    }
}
