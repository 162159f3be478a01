//! The export settings from a file's `#+KEY:` lines.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::syntax::OrgKeyword;

#[derive(Clone, Default)]
pub struct ExportSettings<'a> {
    /// The values of each keyword, by lower-case key.
    values: HashMap<String, Vec<&'a str>>,
    /// The values from `#+OPTIONS:`, by option name.
    options: HashMap<&'a str, &'a str>,
    /// Maps each TODO keyword to whether it is a done state.
    pub states: HashMap<&'a str, bool>,
    /// Macro templates by lower-case name.
    pub macros: HashMap<String, &'a str>,
    /// The lower-case block types whose text ox-hugo emits verbatim.
    pub raw_blocks: HashSet<String>,
    pub link_abbreviations: HashMap<&'a str, &'a str>,
}

impl<'a> ExportSettings<'a> {
    pub fn new(keywords: &[OrgKeyword<'a>]) -> Self {
        let mut settings = Self::default();
        for keyword in keywords {
            let key = keyword.key.to_lowercase();
            let (first_word, rest) = split_first_word(keyword.value);
            match key.as_str() {
                "options" => settings.add_options(keyword.value),
                "todo" | "seq_todo" | "typ_todo" => settings.add_states(keyword.value),
                "macro" => drop(settings.macros.insert(first_word.to_lowercase(), rest)),
                "link" => drop(settings.link_abbreviations.insert(first_word, rest)),
                // Shortcodes that contain prose have a `%` prefix, so they match no block type.
                "hugo_paired_shortcodes" => {
                    settings.raw_blocks.extend(keyword.value.split_whitespace().map(str::to_lowercase));
                }
                _ => {}
            }
            settings.values.entry(key).or_default().push(keyword.value);
        }
        if settings.states.is_empty() {
            settings.add_states("TODO DONE");
        }
        settings
    }

    pub fn add_options(&mut self, line: &'a str) {
        static OPTION: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(\S+?):(\([^)]*\)|\S+)").expect("the pattern is valid"));
        for captures in OPTION.captures_iter(line) {
            let (_, [name, value]) = captures.extract();
            self.options.insert(name, value);
        }
    }

    fn add_states(&mut self, line: &'a str) {
        let words: Vec<&str> = line.split_whitespace().collect();
        let first_done = words.iter().position(|&word| word == "|").unwrap_or(words.len().saturating_sub(1));
        for (index, word) in words.into_iter().enumerate().filter(|&(_, word)| word != "|") {
            // A fast-access key may follow, as in `TODO(t)`.
            self.states.insert(word.split('(').next().unwrap_or(word), index >= first_done);
        }
    }

    pub fn get_all(&self, key: &str) -> &[&'a str] {
        self.values.get(key).map_or(&[], Vec::as_slice)
    }

    pub fn get_last(&self, key: &str) -> Option<&'a str> {
        self.get_all(key).last().copied().filter(|value| !value.is_empty())
    }

    /// Returns the words of all values of `key`, split at whitespace and at colons, as tags are.
    pub fn get_words(&self, key: &str) -> Vec<&'a str> {
        let words = self.get_all(key).iter().flat_map(|value| value.split([' ', '\t', ':']));
        words.filter(|word| !word.is_empty()).collect()
    }

    pub fn get_option(&self, name: &str) -> Option<&'a str> {
        self.options.get(name).copied()
    }

    /// Returns whether the option `name`, which is on by default, is enabled.
    pub fn is_allowed(&self, name: &str) -> bool {
        self.get_option(name) != Some("nil")
    }

    /// Returns whether the option `name`, which is off by default, is enabled.
    pub fn is_requested(&self, name: &str) -> bool {
        self.get_option(name).is_some_and(|value| value != "nil")
    }

    /// Returns whether `option`, whose value is `t`, `nil`, `("A" "B")` or `(not "A")`, includes `name`.
    pub fn is_listed(&self, option: &str, name: &str) -> Option<bool> {
        let value = self.get_option(option)?;
        if !value.starts_with('(') {
            return Some(value != "nil");
        }
        let is_listed = value.split('"').skip(1).step_by(2).any(|listed| listed.eq_ignore_ascii_case(name));
        Some(is_listed != value.starts_with("(not"))
    }
}

/// Splits `text` into its first word and the remainder.
pub fn split_first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once([' ', '\t']).unwrap_or((text, ""));
    (word, rest.trim_start())
}
