//! Splits a directive into its arguments, tolerating incomplete input.

use std::ops::Range;

use super::text::is_word_byte;
use crate::glsl::lexer::{TokenKind, lex_text};
use crate::glsl::preprocess::tokenize_generated;
use crate::inputs::arguments::{ArgumentToken, OptionSyntax, tokenize_arguments};
use crate::inputs::directive::{Directive, split_tag};

/// A `// @name` comment. Its ranges are byte offsets in the source.
pub struct DirectiveLine {
    pub comment: Range<usize>,
    /// Range of the directive name after the `@`.
    pub tag: Range<usize>,
    pub directive: Option<&'static Directive>,
    pub arguments: Vec<ArgumentToken>,
}

impl DirectiveLine {
    pub fn find_all(text: &str) -> Vec<Self> {
        if !text.contains('@') {
            return Vec::new();
        }
        let comments = lex_text(text).filter(|lexeme| lexeme.kind == TokenKind::LineComment);
        comments.filter_map(|comment| Self::parse(text, comment.bytes)).collect()
    }

    fn parse(text: &str, comment: Range<usize>) -> Option<Self> {
        let (name, rest) = split_tag(&text[comment.clone()])?;
        let tag_end = comment.end - rest.len();
        let directive = Directive::find_by_name(name);
        let words = tokenize_arguments(
            text,
            tag_end..comment.end,
            directive.is_some_and(Directive::takes_assignments),
        )
        .collect();
        Some(Self { comment, tag: tag_end - name.len()..tag_end, directive, arguments: words })
    }

    pub fn iter_positional(&self) -> impl Iterator<Item = &ArgumentToken> {
        self.arguments.iter().filter(|word| word.key.is_none())
    }

    /// Returns the number of positional arguments that end before `offset`.
    pub fn count_positional_before(&self, offset: usize) -> usize {
        self.iter_positional().filter(|word| word.bytes.end < offset).count()
    }

    /// Returns the usage string's placeholder for argument `position`, such as `COLOR` or `"image.png"`.
    pub fn get_placeholder(&self, position: usize) -> Option<&'static str> {
        self.directive?.arguments.split(' ').nth(position)
    }

    pub fn find_argument(&self, offset: usize) -> Option<&ArgumentToken> {
        self.arguments.iter().find(|word| (word.bytes.start..=word.bytes.end).contains(&offset))
    }

    pub fn find_option(&self, key: &str) -> Option<&'static OptionSyntax> {
        self.directive?.iter_options().find(|option| option.key.eq_ignore_ascii_case(key))
    }

    /// Returns the NAME of each `NAME=VALUE` argument.
    pub fn iter_assigned_names(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let words =
            self.arguments.iter().filter(|_| self.directive.is_some_and(Directive::takes_assignments));
        words.filter_map(|word| word.key.clone()).filter(|key| self.find_option(&text[key.clone()]).is_none())
    }

    /// Returns the range of the GLSL name that the directive binds.
    pub fn find_name(&self, text: &str) -> Option<Range<usize>> {
        let word = self.iter_positional().next().filter(|_| self.get_placeholder(0) == Some("NAME"))?;
        let name = &text[word.value.clone()];
        (!name.is_empty() && name.bytes().all(is_word_byte)).then(|| word.value.clone())
    }
}

/// Returns the suffix after NAME of each uniform and function that `directive` declares.
pub fn list_declared_suffixes(directive: &Directive) -> Vec<String> {
    let mut suffixes: Vec<String> = directive.uniforms.iter().map(|uniform| uniform.suffix.into()).collect();
    let code = directive.functions.as_ref().map_or("", |functions| functions.template);
    for token in tokenize_generated(code, Default::default()) {
        if let Some(suffix) = token.text.strip_prefix("NAME")
            && !suffixes.iter().any(|existing| existing == suffix)
        {
            suffixes.push(suffix.into());
        }
    }
    suffixes
}
