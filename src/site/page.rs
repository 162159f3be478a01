//! Renders a complete page, and builds the shared script and style sheets.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use askama::Template;
use base64::Engine;

use super::figure;
use super::pages::SitePages;
use super::preview::{Preview, PreviewPanel};
use super::prose::{ProseWriter, starts_right_to_left};
use super::script::OptionalModules;
use super::sidebar::BookNavigation;
use super::{Contents, minify, script};
use crate::lesson::document::Page;
use crate::lesson::node::{Node, Tag, collapse_whitespace, to_plain_text};

/// The file name of the math style sheet, which only pages with formulas link to.
pub const MATH_STYLES: &str = "glyphtoy-math.css";

/// The languages that are written from right to left.
const RIGHT_TO_LEFT: [&str; 10] = ["ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"];

/// Builds the script and the style sheet of a single-page lesson.
pub fn build_single_page_files(optional: OptionalModules) -> Contents {
    build_script_and_styles(optional, &["book/theme.js", "book/print.js"], "")
}

/// Returns the script and the style sheet of a book. A preview uses them too, because its lesson may become a book
/// on any save.
pub fn get_book_files() -> Contents {
    static FILES: LazyLock<Contents> = LazyLock::new(|| {
        let modules =
            &["book/theme.js", "book/print.js", "book/sidebar.js", "book/search.js", "book/preview.js"];
        build_script_and_styles(OptionalModules::ALL, modules, include_str!("../../web/book/book.css"))
    });
    FILES.clone()
}

/// Returns `glyphtoy.js` and `glyphtoy.css`: the code and styles common to all figures, followed by the entry
/// `modules` and `styles`.
pub fn build_script_and_styles(optional: OptionalModules, modules: &[&str], styles: &str) -> Contents {
    let styles =
        [include_str!("../../web/prose.css"), figure::STYLES, styles, include_str!("../../web/print.css")]
            .concat();
    let files = [
        ("glyphtoy.js", script::build_bundle(optional, modules)),
        ("glyphtoy.css", minify::minify_styles(&styles)),
    ];
    files.map(|(path, text)| (path.into(), text.into_bytes().into())).into()
}

/// Returns the math style sheet. The font is inlined, because under `file://` Firefox loads no fonts from a parent
/// directory.
pub fn get_math_styles() -> Arc<[u8]> {
    static STYLES: LazyLock<Arc<[u8]>> = LazyLock::new(|| {
        let font =
            base64::engine::general_purpose::STANDARD.encode(include_bytes!("../../assets/math/math.woff2"));
        let license = include_str!("../../assets/math/OFL.txt");
        let face = format!(
            "@font-face {{ font-family: \"Glyphtoy Math\"; src: url(data:font/woff2;base64,{font}); }}"
        );
        format!("/*\n{license}*/\n{face}\n{}", include_str!("../../web/book/math.css")).into_bytes().into()
    });
    Arc::clone(&STYLES)
}

pub struct RenderedPage {
    pub html: String,
    pub has_math: bool,
    /// The indices of the attachments that the page references.
    pub attachments: BTreeSet<usize>,
}

#[derive(Template, Default)]
#[template(path = "page.html")]
struct PageTemplate<'a> {
    title: &'a str,
    language: &'a str,
    is_right_to_left: bool,
    /// Relative URL from the page to the site root.
    root: &'a str,
    has_math: bool,
    heading: &'a str,
    heading_anchor: &'a str,
    sections: Vec<SectionLink<'a>>,
    body: &'a str,
    book: Option<BookNavigation<'a>>,
    preview: Option<PreviewPanel<'a>>,
}

struct SectionLink<'a> {
    is_subsection: bool,
    anchor: &'a str,
    text: String,
}

/// Renders the page at `index` for the output path `address`.
pub fn render_page(pages: &SitePages, index: usize, address: &str) -> RenderedPage {
    let root = "../".repeat(address.matches('/').count());
    render_nodes(pages, index, &pages.lesson.document.pages[index].nodes, &root)
}

/// Renders a page that contains only `step`, at the site root.
pub fn render_step(pages: &SitePages, step: usize) -> RenderedPage {
    render_nodes(pages, pages.lesson.document.blocks[step].page, &[Node::Shader(step)], "")
}

fn render_nodes(pages: &SitePages, index: usize, nodes: &[Node], root: &str) -> RenderedPage {
    let page = &pages.lesson.document.pages[index];
    let mut writer = ProseWriter::new(pages, index, root);
    writer.write_nodes(&page.heading);
    let heading = std::mem::take(&mut writer.html);
    writer.write_body(nodes);
    let book = pages.sidebar.as_ref().map(|sidebar| sidebar.build_navigation(&pages.lesson, index, root));
    let is_inner_page = book.is_some() && page.title != pages.lesson.title;
    let template = PageTemplate {
        title: &if is_inner_page {
            format!("{} · {}", page.title, pages.lesson.title)
        } else {
            page.title.clone()
        },
        language: page.language.as_deref().unwrap_or("en"),
        is_right_to_left: is_right_to_left(page),
        root,
        has_math: writer.has_math,
        heading: &heading,
        heading_anchor: &page.heading_anchor,
        sections: collect_sections(nodes),
        body: &writer.html,
        book,
        preview: pages.preview.as_ref().map(|preview| preview.build_panel(Some(index), root)),
    };
    RenderedPage { html: template.to_string(), has_math: writer.has_math, attachments: writer.attachments }
}

fn is_right_to_left(page: &Page) -> bool {
    let by_language = |language: &String| {
        let primary = language.split(['-', '_']).next().unwrap_or_default();
        RIGHT_TO_LEFT.contains(&primary.to_lowercase().as_str())
    };
    let explicit = page.is_right_to_left.or(page.language.as_ref().map(by_language));
    explicit.unwrap_or_else(|| starts_right_to_left(&page.heading))
}

/// Collects the headings of the top two levels, for the page's table of contents.
fn collect_sections(nodes: &[Node]) -> Vec<SectionLink<'_>> {
    let mut headings = Vec::new();
    for node in nodes {
        if let Node::Element(Tag::Heading { level, anchor }, text) = node {
            headings.push((*level, anchor, text));
        }
    }
    let min_level = headings.iter().map(|&(level, ..)| level).min().unwrap_or(0);
    let mut links = Vec::new();
    for (level, anchor, text) in headings.into_iter().filter(|&(level, ..)| level <= min_level + 1) {
        links.push(SectionLink {
            is_subsection: level > min_level,
            anchor,
            text: collapse_whitespace(&to_plain_text(text)),
        });
    }
    links
}

/// Renders the page that `serve` returns for a missing page. Its URLs are absolute, so it works at any path.
pub fn render_placeholder(title: &str, preview: &Preview) -> String {
    let heading = super::code::escape_html(title).to_string();
    let preview = Some(preview.build_panel(None, "/"));
    PageTemplate { title, heading: &heading, language: "en", root: "/", preview, ..PageTemplate::default() }
        .to_string()
}
