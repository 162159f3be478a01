//! Resolves the target of each link and image, and warns about broken links.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::percent_decode_str;

use super::document::{Document, NamedAnchor, slugify_text};
use super::file::{LessonFile, is_index_page, is_lesson, join_path};
use super::node::{
    AnchorName, ColorScheme, Hyperlink, LinkTarget, MediaPlayback, Node, ProseImage, Tag,
    update_matching_nodes,
};
use super::publishable::{AUDIO_EXTENSIONS, IMAGE_EXTENSIONS, SHADER_EXTENSIONS, VIDEO_EXTENSIONS};
use crate::base::assets::{Asset, Assets};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits;
use crate::base::paths::has_extension;

/// URL schemes that cannot execute a script.
const SAFE_SCHEMES: [&str; 10] =
    ["http", "https", "mailto", "ftp", "news", "irc", "ircs", "xmpp", "matrix", "tel"];

/// Number of ancestor directories of a page that are searched for Hugo's `static` directory.
const MAX_SITE_ROOT_DEPTH: usize = 8;

/// Returns the scheme of `url` in lower case, parsed as leniently as in a browser.
pub fn parse_scheme(url: &str) -> Option<String> {
    let (scheme, _) = url.split_once(':').filter(|(before, _)| !before.contains(['/', '?', '#']))?;
    Some(scheme.chars().filter(|&character| character > ' ').collect::<String>().to_lowercase())
}

pub fn is_web_url(url: &str) -> bool {
    parse_scheme(url).map_or(url.starts_with("//"), |scheme| SAFE_SCHEMES.contains(&scheme.as_str()))
}

/// Returns an absolute URL that is safe for the OS to open. Without a scheme, the OS could execute it as a file.
pub fn to_web_url(url: &str) -> Option<String> {
    if url.starts_with("//") {
        return Some(format!("https:{url}"));
    }
    let (raw_scheme, _) = url.split_once(':')?;
    SAFE_SCHEMES.contains(&raw_scheme.to_lowercase().as_str()).then(|| url.to_owned())
}

/// Sets the target of every link and image. Returns the referenced files.
pub fn resolve_links(document: &mut Document, files: &[LessonFile], assets: &mut dyn Assets) -> Vec<Asset> {
    let mut resolver = LinkResolver::new(document, files, assets);
    let has_target = |node: &Node| matches!(node, Node::Image(_) | Node::Element(Tag::Link(_), _));
    for index in 0..document.pages.len() {
        let page = &mut document.pages[index];
        (resolver.page, resolver.file) = (index, page.file);
        resolver.hugo_base.clone_from(&page.hugo_base);
        update_matching_nodes(&mut page.heading, &has_target, &mut |node| resolver.resolve_node(node));
        update_matching_nodes(&mut page.nodes, &has_target, &mut |node| resolver.resolve_node(node));
        for (line, diagnostic) in std::mem::take(&mut resolver.diagnostics) {
            document.report_diagnostic(resolver.file, line, diagnostic);
        }
    }
    let mut broken_links = Vec::new();
    for entry in &mut document.contents {
        let (Some(page), Some(fragment)) = (entry.page, entry.anchor.take()) else { continue };
        if let Some(found) = resolver.find_anchor(page, &AnchorName::Fragment(fragment.clone())) {
            (entry.page, entry.anchor) = (Some(found.page), Some(found.target.anchor));
        } else {
            let path = &files[document.pages[page].file].path;
            broken_links.push((entry.line, describe_missing_anchor(path, &fragment)));
        }
    }
    for (line, message) in broken_links {
        document.report_diagnostic(0, line, Diagnostic::warning(message));
    }
    resolver.attachments
}

fn describe_missing_anchor(file: &str, name: &str) -> String {
    format!("broken link: {file} has no heading or target `{name}`")
}

/// Removes the fragment with which GitHub or MkDocs restricts an image to one theme, and returns that theme.
fn take_color_scheme(url: &mut String) -> Option<ColorScheme> {
    let (path, fragment) = url.rsplit_once('#')?;
    let color_scheme = match fragment.to_ascii_lowercase().as_str() {
        "gh-light-mode-only" | "only-light" => ColorScheme::Light,
        "gh-dark-mode-only" | "only-dark" => ColorScheme::Dark,
        _ => return None,
    };
    url.truncate(path.len());
    Some(color_scheme)
}

/// The percent-decoded path and fragment of a link's URL.
pub struct LocalUrl {
    pub path: String,
    pub fragment: Option<String>,
}

impl LocalUrl {
    pub fn new(url: &str) -> Self {
        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (before, fragment) = url.split_once('#').unwrap_or((url, ""));
        // A query, such as GitHub's `?raw=true`, does not apply to a local file.
        let (path, _) = before.split_once('?').unwrap_or((before, ""));
        Self { path: decode(path), fragment: (!fragment.is_empty()).then(|| decode(fragment)) }
    }
}

struct AnchorMatch {
    page: usize,
    target: NamedAnchor,
}

struct LinkResolver<'a> {
    files: &'a [LessonFile],
    assets: &'a mut dyn Assets,
    /// The file index and the named anchors of each page.
    page_files: Vec<usize>,
    anchors: Vec<HashMap<AnchorName, NamedAnchor>>,
    /// For each file, maps an anchor name to the first page that defines it.
    file_anchors: HashMap<usize, HashMap<AnchorName, usize>>,
    /// Maps each Org `:ID:` to its page index.
    ids: HashMap<AnchorName, usize>,
    /// Maps every path of a page, relative to the book root, to its index.
    pages: HashMap<String, usize>,
    hugo_pages: HashMap<String, usize>,
    attachments: Vec<Asset>,
    attachment_indices: HashMap<PathBuf, usize>,
    /// The current page, its file, and its diagnostics with their line numbers.
    page: usize,
    file: usize,
    hugo_base: Option<String>,
    diagnostics: Vec<(usize, Diagnostic)>,
}

impl<'a> LinkResolver<'a> {
    fn new(document: &mut Document, files: &'a [LessonFile], assets: &'a mut dyn Assets) -> Self {
        let mut resolver = Self {
            files,
            assets,
            page_files: Vec::new(),
            anchors: Vec::new(),
            file_anchors: HashMap::new(),
            ids: HashMap::new(),
            pages: HashMap::new(),
            hugo_pages: HashMap::new(),
            attachments: Vec::new(),
            attachment_indices: HashMap::new(),
            page: 0,
            file: 0,
            hugo_base: None,
            diagnostics: Vec::new(),
        };
        for (index, page) in document.pages.iter_mut().enumerate() {
            let mut paths = vec![files[page.file].path.clone(), page.stem.clone(), page.address.clone()];
            paths.extend(page.aliases.iter().cloned());
            paths.extend([".md", ".html"].map(|extension| format!("{}{extension}", page.stem)));
            if is_index_page(&format!("{}.md", page.stem)) {
                paths.push(join_path(&page.stem, ""));
            }
            for path in paths {
                resolver.pages.entry(path).or_insert(index);
            }
            resolver.hugo_pages.extend(page.hugo_path.as_ref().map(|path| (path.to_lowercase(), index)));
            for name in page.anchors.keys() {
                if matches!(name, AnchorName::Id(_)) {
                    resolver.ids.entry(name.clone()).or_insert(index);
                } else if page.hugo_path.is_some() {
                    resolver.file_anchors.entry(page.file).or_default().entry(name.clone()).or_insert(index);
                }
            }
            resolver.page_files.push(page.file);
            resolver.anchors.push(std::mem::take(&mut page.anchors));
        }
        // A source file's path takes precedence over any other page's alias.
        for (index, page) in document.pages.iter().enumerate().rev() {
            resolver.pages.insert(files[page.file].path.clone(), index);
        }
        resolver
    }

    fn resolve_node(&mut self, node: &mut Node) {
        if let Node::Image(image) = node {
            self.resolve_media(image);
        } else if let Node::Element(Tag::Link(link), children) = node {
            if let Some(color_scheme) = take_color_scheme(&mut link.reference.url) {
                for child in Arc::make_mut(children) {
                    if let Node::Image(image) = child {
                        image.color_scheme = Some(color_scheme);
                    }
                }
            }
            let label = self.resolve_link(link);
            if let Some(name) = link.reference.name.as_ref().filter(|_| children.is_empty()) {
                let default_label =
                    if link.reference.url.is_empty() { get_name_text(name) } else { &link.reference.url };
                Arc::make_mut(children).push(Node::Text(label.unwrap_or_else(|| default_label.into())));
            }
        }
    }

    fn resolve_media(&mut self, image: &mut ProseImage) {
        image.color_scheme = take_color_scheme(&mut image.link.reference.url).or(image.color_scheme);
        let path = PathBuf::from(LocalUrl::new(&image.link.reference.url).path);
        let is_audio = has_extension(&path, &AUDIO_EXTENSIONS);
        if is_audio || has_extension(&path, &VIDEO_EXTENSIONS) {
            image.playback.get_or_insert_with(|| MediaPlayback { is_audio, ..MediaPlayback::default() });
        }
        let Some(playback) = &mut image.playback else {
            image.link.target =
                self.resolve_embedded_file(&image.link, image.is_html, "image", &IMAGE_EXTENSIONS);
            return;
        };
        let extensions = [&VIDEO_EXTENSIONS[..], &AUDIO_EXTENSIONS].concat();
        image.link.target = self.resolve_embedded_file(&image.link, image.is_html, "media file", &extensions);
        if let Some(poster) = &mut playback.poster {
            poster.target = self.resolve_embedded_file(poster, true, "image", &IMAGE_EXTENSIONS);
        }
    }

    fn report_warning(&mut self, link: &Hyperlink, message: String) {
        self.diagnostics.push((link.line, Diagnostic::warning(message)));
    }

    /// Sets the link's target, and returns the label of the anchor that it references.
    fn resolve_link(&mut self, link: &mut Hyperlink) -> Option<String> {
        let url = link.reference.url.clone();
        if is_web_url(&url) {
            link.target = LinkTarget::Url(url);
            return None;
        } else if let Some(scheme) = parse_scheme(&url) {
            self.report_warning(
                link,
                format!("unsupported URL scheme `{scheme}:`, so only the link text is displayed"),
            );
            return None;
        }
        let LocalUrl { path, fragment } = LocalUrl::new(&url);
        let Some(page) = (if path.is_empty() { Some(self.page) } else { self.find_page(&path) }) else {
            link.target = self.resolve_file_link(link, &path, fragment);
            return None;
        };
        link.target = LinkTarget::Page { page, anchor: None };
        let name = link.reference.name.clone().or(fragment.map(AnchorName::Fragment))?;
        let Some(AnchorMatch { page, target }) = self.find_anchor(page, &name) else {
            if name != AnchorName::Fragment("top".into()) {
                let file = if path.is_empty() { "this file" } else { &path };
                self.report_warning(link, describe_missing_anchor(file, get_name_text(&name)));
                link.target = match name {
                    AnchorName::Fragment(anchor) => LinkTarget::Page { page, anchor: Some(anchor) },
                    _ if path.is_empty() => LinkTarget::Unresolved,
                    _ => LinkTarget::Page { page, anchor: None },
                };
            }
            return None;
        };
        link.target = LinkTarget::Page { page, anchor: Some(target.anchor) };
        target.label
    }

    fn find_page(&self, path: &str) -> Option<usize> {
        if let Some(from_root) = path.strip_prefix('/') {
            let from_root = join_path("", from_root);
            let hugo_path = from_root.to_lowercase();
            return self
                .hugo_pages
                .get(hugo_path.trim_end_matches("/index.html"))
                .or(self.pages.get(&from_root))
                .copied();
        }
        self.pages.get(&join_path(&self.files[self.file].path, path)).copied()
    }

    /// Finds the anchor `name` in `page`, or else in the other pages of its file.
    fn find_anchor(&self, page: usize, name: &AnchorName) -> Option<AnchorMatch> {
        let mut names = vec![name.clone()];
        match name {
            AnchorName::Fragment(anchor) => {
                names.push(AnchorName::Fragment(anchor.trim_start_matches("user-content-").to_lowercase()));
            }
            AnchorName::Target(text) => {
                names.extend([AnchorName::Heading(text.clone()), AnchorName::Fragment(slugify_text(text))])
            }
            AnchorName::Heading(text) => names.push(AnchorName::Fragment(slugify_text(text))),
            AnchorName::Id(id) => names.push(AnchorName::Fragment(id.clone())),
        }
        for name in names {
            let in_file =
                self.file_anchors.get(&self.page_files[page]).and_then(|anchors| anchors.get(&name));
            for &page in [Some(&page), in_file, self.ids.get(&name)].into_iter().flatten() {
                if let Some(target) = self.anchors[page].get(&name) {
                    return Some(AnchorMatch { page, target: target.clone() });
                }
            }
        }
        None
    }

    fn resolve_file_link(&mut self, link: &Hyperlink, path: &str, fragment: Option<String>) -> LinkTarget {
        let kinds =
            [&IMAGE_EXTENSIONS[..], &VIDEO_EXTENSIONS, &AUDIO_EXTENSIONS, &SHADER_EXTENSIONS, &["pdf"]];
        let warning = match kinds.into_iter().find(|kind| has_extension(Path::new(path), kind)) {
            Some(kind) => match self.attach_file(path, kind) {
                Ok(index) => return LinkTarget::Attachment { index, fragment },
                Err(error) => Diagnostic::warning(format!("broken link: {}", error.message)),
            },
            None => {
                let help = if !is_lesson(Path::new(path)) {
                    "a site includes only its pages, and the images, audio, video, PDFs and shaders that they link to"
                } else if self.files.len() > 1 {
                    "check the path, which is relative to this page, and that the file is listed in the book and is not a draft"
                } else {
                    "to publish several files together, open their directory as a book"
                };
                Diagnostic::warning(format!("broken link: `{path}` is not part of the site")).help(help)
            }
        };
        self.diagnostics.push((link.line, warning));
        // The target may exist where the site is deployed, and Org's exporter would convert it to HTML.
        let url = &link.reference.url;
        let Some(stem) = url.strip_suffix(".org") else { return LinkTarget::Url(url.clone()) };
        match &link.reference.name {
            Some(AnchorName::Fragment(anchor)) => LinkTarget::Url(format!("{stem}.html#{anchor}")),
            _ => LinkTarget::Url(format!("{stem}.html")),
        }
    }

    /// Resolves an embedded file, which must have one of `extensions`. `noun` names its kind in diagnostics.
    fn resolve_embedded_file(
        &mut self,
        link: &Hyperlink,
        is_html: bool,
        noun: &str,
        extensions: &[&str],
    ) -> LinkTarget {
        let url = &link.reference.url;
        if is_web_url(url) {
            let warning =
                Diagnostic::warning(format!("{noun} `{url}` is external, so it is displayed as a link"));
            self.diagnostics.push((
                link.line,
                warning.help(format!(
                    "a site makes no network requests; save the {noun} in the lesson's directory"
                )),
            ));
            return LinkTarget::Url(url.clone());
        } else if parse_scheme(url).is_some() {
            self.report_warning(
                link,
                format!("this {noun} is not a local file, so only its description is displayed"),
            );
            return LinkTarget::Unresolved;
        }
        let LocalUrl { path, fragment } = LocalUrl::new(url);
        match self.attach_file(&path, extensions) {
            Ok(index) => return LinkTarget::Attachment { index, fragment },
            // An absolute path may refer to a larger site, so a missing file is only a warning.
            Err(error) if path.starts_with('/') || is_html => self.report_warning(link, error.message),
            Err(error) => self.diagnostics.push((link.line, error)),
        }
        LinkTarget::Unresolved
    }

    /// Adds the file at `path`, which must have one of `extensions`, as an attachment. Returns its index.
    fn attach_file(&mut self, path: &str, extensions: &[&str]) -> Result<usize> {
        let from = &self.files[self.file].source.file;
        let found = self.assets.find_file(from, path.trim_start_matches('/'));
        let asset = found.or_else(|error| self.find_site_asset(path).ok_or(error))?;
        // A symbolic link can alias any file, so the extensions of both the link and its target are checked.
        if !has_extension(Path::new(path), extensions) || !has_extension(&asset.path, extensions) {
            return Err(Diagnostic::error(format!(
                "`{path}` has an unsupported extension; expected one of: {}",
                extensions.join(", ")
            )));
        }
        limits::FIGURE_BYTES.check_amount(asset.byte_count, path)?;
        let index = *self.attachment_indices.entry(asset.path.clone()).or_insert(self.attachments.len());
        if index == self.attachments.len() {
            self.attachments.push(asset);
        }
        Ok(index)
    }

    /// Searches each ancestor directory of the page for `static/PATH` (Hugo), or for `PATH` itself if it is
    /// absolute.
    fn find_site_asset(&mut self, path: &str) -> Option<Asset> {
        let from = &self.files[self.file].source.file;
        let relative = path.trim_start_matches('/');
        if let Some(base) = &self.hugo_base
            && let Ok(asset) = self.assets.find_file(from, &format!("{base}/static/{relative}"))
        {
            return Some(asset);
        }
        for level in 0..MAX_SITE_ROOT_DEPTH {
            let root = "../".repeat(level);
            let names = self.assets.list_directory(from, &root).ok()?;
            let mut candidates = Vec::new();
            candidates.extend(
                names.iter().any(|name| name == "static/").then(|| format!("{root}static/{relative}")),
            );
            candidates.extend(path.starts_with('/').then(|| format!("{root}{relative}")));
            if let Some(asset) = candidates.iter().find_map(|path| self.assets.find_file(from, path).ok()) {
                return Some(asset);
            }
        }
        None
    }
}

fn get_name_text(name: &AnchorName) -> &str {
    match name {
        AnchorName::Fragment(text)
        | AnchorName::Heading(text)
        | AnchorName::Target(text)
        | AnchorName::Id(text) => text,
    }
}

#[test]
fn web_url_rejects_file_paths() {
    assert_eq!(to_web_url("HTTPS://example.com/a").unwrap(), "HTTPS://example.com/a");
    assert_eq!(to_web_url("//example.com/a").unwrap(), "https://example.com/a");
    for url in ["run.bat", "/bin/sh", "file:///bin/sh", "C:/run.bat", "ht tp:run.bat"] {
        assert_eq!(to_web_url(url), None);
    }
}
