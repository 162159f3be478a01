//! Shortens the names of a module's variables and private members. Property names are unchanged.
//!
//! Each name has one replacement in the whole module, so no scope analysis is needed. The result is incorrect only
//! for a global that the same module also declares as a local, which `tests/site/script.test.js` detects.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The globals that are also common names for locals.
const SHADOWED_GLOBALS: [&str; 7] = ["history", "location", "origin", "parent", "screen", "top", "window"];
const METHOD_MODIFIERS: [&str; 5] = ["*", "async", "get", "set", "static"];

#[derive(Clone, Copy, PartialEq)]
enum Bracket {
    /// An object literal or an object pattern.
    Object,
    ClassBody,
    /// A block, parentheses, square brackets or a template's substitution.
    Other,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Variable,
    /// A variable that is also the name of a property, as in `{ name }`.
    Shorthand,
    Other,
}

/// Returns the replacement for each of a module's `tokens`.
pub fn mangle_names(tokens: &[&str]) -> Vec<String> {
    let (roles, declared) = classify_tokens(tokens);
    // Maps each name to the byte count that a one-letter name would save. A shorthand property grows by 2 bytes.
    let mut savings: BTreeMap<&str, isize> = BTreeMap::new();
    for (&token, &role) in tokens.iter().zip(&roles).filter(|&(_, &role)| role != Role::Other) {
        if token.starts_with('#') || declared.contains(token) && !SHADOWED_GLOBALS.contains(&token) {
            *savings.entry(token).or_default() +=
                if role == Role::Shorthand { -2 } else { token.len() as isize - 1 };
        }
    }
    let mut names: Vec<&str> =
        savings.keys().copied().filter(|name| name.len() > 2 && savings[name] > 0).collect();
    names.sort_by_key(|name| Reverse(savings[name] / name.len() as isize));

    let existing: BTreeSet<&str> = tokens.iter().map(|token| token.trim_start_matches('#')).collect();
    let short_names = || (0..).map(format_short_name).filter(|name| !existing.contains(name.as_str()));
    let (private_names, variable_names): (Vec<&str>, Vec<&str>) =
        names.iter().partition(|name| name.starts_with('#'));
    let mut replacements: HashMap<&str, String> = variable_names.into_iter().zip(short_names()).collect();
    replacements.extend(private_names.into_iter().zip(short_names().map(|name| format!("#{name}"))));

    let replace_token = |(&token, role): (&&str, Role)| match (replacements.get(token), role) {
        (Some(name), Role::Variable) => name.clone(),
        (Some(name), Role::Shorthand) => format!("{token}:{name}"),
        _ => token.into(),
    };
    tokens.iter().zip(roles).map(replace_token).collect()
}

/// Returns the role of each token, and the names that the module declares as variables or parameters.
fn classify_tokens<'a>(tokens: &[&'a str]) -> (Vec<Role>, BTreeSet<&'a str>) {
    let token_at = |index: usize| tokens.get(index).copied().unwrap_or_default();
    let closers = match_brackets(tokens);
    let mut roles = Vec::new();
    let mut declared = BTreeSet::new();
    // The stack of open brackets: each bracket's kind, and whether it starts a parameter list or a pattern.
    let mut open_brackets: Vec<(Bracket, bool)> = Vec::new();
    let mut is_in_class_header = false;
    for (index, &token) in tokens.iter().enumerate() {
        if is_closing_bracket(token) {
            open_brackets.pop();
        }
        let (previous, next) = (token_at(index.wrapping_sub(1)), token_at(index + 1));
        let (bracket, is_in_pattern) = open_brackets.last().copied().unwrap_or((Bracket::Other, false));
        let is_binding = matches!(previous, "const" | "let" | "function" | "class")
            || is_in_pattern && matches!(previous, "(" | "[" | "{" | "," | ":" | "...");

        let member_start = tokens[..index].iter().rfind(|earlier| !METHOD_MODIFIERS.contains(earlier));
        let role = match (bracket, member_start.copied().unwrap_or_default()) {
            _ if token.starts_with('#') => Role::Variable,
            _ if previous == "."
                || !token.starts_with(|first: char| first.is_alphabetic() || first == '_') =>
            {
                Role::Other
            }
            (Bracket::Object, "{" | ",") if matches!(next, "," | "}" | "=") => Role::Shorthand,
            (Bracket::Object, "{" | ",") | (Bracket::ClassBody, "{" | "}" | ";") => Role::Other,
            _ => Role::Variable,
        };
        roles.push(role);
        if role != Role::Other && (is_binding || next == "=>") {
            declared.insert(token);
        }

        is_in_class_header |= token == "class" && role == Role::Variable;
        if is_opener(token) {
            let opens_block = matches!(next, "const" | "let")
                || matches!(
                    previous,
                    ")" | "=>" | ";" | "{" | "}" | "catch" | "do" | "else" | "finally" | "try"
                );
            let kind = match token {
                "{" if std::mem::take(&mut is_in_class_header) => Bracket::ClassBody,
                "{" if !opens_block => Bracket::Object,
                _ => Bracket::Other,
            };
            let is_parameter_list = token == "("
                && matches!(token_at(closers[index] + 1), "=>" | "{")
                && !matches!(previous, "await" | "for" | "if" | "switch" | "while");
            open_brackets.push((kind, is_parameter_list || is_binding && matches!(token, "[" | "{")));
        }
    }
    (roles, declared)
}

/// Returns the index of the matching closing bracket for each opening bracket in `tokens`. Other tokens map to
/// their own index.
fn match_brackets(tokens: &[&str]) -> Vec<usize> {
    let mut closers: Vec<usize> = (0..tokens.len()).collect();
    let mut openers = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if let Some(opener) = openers.pop_if(|_| is_closing_bracket(token)) {
            closers[opener] = index;
        }
        if is_opener(token) {
            openers.push(index);
        }
    }
    closers
}

/// Returns whether `token` opens a bracket. Template text between two substitutions both closes and opens a
/// bracket.
fn is_opener(token: &str) -> bool {
    token.ends_with(['(', '[', '{'])
}

fn is_closing_bracket(token: &str) -> bool {
    token.starts_with([')', ']', '}'])
}

/// Returns `a` to `z` and `A` to `Z` for the first 52 indices, then `a1` and so on.
fn format_short_name(index: usize) -> String {
    let letter = ('a'..='z').chain('A'..='Z').nth(index % 52).expect("there are 52 letters");
    if index < 52 { letter.into() } else { format!("{letter}{}", index / 52) }
}
