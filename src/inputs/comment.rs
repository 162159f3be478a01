//! Parses a `// @name` comment as one of the [`DIRECTIVES`].

use super::arguments::{ArgumentSyntax, Arguments};
use super::directive::{Directive, PathResolver, Setting, split_tag};
use super::kinds::DIRECTIVES;
use crate::base::diagnostic::{Diagnostic, Result, find_closest};
use crate::base::source::{Source, Span};

/// The result of parsing a `// @name` comment.
pub enum TaggedComment {
    Plain,
    /// An unknown name that is probably a misspelled directive.
    Misspelled(Diagnostic),
    Directive {
        directive: &'static Directive,
        setting: Setting,
        warnings: Vec<Diagnostic>,
    },
}

impl Directive {
    pub fn find_by_name(name: &str) -> Option<&'static Self> {
        DIRECTIVES.iter().copied().find(|directive| directive.name.eq_ignore_ascii_case(name))
    }
}

pub fn is_directive(comment: &str) -> bool {
    split_tag(comment).is_some_and(|(name, _)| Directive::find_by_name(name).is_some())
}

/// Reads the comment at `span` of `source`. `text_override` replaces the text argument of a text directive.
pub fn parse_comment(
    source: &Source,
    span: Span,
    text_override: Option<String>,
    paths: &mut dyn PathResolver,
) -> Result<TaggedComment> {
    let Some((name, rest)) = split_tag(&source.text[span.to_byte_range()]) else {
        return Ok(TaggedComment::Plain);
    };
    let name_end = span.to_byte_range().end - rest.len();
    let Some(directive) = Directive::find_by_name(name) else {
        let Some(suggestion) = find_similar_name(name) else { return Ok(TaggedComment::Plain) };
        let tag = Span::new(span.source as usize, name_end - name.len() - 1..name_end);
        let warning =
            Diagnostic::warning(format!("`@{name}` is not a directive")).at(tag.to_location_in(source));
        return Ok(TaggedComment::Misspelled(warning.help(format!("did you mean `@{suggestion}`?"))));
    };
    let syntax = ArgumentSyntax {
        options: directive.iter_options().collect(),
        takes_assignments: directive.takes_assignments(),
        usage_help: format!("write `// {}`, which {}", directive.format_usage(), directive.help),
    };
    let mut arguments = Arguments::parse(syntax, source, span, name_end)?;
    if let Some(text) = text_override {
        arguments.override_text(text);
    }
    let setting =
        (directive.parse)(&mut arguments, paths).map_err(|error| error.at(span.to_location_in(source)))?;
    Ok(TaggedComment::Directive { directive, setting, warnings: arguments.finish_parsing()? })
}

/// Returns the directive name at edit distance 1 from `name`.
fn find_similar_name(name: &str) -> Option<&'static str> {
    let suggestion = find_closest(name, DIRECTIVES.iter().map(|directive| directive.name))?;
    (strsim::osa_distance(suggestion, &name.to_lowercase()) == 1).then_some(suggestion)
}
