//! Splits an Org file into pages as ox-hugo does: one per heading with `EXPORT_FILE_NAME`.

use std::collections::HashMap;

use super::OrgExporter;
use super::outline::{OutlineEntry, Visibility, iter_ancestors};
use super::settings::ExportSettings;
use super::syntax::{ElementBody, visit_elements};
use crate::base::diagnostic::Diagnostic;
use crate::lesson::document::ContentsEntry;
use crate::lesson::node::to_plain_text;

/// The output paths of a heading's page.
struct PagePath {
    /// Path relative to the file's directory, without the extension.
    stem: String,
    /// The URL path in Hugo, without a leading or trailing `/`.
    hugo_path: String,
    /// Whether the page is the index page of its parent heading.
    is_index: bool,
}

/// Returns the entry's `EXPORT_FILE_NAME`, if it starts a page.
pub fn get_file_name<'a>(entry: &OutlineEntry<'a>) -> Option<&'a str> {
    entry.section.get_property("export_file_name").filter(|name| entry.depth > 0 && !name.is_empty())
}

/// Hides the pages that ox-hugo treats as drafts, and their descendants.
pub fn hide_drafts(entries: &mut [OutlineEntry]) {
    for index in 1..entries.len() {
        let entry = &entries[index];
        let is_marked = matches!(entry.section.get_property("export_hugo_draft"), Some("true" | "t"));
        let is_draft =
            get_file_name(entry).is_some() && (is_marked || matches!(entry.state, Some("TODO" | "DRAFT")));
        let is_archived_page = get_file_name(entry).is_some() && entry.visibility == Visibility::HeadingOnly;
        if is_draft
            || is_archived_page
            || (entry.parent > 0 && entries[entry.parent].visibility == Visibility::Hidden)
        {
            entries[index].visibility = Visibility::Hidden;
        }
    }
}

fn compute_page_path(entries: &[OutlineEntry], index: usize, settings: &ExportSettings) -> PagePath {
    let inherited =
        |key: &str| iter_ancestors(entries, index).find_map(|entry| entry.section.get_property(key));
    let explicit_section = inherited("export_hugo_section");
    let section = explicit_section.or(settings.get_last("hugo_section")).unwrap_or("posts");

    let fragment = |entry: &OutlineEntry<'_>| {
        let section = entry.section;
        section
            .get_property("export_hugo_section_frag")
            .or(section.get_property("export_hugo_section*"))
            .map(String::from)
    };
    let mut directories: Vec<String> = iter_ancestors(entries, index).filter_map(fragment).collect();
    directories.reverse();
    directories.extend(inherited("export_hugo_bundle").map(String::from));
    let directory = directories.join("/");

    let name = get_file_name(&entries[index]).unwrap_or_default();
    let name = name.strip_suffix(".md").or(name.strip_suffix(".html")).unwrap_or(name);
    let is_index = ["_index", "index"].contains(&name);
    let served_name = entries[index].section.get_property("export_hugo_slug").unwrap_or(name);
    let served = join_sanitized(&[section, &directory, if is_index { "" } else { served_name }]);
    PagePath {
        stem: join_sanitized(&[
            explicit_section.unwrap_or(""),
            &directory,
            if is_index { "index" } else { name },
        ]),
        hugo_path: entries[index]
            .section
            .get_property("export_hugo_url")
            .map_or(served, |url| join_sanitized(&[url])),
        is_index: name == "_index",
    }
}

/// Joins `parts` into a relative path that cannot escape its base directory.
fn join_sanitized(parts: &[&str]) -> String {
    let names = parts.iter().flat_map(|part| part.split(['/', '\\', ':']));
    let names = names.map(|name| name.trim().trim_start_matches('.'));
    names.filter(|name| !name.is_empty()).collect::<Vec<_>>().join("/")
}

impl OrgExporter<'_> {
    pub(super) fn export_pages(&mut self) {
        self.builder.document.title =
            Some(self.render_plain_title(&self.get_file_title())).filter(|title| !title.is_empty());

        // Each entry belongs to the nearest heading at or above it that starts a page.
        let mut owners: Vec<Option<usize>> = Vec::new();
        let mut members = vec![Vec::new(); self.entries.len()];
        for (index, entry) in self.entries.iter().enumerate() {
            let inherited = owners.get(entry.parent).copied().flatten();
            let owner = get_file_name(entry).map(|_| index).or(inherited);
            owners.push(owner);
            match owner {
                Some(owner) => members[owner].push(index),
                None => self.scan_unpublished_section(index),
            }
        }
        // Maps an outline entry's index to its index in the table of contents.
        let mut contents_indices: HashMap<usize, usize> = HashMap::new();
        for (index, members) in members.iter().enumerate() {
            if !members.is_empty() && self.entries[index].visibility == Visibility::Full {
                self.export_page(index, members, &mut contents_indices);
            }
        }
        if self.builder.document.pages.is_empty() {
            self.builder.report_diagnostic(Diagnostic::warning(
                "no publishable pages: all are drafts or excluded from export",
            ));
        }
    }

    fn export_page(&mut self, index: usize, members: &[usize], contents_indices: &mut HashMap<usize, usize>) {
        let entry = &self.entries[index];
        let path = compute_page_path(self.entries, index, &self.settings);
        let options = iter_ancestors(self.entries, index)
            .find_map(|ancestor| ancestor.section.get_property("export_options"));
        let file_settings = options.map(|_| self.settings.clone());
        self.settings.add_options(options.unwrap_or_default());

        self.entry = index;
        let title = entry.section.get_property("export_title").unwrap_or(entry.title);
        self.builder.page.heading = self.export_detached(title, entry.section.line);
        self.builder.page.heading_anchor =
            self.register_heading(entry, &to_plain_text(&self.builder.page.heading));
        self.builder.page.omitted_lines.push(entry.section.line);
        self.builder.page.stem = path.stem;
        self.builder.page.hugo_path = Some(path.hugo_path);
        self.builder.page.language = entry.section.get_property("export_language").map(Into::into);
        for &member in members {
            self.export_section(member, entry.depth);
        }
        self.finish_page();
        if let Some(settings) = file_settings {
            self.settings = settings;
        }

        let page = self.builder.document.pages.len() - 1;
        let is_parent_page =
            path.is_index && entry.depth > 1 && get_file_name(&self.entries[entry.parent]).is_none();
        let contents_index =
            self.get_or_insert_contents(if is_parent_page { entry.parent } else { index }, contents_indices);
        let document = &mut self.builder.document;
        document.contents[contents_index].page = Some(page);
        document.contents[contents_index].label.clone_from(&document.pages[page].title);
    }

    /// Returns the entry's index in the table of contents, inserting it and its ancestors if necessary.
    fn get_or_insert_contents(
        &mut self,
        index: usize,
        contents_indices: &mut HashMap<usize, usize>,
    ) -> usize {
        if let Some(&contents_index) = contents_indices.get(&index) {
            return contents_index;
        }
        let entry = &self.entries[index];
        if entry.depth > 1 {
            self.get_or_insert_contents(entry.parent, contents_indices);
        }
        let label = self.render_plain_title(entry.title);
        let contents = &mut self.builder.document.contents;
        contents.push(ContentsEntry { label, depth: entry.depth - 1, ..ContentsEntry::default() });
        contents_indices.insert(index, contents.len() - 1);
        contents.len() - 1
    }

    /// Handles a section outside any page. ox-hugo does not publish such a section, but its named shaders can be
    /// included.
    fn scan_unpublished_section(&mut self, index: usize) {
        let entry = &self.entries[index];
        if entry.visibility != Visibility::Full {
            return;
        }
        self.entry = index;
        let mut first_prose = None;
        visit_elements(&entry.section.elements, &mut |element| {
            self.add_hidden_shader(element);
            if matches!(element.body, ElementBody::Paragraph(_)) {
                first_prose.get_or_insert(element.line);
            }
        });
        if let Some(line) = first_prose {
            let warning = Diagnostic::warning("text outside a page subtree is not published");
            let help = "move the text under a heading with `:EXPORT_FILE_NAME:` or the `:noexport:` tag";
            self.builder.document.report_diagnostic(0, line, warning.help(help));
        }
    }
}
