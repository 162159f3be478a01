//! The outermost macro invocations of a pass, which a rewrite can replace with their expansions.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::source_tokens::SourceTokens;
use crate::base::source::Span;
use crate::glsl::preprocess::{Unit, find_preprocessor_lines};

pub struct Invocation {
    /// The span of the macro's name and arguments.
    pub span: Span,
    /// The range of the unit's tokens that the invocation expands to.
    pub tokens: Range<usize>,
}

pub struct Invocations {
    /// The outermost invocations, in the order of the unit's tokens.
    pub outermost: Vec<Invocation>,
    /// The `#define` line of each expanded macro, with the span of the name that invoked it.
    expansions: BTreeSet<(Span, Span)>,
}

impl Invocations {
    pub fn new(unit: &Unit, source_tokens: &SourceTokens) -> Self {
        let mut directives = BTreeSet::new();
        for (file, source) in source_tokens.sources.iter().enumerate() {
            directives.extend(
                find_preprocessor_lines(&source.text).into_iter().map(|line| Span::new(file, line.bytes)),
            );
        }
        let mut expansions = BTreeSet::new();
        for expansion in &unit.trace.expansions {
            // A predefined macro has no line, and a name in generated code has no span.
            if let Some(line) = find_enclosing(&directives, expansion.definition)
                && expansion.origin.start < expansion.origin.end
            {
                expansions.insert((expansion.origin, line));
            }
        }

        let mut spans = BTreeSet::new();
        for &(name, _) in &expansions {
            if find_enclosing(&directives, name).or(find_enclosing(&spans, name)).is_none() {
                spans.insert(source_tokens.extend_over_arguments(name));
            }
        }
        // A file that is included twice expands twice, and only its first expansion is recorded.
        let mut token_ranges = BTreeMap::new();
        for (index, token) in unit.tokens.iter().enumerate() {
            if let Some(span) = find_enclosing(&spans, token.site) {
                let range = token_ranges.entry(span).or_insert(index..index);
                range.end += usize::from(range.end == index);
            }
        }
        let mut outermost: Vec<Invocation> =
            token_ranges.into_iter().map(|(span, tokens)| Invocation { span, tokens }).collect();
        outermost.sort_by_key(|invocation| invocation.tokens.start);
        Self { outermost, expansions }
    }

    /// Returns the index in `outermost` of the invocation that produced the unit's `token`.
    pub fn find_producer(&self, token: usize) -> Option<usize> {
        let index = self.outermost.partition_point(|invocation| invocation.tokens.end <= token);
        self.outermost.get(index)?.tokens.contains(&token).then_some(index)
    }

    /// Returns the `#define` lines that the expansion of `invocation` depends on.
    pub fn collect_definitions(&self, invocation: &Invocation) -> BTreeSet<Span> {
        let mut definitions = BTreeSet::new();
        let mut pending = vec![invocation.span];
        while let Some(span) = pending.pop() {
            let bound = |offset| (Span { start: offset, end: offset, ..span }, Span::default());
            for &(_, line) in self.expansions.range(bound(span.start)..bound(span.end)) {
                if definitions.insert(line) {
                    pending.push(line);
                }
            }
        }
        definitions
    }
}

/// Returns the span in the disjoint `spans` that contains the non-empty span `inner`.
fn find_enclosing(spans: &BTreeSet<Span>, inner: Span) -> Option<Span> {
    let outer = spans.range(..=Span { end: u32::MAX, ..inner }).next_back()?;
    (outer.source == inner.source && inner.start < inner.end && inner.end <= outer.end).then_some(*outer)
}
