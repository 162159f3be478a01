//! Matches paths against git's ignore rules, as gitignore(5) specifies them.
//!
//! git itself is not run: it may be absent, and it executes commands from a repository's configuration.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Debug)]
pub struct GitIgnore {
    /// The topmost directory whose `.gitignore` applies.
    top_directory: PathBuf,
    /// The rules of `core.excludesFile` and `.git/info/exclude`.
    repository_rules: Vec<IgnoreRule>,
    /// The rules of each directory's `.gitignore`, read on first use.
    directory_rules: BTreeMap<PathBuf, Vec<IgnoreRule>>,
}

impl GitIgnore {
    /// Creates the matcher for the files in `directory`, an absolute path. If `directory` is outside a
    /// repository or is itself ignored, only the `.gitignore` files inside it apply.
    pub fn new(directory: &Path) -> Self {
        let create = |top_directory: &Path, repository_rules| Self {
            top_directory: top_directory.into(),
            repository_rules,
            directory_rules: BTreeMap::new(),
        };
        if let Some(repository) = directory.ancestors().find(|ancestor| ancestor.join(".git").exists()) {
            let files = find_global_excludes_file().into_iter().chain([repository.join(".git/info/exclude")]);
            let mut matcher = create(repository, files.flat_map(|file| read_rules(&file)).collect());
            if !matcher.is_ignored(directory, true) {
                return matcher;
            }
        }
        create(directory, Vec::new())
    }

    /// Returns whether the absolute `path`, or a directory that contains it, is ignored.
    pub fn is_ignored(&mut self, path: &Path, is_directory: bool) -> bool {
        for file in self.list_rule_files(path) {
            self.directory_rules.entry(file).or_insert_with_key(|file| read_rules(file));
        }
        path.ancestors().any(|ancestor| {
            // The last matching rule of the deepest `.gitignore` takes precedence.
            let files = self.list_rule_files(ancestor);
            let scoped_rules =
                files.iter().map(|file| (file.with_file_name(""), &self.directory_rules[file]));
            let mut rule_sets = scoped_rules.chain([(self.top_directory.clone(), &self.repository_rules)]);
            let deciding_rule = rule_sets.find_map(|(base, rules)| {
                let names = ancestor.strip_prefix(base).ok()?.iter();
                let names: Vec<_> = names.map(|name| fold_case(&name.to_string_lossy())).collect();
                rules.iter().rfind(|rule| rule.is_match(&names, is_directory || ancestor != path))
            });
            deciding_rule.is_some_and(|rule| !rule.is_negated)
        })
    }

    /// Lists the `.gitignore` paths that apply to `path`, deepest first. The files need not exist.
    pub fn list_rule_files(&self, path: &Path) -> Vec<PathBuf> {
        let directories =
            path.ancestors().skip(1).take_while(|ancestor| ancestor.starts_with(&self.top_directory));
        directories.map(|directory| directory.join(".gitignore")).collect()
    }
}

/// Returns the user's `core.excludesFile`, or its default.
fn find_global_excludes_file() -> Option<PathBuf> {
    static SETTING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?mi)^\s*excludesfile\s*=\s*"?([^"\r\n]*[^"\s])"#).expect("the pattern is valid")
    });
    let home = dirs::home_dir()?;
    let config_directory = std::env::var_os("XDG_CONFIG_HOME").map_or(home.join(".config"), PathBuf::from);
    let configured =
        [home.join(".gitconfig"), config_directory.join("git/config")].into_iter().find_map(|file| {
            let text = std::fs::read_to_string(file).ok()?;
            Some(home.join(SETTING.captures(&text)?[1].trim_prefix("~/")))
        });
    Some(configured.unwrap_or(config_directory.join("git/ignore")))
}

fn read_rules(file: &Path) -> Vec<IgnoreRule> {
    // Reading a FIFO would block.
    let bytes = if file.is_file() { std::fs::read(file).unwrap_or_default() } else { Vec::new() };
    String::from_utf8_lossy(&bytes).trim_prefix('\u{feff}').lines().filter_map(IgnoreRule::parse).collect()
}

/// Lowercases `text` on macOS and Windows, where git sets `core.ignoreCase` on the default file systems.
fn fold_case(text: &str) -> Vec<char> {
    if cfg!(any(windows, target_os = "macos")) { text.to_lowercase() } else { text.into() }.chars().collect()
}

#[derive(Clone, Debug)]
struct IgnoreRule {
    /// The patterns of the rule's path components, in order.
    components: Vec<Wildcard<Vec<Wildcard<CharacterClass>>>>,
    is_negated: bool,
    is_directory_only: bool,
}

/// An element of a pattern over characters or over path components.
#[derive(Clone, Debug)]
enum Wildcard<T> {
    /// `*` in a name, or `**` in a path.
    AnySequence,
    One(T),
}

#[derive(Clone, Debug)]
struct CharacterClass {
    ranges: Vec<std::ops::RangeInclusive<char>>,
    is_negated: bool,
}

impl IgnoreRule {
    /// Parses one `line`. Returns `None` for a blank line, a comment or an invalid pattern.
    fn parse(line: &str) -> Option<Self> {
        let trimmed = line.trim_end_matches(' ');
        // A backslash escapes one trailing space.
        let line = if trimmed.ends_with('\\') { line.get(..=trimmed.len())? } else { trimmed };
        let pattern = line.trim_prefix('!').trim_suffix('/');
        if pattern.is_empty() || line.starts_with('#') {
            return None;
        }
        let prefix = if pattern.contains('/') { "" } else { "**/" };
        // A final `**` matches a directory's contents, but not the directory itself.
        let suffix = if pattern.ends_with("/**") { "/*" } else { "" };
        let parse_component = |component| match component {
            "**" => Some(Wildcard::AnySequence),
            _ => parse_name_pattern(&fold_case(component)).map(Wildcard::One),
        };
        let pattern = format!("{prefix}{}{suffix}", pattern.trim_prefix('/'));
        let components = pattern.split('/').map(parse_component).collect::<Option<_>>()?;
        Some(Self { components, is_negated: line.starts_with('!'), is_directory_only: line.ends_with('/') })
    }

    fn is_match(&self, names: &[Vec<char>], is_directory: bool) -> bool {
        let is_in_class = |class: &CharacterClass, character: &char| {
            class.ranges.iter().any(|range| range.contains(character)) != class.is_negated
        };
        (is_directory || !self.is_directory_only)
            && !names.is_empty()
            && match_wildcards(&self.components, names, |pattern, name| {
                match_wildcards(pattern, name, is_in_class)
            })
    }
}

fn parse_name_pattern(mut characters: &[char]) -> Option<Vec<Wildcard<CharacterClass>>> {
    let mut pattern = Vec::new();
    while let Some(&character) = characters.split_off_first() {
        let (mut ranges, mut is_negated) = (Vec::new(), character == '?');
        match character {
            '*' => {
                pattern.push(Wildcard::AnySequence);
                continue;
            }
            '?' => {}
            '\\' => ranges.push(characters.split_off_first().map(|&escaped| escaped..=escaped)?),
            '[' => {
                is_negated = matches!(characters, ['!' | '^', ..]);
                characters = &characters[usize::from(is_negated)..];
                // A `]` directly after the opening bracket is a member.
                while ranges.is_empty() || *characters.first()? != ']' {
                    let (range, length) = match *characters {
                        [first, '-', last, ..] if last != ']' => (first..=last, 3),
                        _ => (characters.first().map(|&member| member..=member)?, 1),
                    };
                    ranges.push(range);
                    characters = &characters[length..];
                }
                characters = &characters[1..];
            }
            _ => ranges.push(character..=character),
        }
        pattern.push(Wildcard::One(CharacterClass { ranges, is_negated }));
    }
    Some(pattern)
}

/// Returns whether `pattern` matches all of `items`. Backtracking only to the latest `AnySequence` keeps the
/// worst-case time quadratic.
fn match_wildcards<P, T>(pattern: &[Wildcard<P>], items: &[T], is_match: impl Fn(&P, &T) -> bool) -> bool {
    let (mut pattern_index, mut item_index, mut backtrack) = (0, 0, None);
    loop {
        match (pattern.get(pattern_index), items.get(item_index)) {
            (None, None) => return true,
            (Some(Wildcard::AnySequence), _) => {
                backtrack = Some((pattern_index, item_index + 1));
                pattern_index += 1;
            }
            (Some(Wildcard::One(element)), Some(item)) if is_match(element, item) => {
                (pattern_index, item_index) = (pattern_index + 1, item_index + 1);
            }
            _ => match backtrack {
                Some(indices) if indices.1 <= items.len() => (pattern_index, item_index) = indices,
                _ => return false,
            },
        }
    }
}
