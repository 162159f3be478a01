//! Matches CSS selectors, one simple selector at a time against all elements, so that nothing backtracks.

use std::collections::{HashMap, HashSet};

use roxmltree::{Node, NodeId};

use super::syntax::{is_listed, split_at_first, split_function, split_identifier, split_list, strip_quotes};
use crate::bake::shape::svg::document::{get_attribute, get_tag};

/// Pseudo-classes that never match in a static image.
const INACTIVE_STATES: &str = "active focus focus-visible focus-within hover target visited";
/// The elements that Chromium copies into the content of a `<use>`.
const USE_CONTENT_TAGS: &str =
    "a circle desc ellipse g image line metadata path polygon polyline rect svg switch symbol
    text textPath title tspan use";
/// The maximum nesting of `:is()`, `:not()` and `:where()`.
const MAX_DEPTH: usize = 8;

/// The number of id, class and type selectors.
pub type Specificity = [usize; 3];

/// Returns the specificity of `selector` and the elements under `root` that it matches; `None` if it is unsupported.
pub fn match_selector(selector: &str, root: Node) -> Option<(Specificity, Vec<NodeId>)> {
    let matcher = SelectorMatcher::evaluate_selector(selector, root, 0)?;
    Some((matcher.specificity, matcher.elements.iter().map(Node::id).collect()))
}

struct SelectorMatcher<'a> {
    root: Node<'a, 'a>,
    depth: usize,
    /// The elements that match the selector so far, in document order.
    elements: Vec<Node<'a, 'a>>,
    specificity: Specificity,
}

impl<'a> SelectorMatcher<'a> {
    fn evaluate_selector(mut selector: &str, root: Node<'a, 'a>, depth: usize) -> Option<Self> {
        let elements = list_elements(root).collect();
        let mut matcher = Self { root, depth, elements, specificity: [0; 3] };
        loop {
            selector = matcher.apply_simple_selector(selector)?;
            let rest = selector.trim_start();
            match rest.chars().next() {
                None => return Some(matcher),
                Some(combinator @ ('>' | '+' | '~')) => {
                    matcher.apply_combinator(combinator);
                    selector = rest[1..].trim_start();
                }
                Some(_) if rest.len() < selector.len() => {
                    matcher.apply_combinator(' ');
                    selector = rest;
                }
                Some(_) => {}
            }
        }
    }

    fn apply_combinator(&mut self, combinator: char) {
        let mut anchors: HashSet<NodeId> = self.elements.drain(..).map(|element| element.id()).collect();
        for element in list_elements(self.root) {
            let related = if matches!(combinator, ' ' | '>') {
                element.parent_element()
            } else {
                element.prev_siblings().skip(1).find(|&sibling| is_in_scope(sibling, self.root))
            };
            if related.is_some_and(|related| anchors.contains(&related.id())) {
                self.elements.push(element);
                // The descendant and subsequent-sibling combinators are transitive.
                anchors.extend(matches!(combinator, ' ' | '~').then_some(element.id()));
            }
        }
    }

    /// Filters the elements by the simple selector at the start of `text`, and returns the remaining text.
    fn apply_simple_selector<'t>(&mut self, text: &'t str) -> Option<&'t str> {
        let sigil = text.chars().next().filter(|character| "*#.[:".contains(*character));
        let text = &text[usize::from(sigil.is_some())..];
        let (name, rest) = split_identifier(text);
        match sigil {
            Some('*') => return Some(text),
            Some('[') => {
                let (condition, rest) = split_at_first(text, ']');
                self.apply_attribute_condition(condition.trim())?;
                return Some(rest);
            }
            _ if name.is_empty() => return None,
            Some('#') => self.retain_elements(0, |element| element.attribute("id") == Some(name)),
            Some('.') => self
                .retain_elements(1, |element| has_word(element.attribute("class").unwrap_or_default(), name)),
            Some(_) => {
                let (name, arguments, _) =
                    split_function(text).unwrap_or((name.to_ascii_lowercase(), "", ""));
                self.apply_pseudo_class(&name, arguments)?;
                return Some(rest.strip_prefix('(').map_or(rest, |inside| split_at_first(inside, ')').1));
            }
            None => self.retain_elements(2, |element| element.tag_name().name() == name),
        }
        Some(rest)
    }

    fn retain_elements(&mut self, specificity_index: usize, is_match: impl Fn(&Node) -> bool) {
        self.specificity[specificity_index] += 1;
        self.elements.retain(is_match);
    }

    fn apply_attribute_condition(&mut self, condition: &str) -> Option<()> {
        let (name, rest) = split_identifier(condition);
        let (operator, operand) = rest.trim().split_at(rest.trim().find('=').map_or(0, |index| index + 1));
        let expected = strip_quotes(operand.trim());
        let is_quoted = expected.len() < operand.trim().len();
        if expected.contains('\\') || !is_quoted && !split_identifier(expected).1.is_empty() {
            return None;
        }
        let compare: fn(&str, &str) -> bool = match operator {
            "" => |_, _| true,
            "=" => |value, expected| value == expected,
            "~=" => has_word,
            "|=" => |value, expected| {
                value.strip_prefix(expected).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
            },
            "^=" => |value, expected| !expected.is_empty() && value.starts_with(expected),
            "$=" => |value, expected| !expected.is_empty() && value.ends_with(expected),
            "*=" => |value, expected| !expected.is_empty() && value.contains(expected),
            _ => return None,
        };
        self.retain_elements(1, |element| {
            get_attribute(*element, name).is_some_and(|value| compare(value, expected))
        });
        Some(())
    }

    fn apply_pseudo_class(&mut self, name: &str, arguments: &str) -> Option<()> {
        match name {
            "root" => self.retain_elements(1, |element| element.parent_element().is_none()),
            "empty" => self.retain_elements(1, |element| {
                !element.children().any(|child| child.is_element() || child.is_text())
            }),
            "is" | "not" | "where" if self.depth < MAX_DEPTH => self.apply_selector_list(name, arguments)?,
            _ if is_listed(name, INACTIVE_STATES) => self.retain_elements(1, |_| false),
            _ => self.apply_sibling_position(name, arguments)?,
        }
        Some(())
    }

    fn apply_selector_list(&mut self, name: &str, selectors: &str) -> Option<()> {
        let (mut matched, mut max_specificity) = (HashSet::new(), [0; 3]);
        for selector in split_list(selectors, ",") {
            let inner = Self::evaluate_selector(selector, self.root, self.depth + 1)?;
            matched.extend(inner.elements.iter().map(Node::id));
            max_specificity = max_specificity.max(inner.specificity);
        }
        self.elements.retain(|element| matched.contains(&element.id()) != (name == "not"));
        if name != "where" {
            self.specificity = std::array::from_fn(|index| self.specificity[index] + max_specificity[index]);
        }
        Some(())
    }

    /// Applies a structural pseudo-class, such as `:first-child` or `:nth-last-of-type()`.
    fn apply_sibling_position(&mut self, name: &str, formula: &str) -> Option<()> {
        let (kind, is_by_type) = match name.strip_suffix("-of-type") {
            Some(kind) => (kind, true),
            None => (name.strip_suffix("-child")?, false),
        };
        let ([step, offset], directions): (_, &[bool]) = match kind {
            "first" => ([0, 1], &[false]),
            "last" => ([0, 1], &[true]),
            "only" => ([0, 1], &[false, true]),
            "nth" => (parse_formula(formula)?, &[false]),
            "nth-last" => (parse_formula(formula)?, &[true]),
            _ => return None,
        };
        self.specificity[1] += 1;
        for &is_from_end in directions {
            let mut all: Vec<Node> = list_elements(self.root).collect();
            if is_from_end {
                all.reverse();
            }
            let (mut sibling_counts, mut matched) = (HashMap::new(), HashSet::new());
            for element in all {
                let key = (
                    element.parent().map(|parent| parent.id()),
                    is_by_type.then(|| element.tag_name().name()),
                );
                let position: &mut i64 = sibling_counts.entry(key).or_default();
                *position += 1;
                let distance = *position - offset;
                if distance == 0 || distance.signum() == step.signum() && distance % step == 0 {
                    matched.insert(element.id());
                }
            }
            self.elements.retain(|element| matched.contains(&element.id()));
        }
        Some(())
    }
}

fn list_elements<'a>(root: Node<'a, 'a>) -> impl Iterator<Item = Node<'a, 'a>> {
    root.descendants().filter(move |&node| is_in_scope(node, root))
}

/// Whether selectors can match `node`. `root` is the document's root element, or the target of a `<use>`.
fn is_in_scope(node: Node, root: Node) -> bool {
    node.is_element() && (root.parent_element().is_none() || is_listed(get_tag(node), USE_CONTENT_TAGS))
}

fn has_word(words: &str, expected: &str) -> bool {
    words.split_ascii_whitespace().any(|word| word == expected)
}

/// Parses `An+B` into `[A, B]`.
fn parse_formula(formula: &str) -> Option<[i64; 2]> {
    let formula = formula.replace(char::is_whitespace, "").to_ascii_lowercase();
    let (step, offset) = match formula.as_str() {
        "odd" => ("2", "1"),
        "even" => ("2", "0"),
        formula => formula.split_once('n').unwrap_or(("0", formula)),
    };
    let step: i32 =
        if matches!(step, "" | "+" | "-") { format!("{step}1").parse() } else { step.parse() }.ok()?;
    let offset: i32 = if offset.is_empty() { 0 } else { offset.parse().ok()? };
    Some([step.into(), offset.into()])
}
