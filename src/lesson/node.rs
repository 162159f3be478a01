//! The document tree that Markdown, Org and the safe HTML subset are parsed into.

use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Text(String),
    Code(String),
    Math(Formula),
    Image(Box<ProseImage>),
    LineBreak,
    Rule,
    Checkbox {
        is_done: bool,
    },
    /// A link target.
    Anchor(String),
    /// `occurrence` is the number of earlier references to the same footnote.
    FootnoteReference {
        number: usize,
        occurrence: usize,
    },
    /// Preformatted text that is not a shader. The language is in lower case, and may be empty.
    Listing {
        language: String,
        text: String,
    },
    /// An index into the document's blocks.
    Shader(usize),
    /// An index into the document's comparisons.
    Comparison(usize),
    /// An element with its children, which are reference-counted so that cloning a page is cheap.
    Element(Tag, Arc<Vec<Node>>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Tag {
    Paragraph,
    Heading {
        level: usize,
        anchor: String,
    },
    Quote,
    Callout(CalloutKind),
    Details {
        is_open: bool,
    },
    CalloutTitle,
    /// The visible heading of a collapsed `Details` element.
    Summary,
    Figure,
    /// The caption of the enclosing figure, or else of the next element.
    Caption,
    Division(TextAttributes),
    List {
        first_number: Option<u64>,
    },
    /// A list item. `number` is set if it overrides the sequence.
    Item {
        number: Option<u64>,
        line: usize,
    },
    /// A list of child pages, populated after all pages are parsed.
    Subpages,
    Definitions,
    Term,
    Definition,
    Table,
    TableCaption,
    Row,
    Cell(TableCell),
    Footnotes,
    Footnote {
        number: usize,
        reference_count: usize,
    },
    Inline(InlineStyle),
    Span(TextAttributes),
    /// An abbreviation, with its expansion.
    Abbreviation(String),
    Link(Box<Hyperlink>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InlineStyle {
    Emphasis,
    Strong,
    Strikethrough,
    Underlined,
    Subscript,
    Superscript,
    Monospace,
    Key,
    Highlighted,
    Small,
    Quoted,
    Ruby,
    RubyText,
    /// An Org heading's TODO state or tag, which is excluded from its title.
    Label,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CalloutKind {
    Aside,
    Note,
    Tip,
    Important,
    Warning,
    Caution,
}

impl CalloutKind {
    /// Parses a callout type `name` of GitHub, Obsidian, MkDocs or a Hugo theme.
    pub fn from_name(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "note" | "info" | "abstract" | "todo" | "question" | "faq" => Some(Self::Note),
            "tip" | "hint" | "success" | "check" => Some(Self::Tip),
            "important" => Some(Self::Important),
            "warning" | "attention" => Some(Self::Warning),
            "caution" | "danger" | "error" | "failure" | "bug" => Some(Self::Caution),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alignment {
    Left,
    Center,
    Right,
}

/// The alignment, language and direction of a text range. A `None` value is inherited.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TextAttributes {
    pub alignment: Option<Alignment>,
    pub language: Option<String>,
    pub is_right_to_left: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TableCell {
    pub is_header: bool,
    pub alignment: Option<Alignment>,
    pub column_span: u16,
    pub row_span: u16,
}

impl TableCell {
    pub fn new(is_header: bool, alignment: Option<Alignment>) -> Self {
        Self { is_header, alignment, column_span: 1, row_span: 1 }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Formula {
    pub tex: String,
    /// `None` if the TeX could not be converted.
    pub mathml: Option<String>,
    pub is_display: bool,
    pub line: usize,
    /// The formula's Org `#+name:`, used as its label unless `tex` has a `\label`.
    pub name: Option<String>,
}

/// An image, or an audio or video player.
#[derive(Clone, Debug, PartialEq)]
pub struct ProseImage {
    pub link: Hyperlink,
    pub description: String,
    /// The size as an HTML attribute value: pixels or a percentage.
    pub width: Option<String>,
    pub height: Option<String>,
    /// Whether the image comes from an `<img>` tag, whose URL may target another site, so that a missing file does
    /// not fail the build.
    pub is_html: bool,
    /// The only color scheme in which the image is displayed; `None` for both schemes.
    pub color_scheme: Option<ColorScheme>,
    /// The audio or video playback settings; `None` for a still or animated image.
    pub playback: Option<MediaPlayback>,
}

impl ProseImage {
    pub fn new(link: Hyperlink, description: String) -> Self {
        Self {
            link,
            description,
            width: None,
            height: None,
            is_html: false,
            color_scheme: None,
            playback: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColorScheme {
    Light,
    Dark,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct MediaPlayback {
    pub is_audio: bool,
    /// The names of the HTML boolean attributes that are set, such as `loop`.
    pub flags: Vec<&'static str>,
    pub poster: Option<Hyperlink>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Hyperlink {
    pub reference: LinkReference,
    /// The link's target, resolved after all pages are parsed.
    pub target: LinkTarget,
    pub title: String,
    pub line: usize,
}

impl Hyperlink {
    pub fn new(url: &str, line: usize) -> Self {
        let reference = LinkReference { url: url.into(), name: None };
        Self { reference, target: LinkTarget::Unresolved, title: String::new(), line }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct LinkReference {
    /// The link's URL; empty for a link within the same file.
    pub url: String,
    /// The anchor that an Org link references in the file at `url`.
    pub name: Option<AnchorName>,
}

/// A reference to an anchor in a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AnchorName {
    /// The fragment of a URL, without `#`.
    Fragment(String),
    /// An Org heading's title.
    Heading(String),
    /// An Org `<<target>>` or `#+name:`. If it is undefined, resolution falls back to headings.
    Target(String),
    /// An Org heading's `:ID:`, which is global across files.
    Id(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum LinkTarget {
    /// An unsafe or unresolvable target.
    Unresolved,
    /// A URL outside the lesson.
    Url(String),
    /// An index into the document's pages.
    Page { page: usize, anchor: Option<String> },
    /// An index into the lesson's attachments.
    Attachment { index: usize, fragment: Option<String> },
}

impl Tag {
    pub fn from_link(link: Hyperlink) -> Self {
        Self::Link(Box::new(link))
    }

    pub fn is_inline(&self) -> bool {
        matches!(self, Self::Inline(_) | Self::Span(_) | Self::Abbreviation(_) | Self::Link(_))
    }
}

impl Node {
    pub fn new_element(tag: Tag, children: Vec<Self>) -> Self {
        Self::Element(tag, Arc::new(children))
    }

    /// Returns whether this node or a descendant satisfies `predicate`.
    pub fn has_match(&self, predicate: &impl Fn(&Self) -> bool) -> bool {
        predicate(self)
            || matches!(self, Self::Element(_, children) if children.iter().any(|child| child.has_match(predicate)))
    }

    /// Returns whether the node is inline content.
    pub fn is_inline(&self) -> bool {
        match self {
            Self::Text(_) | Self::Code(_) | Self::Image(_) | Self::LineBreak => true,
            Self::Checkbox { .. } | Self::Anchor(_) | Self::FootnoteReference { .. } => true,
            Self::Math(formula) => !formula.is_display,
            Self::Element(tag, _) => tag.is_inline(),
            Self::Rule | Self::Listing { .. } | Self::Shader(_) | Self::Comparison(_) => false,
        }
    }
}

/// Returns the text of `nodes` without markup. Each block ends with a newline.
pub fn to_plain_text(nodes: &[Node]) -> String {
    let mut text = String::new();
    add_plain_text(nodes, &mut text);
    text
}

fn add_plain_text(nodes: &[Node], text: &mut String) {
    for node in nodes {
        match node {
            Node::Text(literal) | Node::Code(literal) | Node::Listing { text: literal, .. } => {
                text.push_str(literal)
            }
            Node::Math(formula) => text.push_str(&formula.tex),
            Node::Element(Tag::Inline(InlineStyle::Label), _) => {}
            Node::Element(_, children) => add_plain_text(children, text),
            Node::LineBreak => text.push('\n'),
            Node::Image(_) | Node::Rule | Node::Checkbox { .. } | Node::Anchor(_) => {}
            Node::FootnoteReference { .. } | Node::Shader(_) | Node::Comparison(_) => {}
        }
        if !node.is_inline() {
            text.push('\n');
        }
    }
}

/// Trims `text` and replaces each run of ASCII whitespace with one space.
pub fn collapse_whitespace(text: &str) -> String {
    text.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}

/// Calls `visit` on every node in pre-order.
pub fn visit_nodes<'a>(nodes: &'a [Node], visit: &mut impl FnMut(&'a Node)) {
    for node in nodes {
        visit(node);
        if let Node::Element(_, children) = node {
            visit_nodes(children, visit);
        }
    }
}

/// Calls `update` on each node that satisfies `predicate`, in pre-order. Subtrees without a match are not cloned.
pub fn update_matching_nodes(
    nodes: &mut [Node],
    predicate: &impl Fn(&Node) -> bool,
    update: &mut impl FnMut(&mut Node),
) {
    for node in nodes {
        if predicate(node) {
            update(node);
        }
        if let Node::Element(_, children) = node
            && children.iter().any(|child| child.has_match(predicate))
        {
            update_matching_nodes(Arc::make_mut(children).as_mut_slice(), predicate, update);
        }
    }
}
