//! Finds a book's pages, in `SUMMARY.md` or else in its directory, and parses them into one document.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::document::{ContentsEntry, Document};
use super::file::{LessonFile, ParseCache, UnparsedFile, is_index_page, is_lesson, join_path};
use super::node::{Node, Tag, collapse_whitespace, to_plain_text};
use super::{contents, links, markdown};
use crate::base::assets::Assets;
use crate::base::diagnostic::{Diagnostic, Place, Result};
use crate::base::limits;
use crate::base::source::Source;

/// The file name under which a directory is opened, whether or not the file exists.
pub const SUMMARY: &str = "SUMMARY.md";

/// mdBook's configuration file.
pub const MANIFEST: &str = "book.toml";

/// A table of contents entry whose file has not been read yet.
#[derive(Default)]
struct Chapter {
    /// The entry's label; `None` to use the page's title.
    label: Option<String>,
    depth: usize,
    /// Path relative to the book root; `None` for a group title.
    path: Option<String>,
    /// The percent-decoded URL fragment of the entry's link.
    anchor: Option<String>,
    /// Line number in `SUMMARY.md`.
    line: usize,
}

/// The settings from mdBook's `book.toml`.
#[derive(Default)]
struct BookManifest {
    title: Option<String>,
    language: Option<String>,
    /// The directory that contains the pages.
    source_directory: Option<String>,
}

pub fn read_book(
    assets: &mut dyn Assets,
    cache: &mut ParseCache,
    files: &mut Vec<LessonFile>,
) -> Result<Document> {
    let opened = assets.get_opened_path();
    let mut names = assets.list_directory(&opened, "")?;
    let has_name = |names: &[String], expected: &str| names.iter().any(|name| name == expected);
    let mut manifest = BookManifest::default();
    let mut summary_path = opened.clone();
    if has_name(&names, MANIFEST) {
        manifest = parse_manifest(&assets.read_text(&opened, MANIFEST)?)?;
        let source_directory = manifest.source_directory.as_deref().unwrap_or("src");
        if !has_name(&names, SUMMARY) {
            names = assets.list_directory(&opened, source_directory)?;
            summary_path = opened.with_file_name(source_directory).join(SUMMARY);
        }
    }

    let mut document = Document { title: manifest.title, ..Document::default() };
    let has_summary = has_name(&names, SUMMARY);
    let mut chapters = Vec::new();
    if has_summary {
        let source = assets.read_text(&summary_path, SUMMARY)?;
        chapters = parse_summary(&source.text, &mut document);
        files.push(LessonFile::new(source, SUMMARY));
        let is_ignored = |path: &str| assets.is_git_ignored(&summary_path, path);
        exclude_chapters(&mut chapters, is_ignored, "is ignored by git", &mut document);
    } else {
        scan_directory(assets, &summary_path, "", &mut chapters)?;
    }
    let parsed = read_chapters(assets, cache, &summary_path, &chapters, has_summary, &mut document)?;
    if has_summary {
        let is_draft = |path: &str| parsed.get(path).is_some_and(|file| file.document.is_draft);
        exclude_chapters(&mut chapters, is_draft, "is a draft", &mut document);
    }
    add_chapters(&chapters, parsed, has_summary, &mut document, files);
    if document.pages.is_empty() && !document.diagnostics.iter().any(|entry| entry.diagnostic.is_error()) {
        let error = Diagnostic::error(format!("{} has no pages", get_display_directory(&opened).display()));
        return Err(error.help(
            "a book is a directory of Markdown or Org files, in the order of its SUMMARY.md if it has one; \
             drafts and git-ignored files are excluded",
        ));
    }
    for page in &mut document.pages {
        page.language = page.language.take().or(manifest.language.clone());
    }
    Ok(document)
}

pub fn get_display_directory(opened: &Path) -> PathBuf {
    opened.parent().filter(|directory| *directory != Path::new("")).unwrap_or(Path::new(".")).into()
}

fn parse_manifest(Source { file, text, .. }: &Source) -> Result<BookManifest> {
    let to_diagnostic = |error: toml::de::Error| {
        let before = &text[..error.span().map_or(0, |bytes| bytes.start)];
        let place = Place::whole_line(file, text, before.split('\n').count());
        Diagnostic::error(format!("book.toml is not valid TOML: {}", error.message())).at(place)
    };
    let table: toml::Table = text.parse().map_err(to_diagnostic)?;
    let get_value = |key: &str| Some(table.get("book")?.get(key)?.as_str()?.to_owned());
    Ok(BookManifest {
        title: get_value("title"),
        language: get_value("language"),
        source_directory: get_value("src"),
    })
}

fn parse_summary(text: &str, document: &mut Document) -> Vec<Chapter> {
    let mut chapters = Vec::new();
    let summary = markdown::parse_document(text);
    document.diagnostics.extend(summary.diagnostics);
    for page in summary.pages {
        let is_named =
            !page.title.is_empty() && !["summary", "contents"].contains(&page.title.to_lowercase().as_str());
        document.title = document.title.take().or(is_named.then_some(page.title));
        collect_chapters(&page.nodes, 0, &mut chapters);
    }
    for line in markdown::find_broken_link_lines(text) {
        let error = Diagnostic::error("invalid Markdown link: this line references no page");
        let help = "write `[Title](page.md)`, or `[Title](<my page.md>)` if the path has a space";
        document.report_diagnostic(0, line, error.help(help));
    }
    for chapter in &mut chapters {
        if let Some(path) =
            chapter.path.take_if(|path| links::parse_scheme(path).is_some() || !is_lesson(Path::new(path)))
        {
            document.report_diagnostic(
                0,
                chapter.line,
                Diagnostic::warning(format!("`{path}` is not a Markdown or Org file")),
            );
        }
    }
    chapters
}

/// Removes the chapters whose path `is_excluded`, with their labels, and outdents the chapters under them.
fn exclude_chapters(
    chapters: &mut Vec<Chapter>,
    mut is_excluded: impl FnMut(&str) -> bool,
    reason: &str,
    document: &mut Document,
) {
    let mut excluded_depths: Vec<usize> = Vec::new();
    chapters.retain_mut(|chapter| {
        excluded_depths.retain(|&depth| depth < chapter.depth);
        let Some(path) = chapter.path.as_ref().filter(|path| is_excluded(path)) else {
            chapter.depth -= excluded_depths.len();
            return true;
        };
        document.report_diagnostic(
            0,
            chapter.line,
            Diagnostic::warning(format!("`{path}` {reason}, so it is not published")),
        );
        excluded_depths.push(chapter.depth);
        false
    });
}

/// Appends a chapter for each link and heading in `nodes`, which are nested in `list_depth` lists.
fn collect_chapters(nodes: &[Node], list_depth: usize, chapters: &mut Vec<Chapter>) {
    for node in nodes {
        let Node::Element(tag, children) = node else { continue };
        let label = || Some(collapse_whitespace(&to_plain_text(children))).filter(|label| !label.is_empty());
        if let Tag::Link(link) = tag {
            let links::LocalUrl { path, fragment: anchor } = links::LocalUrl::new(&link.reference.url);
            // mdBook treats a link with an empty path as a draft chapter.
            let path = (!path.is_empty()).then(|| join_path("", &path));
            chapters.push(Chapter {
                label: label(),
                depth: list_depth.saturating_sub(1),
                path,
                anchor,
                line: link.line,
            });
        } else if let Tag::Heading { .. } = tag {
            chapters.push(Chapter { label: label(), line: 1, ..Chapter::default() });
        } else {
            collect_chapters(children, list_depth + usize::from(matches!(tag, Tag::List { .. })), chapters);
        }
    }
}

/// Appends a chapter for each lesson file under `directory`, which is empty or ends in `/`.
fn scan_directory(
    assets: &mut dyn Assets,
    from: &Path,
    directory: &str,
    chapters: &mut Vec<Chapter>,
) -> Result<()> {
    let depth = directory.matches('/').count();
    let mut names = assets.list_directory(from, directory)?;
    names.retain(|name| !name.starts_with('_') && name != "node_modules/");
    names.retain(|name| name.ends_with('/') || is_lesson(Path::new(name)));
    names.retain(|name| !assets.is_git_ignored(from, &format!("{directory}{name}")));
    let is_index = |name: &str| !name.ends_with('/') && is_index_page(name);
    names.sort_by(|a, b| is_index(b).cmp(&is_index(a)).then_with(|| compare_natural(a, b)));
    if depth > 0 {
        // A directory's index page is used as the entry for that directory.
        let index_page = names.first().is_some_and(|name| is_index(name)).then(|| names.remove(0));
        let name = directory.split('/').nth(depth - 1).map(String::from).filter(|_| index_page.is_none());
        let path = index_page.map(|name| format!("{directory}{name}"));
        chapters.push(Chapter { label: name, depth: depth - 1, path, ..Chapter::default() });
    }
    let first = chapters.len();
    for name in names {
        let path = format!("{directory}{name}");
        if name.ends_with('/') {
            scan_directory(assets, from, &path, chapters)?;
        } else {
            chapters.push(Chapter { depth, path: Some(path), ..Chapter::default() });
        }
        limits::PAGES.check_amount(chapters.len() / 2, "this book")?;
    }
    if chapters.len() == first && depth > 0 {
        chapters.pop_if(|group| group.path.is_none());
    }
    Ok(())
}

/// Compares names in natural order: `2-b` precedes `10-a`, and letter case only breaks ties.
fn compare_natural(a: &str, b: &str) -> Ordering {
    let key = |name: &str| {
        let name = name.trim_end_matches('/').to_lowercase();
        let stem =
            if is_lesson(Path::new(&name)) { name.rsplit_once('.').unwrap_or_default().0 } else { &name };
        let mut key = Vec::new();
        for run in stem.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
            if run[0].is_ascii_digit() {
                key.resize(key.len() + 20usize.saturating_sub(run.len()), b'0');
            }
            key.extend(run);
        }
        key
    };
    key(a).cmp(&key(b)).then_with(|| a.cmp(b))
}

struct ParsedFile {
    file: LessonFile,
    document: Document,
}

/// Reads and parses the files of `chapters`. The result is keyed by path.
fn read_chapters(
    assets: &mut dyn Assets,
    cache: &mut ParseCache,
    from: &Path,
    chapters: &[Chapter],
    has_summary: bool,
    document: &mut Document,
) -> Result<HashMap<String, ParsedFile>> {
    limits::PAGES
        .check_amount(chapters.iter().filter(|chapter| chapter.path.is_some()).count(), "this book")?;
    let mut unparsed = Vec::new();
    let mut seen = HashSet::new();
    let mut byte_count = 0;
    for chapter in chapters {
        let Some(path) = chapter.path.as_ref().filter(|&path| seen.insert(path)) else { continue };
        match read_page(assets, from, path) {
            Ok(source) => {
                byte_count += source.text.len();
                limits::BOOK_BYTES.check_amount(byte_count, "this book")?;
                unparsed.push(UnparsedFile::new(LessonFile::new(source, path), assets));
            }
            Err(error) if has_summary => document.report_diagnostic(0, chapter.line, error),
            Err(error) => return Err(error),
        }
    }
    let mut parsed = HashMap::new();
    for (document, UnparsedFile { file, .. }) in cache.parse_files(&unparsed).into_iter().zip(unparsed) {
        parsed.insert(file.path.clone(), ParsedFile { file, document });
    }
    Ok(parsed)
}

/// Reads a page's source. A symbolic link can alias any file, so the target's extension is checked too.
fn read_page(assets: &mut dyn Assets, from: &Path, path: &str) -> Result<Source> {
    let source = assets.read_text(from, path)?;
    if !is_lesson(Path::new(&source.name)) {
        return Err(Diagnostic::error(format!(
            "`{path}` resolves to {}, which is not Markdown or Org",
            source.name
        )));
    }
    Ok(source)
}

fn add_chapters(
    chapters: &[Chapter],
    mut parsed: HashMap<String, ParsedFile>,
    has_summary: bool,
    document: &mut Document,
    files: &mut Vec<LessonFile>,
) {
    let mut first_pages: HashMap<&str, usize> = HashMap::new();
    for chapter in chapters {
        let path = chapter.path.as_deref().unwrap_or_default();
        let label = chapter.label.as_deref();
        let found = parsed.remove(path).filter(|parsed_file| !parsed_file.document.is_draft);
        if let Some(ParsedFile { file, document: mut file_document }) = found {
            // Several files may each have a page named `index`, so each file gets its own directory.
            let directory = Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
            for page in
                file_document.pages.iter_mut().filter(|page| !page.stem.is_empty() && !is_index_page(path))
            {
                page.stem = format!("{directory}/{}", page.stem);
            }
            first_pages.extend((!file_document.pages.is_empty()).then_some((path, document.pages.len())));
            let has_own_entries = !file_document.contents.is_empty() || file_document.pages.is_empty();
            contents::add_file(file_document, &file, files.len(), label, chapter.depth, document);
            if let Some(entry) = document.contents.last_mut().filter(|_| !has_own_entries) {
                (entry.anchor, entry.line) = (chapter.anchor.clone(), chapter.line);
            }
            files.push(file);
        } else if let Some(label) = label {
            let page = first_pages.get(path).copied();
            let (anchor, line) = (chapter.anchor.clone(), chapter.line);
            document.contents.push(ContentsEntry {
                label: label.into(),
                depth: chapter.depth,
                page,
                anchor,
                line,
            });
        }
    }
    if !has_summary {
        drop_empty_groups(&mut document.contents);
    }
}

/// Removes groups that have no pages, so that a directory that contains only drafts is not published.
fn drop_empty_groups(contents: &mut Vec<ContentsEntry>) {
    let mut retained: Vec<ContentsEntry> = Vec::new();
    for entry in contents.drain(..).rev() {
        if entry.page.is_some() || retained.last().is_some_and(|next| next.depth > entry.depth) {
            retained.push(entry);
        }
    }
    contents.extend(retained.into_iter().rev());
}
