//! Builds the heading tree, with inherited arguments and export visibility.

use std::collections::{HashMap, HashSet};

use super::settings::{ExportSettings, split_first_word};
use super::syntax::{OrgKeyword, OrgSection, parse_argument};

/// The inherited header arguments that affect whether and how a block is displayed.
pub const INHERITED_ARGUMENTS: [&str; 3] = ["exports", "run", "code"];

/// A section with its parsed heading.
pub struct OutlineEntry<'a> {
    pub section: &'a OrgSection<'a>,
    /// Index of the parent entry. The first entry is the file's root, whose `parent` is 0.
    pub parent: usize,
    /// Number of ancestors, including the root.
    pub depth: usize,
    pub state: Option<&'a str>,
    pub priority: Option<&'a str>,
    pub title: &'a str,
    pub tags: Vec<&'a str>,
    pub visibility: Visibility,
    header_arguments: HeaderArguments,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Visibility {
    Full,
    HeadingOnly,
    Hidden,
}

/// Header arguments by lower-case language. The empty key applies to all languages.
type HeaderArguments = HashMap<String, String>;

pub fn build_outline<'a>(
    sections: &'a [OrgSection<'a>],
    settings: &ExportSettings<'a>,
) -> Vec<OutlineEntry<'a>> {
    let mut entries: Vec<OutlineEntry> = Vec::new();
    let mut excluded = settings.get_words("exclude_tags");
    excluded.extend(settings.get_words("export_exclude_tags"));
    excluded.push("noexport");
    let excluded: HashSet<String> = excluded.into_iter().map(str::to_lowercase).collect();
    let has_excluded = |tags: &[&str]| tags.iter().any(|tag| excluded.contains(&tag.to_lowercase()));
    let is_file_excluded = has_excluded(&settings.get_words("filetags"));
    for section in sections {
        let mut entry = parse_heading(section, settings);
        let Some(mut parent) = entries.len().checked_sub(1) else {
            entry.header_arguments = collect_file_arguments(section, settings);
            entries.push(entry);
            continue;
        };
        while entries[parent].section.level >= section.level {
            parent = entries[parent].parent;
        }
        let is_hidden = entries[parent].visibility != Visibility::Full
            || is_file_excluded
            || has_excluded(&entry.tags)
            || is_hidden_by_heading(&entry, settings);
        let is_archived = entry.tags.contains(&"ARCHIVE") && settings.get_option("arch") != Some("t");
        if is_hidden || (is_archived && !settings.is_allowed("arch")) {
            entry.visibility = Visibility::Hidden;
        } else if is_archived {
            entry.visibility = Visibility::HeadingOnly;
        }
        entry.parent = parent;
        entry.depth = entries[parent].depth + 1;
        entries.push(entry);
    }
    apply_select_tags(&mut entries, settings);
    entries
}

/// Removes the subtrees of `COMMENT` headings. Unlike in other hidden subtrees, their settings are ignored too.
pub fn drop_commented(sections: &mut Vec<OrgSection>, settings: &ExportSettings) {
    let mut commented_level = None;
    sections.retain(|section| {
        commented_level.take_if(|level| section.level <= *level);
        if commented_level.is_none()
            && split_first_word(parse_heading(section, settings).title).0 == "COMMENT"
        {
            commented_level = Some(section.level);
        }
        commented_level.is_none()
    });
}

fn parse_heading<'a>(section: &'a OrgSection<'a>, settings: &ExportSettings) -> OutlineEntry<'a> {
    let mut title = section.heading;
    let mut tags = Vec::new();
    let (before, last_word) = title.rsplit_once([' ', '\t']).unwrap_or(("", title));
    let is_tag_character = |character: char| character.is_alphanumeric() || "_@#%:".contains(character);
    if last_word.len() > 2
        && last_word.starts_with(':')
        && last_word.ends_with(':')
        && last_word.chars().all(is_tag_character)
    {
        tags = last_word.split(':').filter(|tag| !tag.is_empty()).collect();
        title = before.trim_end();
    }
    let mut take_word = |predicate: &dyn Fn(&str) -> bool| {
        let (word, rest) = split_first_word(title);
        predicate(word).then(|| {
            title = rest;
            word
        })
    };
    let state = take_word(&|word| settings.states.contains_key(word));
    let priority = take_word(&|word| word.starts_with("[#") && word.ends_with(']') && word.len() <= 5);
    let mut header_arguments = HeaderArguments::new();
    for property in &section.properties {
        add_header_arguments(&mut header_arguments, property);
    }
    OutlineEntry {
        section,
        parent: 0,
        depth: 0,
        state,
        priority,
        title,
        tags,
        visibility: Visibility::Full,
        header_arguments,
    }
}

fn is_hidden_by_heading(entry: &OutlineEntry, settings: &ExportSettings) -> bool {
    let is_task_hidden = entry.state.is_some_and(|state| match settings.get_option("tasks") {
        Some("todo") => settings.states[state],
        Some("done") => !settings.states[state],
        _ => settings.is_listed("tasks", state) == Some(false),
    });
    // Org stores footnote definitions under this heading.
    is_task_hidden || entry.title == "Footnotes"
}

/// If any heading has a select tag, hides all entries except the selected subtrees and their ancestors.
fn apply_select_tags(entries: &mut [OutlineEntry], settings: &ExportSettings) {
    let mut select_tags: HashSet<&str> = settings.get_words("select_tags").into_iter().collect();
    if select_tags.is_empty() {
        select_tags.insert("export");
    }
    let has_select_tag = |tags: &[&str]| tags.iter().any(|tag| select_tags.contains(tag));
    let mut is_selected = vec![has_select_tag(&settings.get_words("filetags")); entries.len()];
    for (index, entry) in entries.iter().enumerate().skip(1) {
        is_selected[index] = is_selected[entry.parent] || has_select_tag(&entry.tags);
    }
    if !is_selected.contains(&true) {
        return;
    }
    for (index, entry) in entries.iter_mut().enumerate().rev() {
        is_selected[entry.parent] |= is_selected[index];
        if !is_selected[index] {
            entry.visibility = Visibility::Hidden;
        }
    }
    entries[0].visibility = Visibility::HeadingOnly;
}

fn collect_file_arguments(root: &OrgSection, settings: &ExportSettings) -> HeaderArguments {
    let mut arguments = HeaderArguments::new();
    for line in settings.get_all("property") {
        let (key, value) = split_first_word(line);
        add_header_arguments(&mut arguments, &OrgKeyword { key, value, line: 0 });
    }
    for property in &root.properties {
        add_header_arguments(&mut arguments, property);
    }
    arguments
}

fn add_header_arguments(arguments: &mut HeaderArguments, property: &OrgKeyword) {
    let key = property.key.to_lowercase();
    let Some(rest) = key.strip_prefix("header-args") else { return };
    let stored = arguments.entry(rest.trim_matches([':', '+']).into()).or_default();
    // Store only the inherited arguments, so that lookup time is independent of line length.
    let mut merged = String::new();
    for name in INHERITED_ARGUMENTS {
        if let Some(value) = parse_argument(property.value, name).or_else(|| parse_argument(stored, name)) {
            merged += &format!(" :{name} {}", split_first_word(&value).0);
        }
    }
    *stored = merged;
}

/// Returns the value of `name`, one of [`INHERITED_ARGUMENTS`], for a block in `language` under the entry `index`.
pub fn find_inherited_argument(
    entries: &[OutlineEntry],
    index: usize,
    language: &str,
    name: &str,
) -> Option<String> {
    for scope in [language, ""] {
        for entry in iter_ancestors(entries, index) {
            let arguments = entry.header_arguments.get(scope);
            if let Some(value) = arguments.and_then(|arguments| parse_argument(arguments, name)) {
                return Some(value);
            }
        }
    }
    None
}

/// Iterates over the entry at `index` and its ancestors, up to the root.
pub fn iter_ancestors<'a, 'b>(
    entries: &'b [OutlineEntry<'a>],
    index: usize,
) -> impl Iterator<Item = &'b OutlineEntry<'a>> {
    std::iter::successors(Some(&entries[index]), |entry| (entry.depth > 0).then(|| &entries[entry.parent]))
}
