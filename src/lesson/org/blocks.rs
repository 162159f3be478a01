//! Exports Org's `#+begin_` blocks: shaders, diffs, listings and callouts.

use std::sync::LazyLock;

use regex::Regex;

use super::OrgExporter;
use super::outline::{INHERITED_ARGUMENTS, find_inherited_argument};
use super::settings::split_first_word;
use super::syntax::{ElementBody, OrgBlock, OrgElement, parse_argument, unescape_block};
use crate::base::diagnostic::Diagnostic;
use crate::lesson::block::{Block, DiffBase, PlotRanges, SHADER_LANGUAGES, detect_unmarked_shader};
use crate::lesson::document::Comparison;
use crate::lesson::html;
use crate::lesson::node::{Alignment, CalloutKind, Hyperlink, Node, Tag, TextAttributes};

/// Block types that contain a command or its output instead of prose.
const COMMAND_BLOCKS: [&str; 9] =
    ["run", "stdin", "stdout", "stderr", "console", "terminal", "shell", "output", "code"];

/// Languages that generate an image, which Org exports instead of their code.
const DRAWING_LANGUAGES: [&str; 6] = ["ditaa", "dot", "plantuml", "gnuplot", "asymptote", "mscgen"];

/// Returns the block's language in lower case, or `None` if it is not a source block.
fn get_language(block: &OrgBlock) -> Option<String> {
    match block.kind.as_str() {
        "shader" => Some("glsl".into()),
        "plot" => Some("plot".into()),
        "src" => Some(split_first_word(block.parameters).0.to_lowercase()),
        _ => None,
    }
}

fn is_shader(language: &str) -> bool {
    language == "plot" || SHADER_LANGUAGES.contains(&language)
}

impl<'a> OrgExporter<'a> {
    /// Returns the header argument `name` of the block, or else the value inherited from its headings and file.
    fn get_block_argument(&self, element: &OrgElement, block: &OrgBlock, name: &str) -> Option<String> {
        let keywords = ["header", "headers", "attr_diff"].map(|key| element.join_values(key));
        let explicit = keywords
            .iter()
            .find_map(|line| parse_argument(line, name))
            .or_else(|| parse_argument(block.parameters, name));
        if explicit.is_some() || !INHERITED_ARGUMENTS.contains(&name) {
            return explicit;
        }
        find_inherited_argument(self.entries, self.entry, &get_language(block)?, name)
    }

    fn hides_code(&self, element: &OrgElement, block: &OrgBlock) -> bool {
        matches!(self.get_block_argument(element, block, "exports").as_deref(), Some("none" | "results"))
    }

    /// Returns whether `element` is code whose `#+RESULTS:` are not exported.
    pub(super) fn hides_results(&self, element: &OrgElement) -> bool {
        if let ElementBody::Keyword(call) = element.body {
            let exports = parse_argument(&call.value.replace(['[', ']'], " "), "exports");
            return call.has_key("call") && matches!(exports.as_deref(), Some("none" | "code"));
        }
        let ElementBody::Block(block) = &element.body else { return false };
        let Some(language) = get_language(block) else { return false };
        match self.get_block_argument(element, block, "exports").as_deref() {
            Some(exports) => !["results", "both"].contains(&exports),
            None => !DRAWING_LANGUAGES.contains(&language.as_str()),
        }
    }

    pub(super) fn export_block(&mut self, element: &'a OrgElement<'a>, block: &'a OrgBlock<'a>) {
        if let Some(language) = get_language(block) {
            return self.export_source_block(element, block, &language);
        }
        if self.hides_code(element, block) {
            return;
        }
        match block.kind.as_str() {
            "comment" => {}
            "export" if split_first_word(block.parameters).0.eq_ignore_ascii_case("html") => {
                self.builder.line += 1;
                html::parse_fragment(&unescape_block(block.lines), &mut self.builder);
                self.builder.end_implicit_paragraph();
            }
            "export" => {}
            "example" => self.export_named_listing(element, block, ""),
            "diff" => self.export_diff(element, block),
            "math" | "katex" => {
                self.builder.push_math(unescape_block(block.lines).trim().trim_matches('$'), true)
            }
            // Hugo themes replace these blocks with lists. Every page already has a table of contents.
            "index" | "children" if block.lines.len() <= 1 => {
                self.builder.push(Node::new_element(Tag::Subpages, Vec::new()))
            }
            "toc" if block.lines.len() <= 1 => {}
            "verse" => self.export_verse(element, block),
            "" => self.export_elements(&block.elements),
            "quote" => self.export_wrapped_block(element, block, Tag::Quote),
            "center" => {
                let centered =
                    TextAttributes { alignment: Some(Alignment::Center), ..TextAttributes::default() };
                self.export_wrapped_block(element, block, Tag::Division(centered));
            }
            _ => self.export_special_block(element, block),
        }
    }

    fn export_wrapped_block(&mut self, element: &OrgElement, block: &'a OrgBlock<'a>, tag: Tag) {
        self.export_name_and_caption(element);
        self.builder.open_tag(tag);
        self.export_elements(&block.elements);
        self.builder.close_tag();
    }

    fn export_source_block(&mut self, element: &OrgElement, block: &OrgBlock, language: &str) {
        let is_hidden = self.hides_code(element, block);
        if is_shader(language) {
            if self.get_block_argument(element, block, "exports").as_deref() == Some("results") {
                let warning = Diagnostic::warning(
                    "`:exports results` excludes this code from export, so it cannot run in a page",
                );
                self.builder.report_diagnostic(
                    warning.help("to publish it and display only its image, write `:code hidden`"),
                );
            }
            if !is_hidden {
                self.export_caption(element, Tag::Caption, "");
            }
            self.export_shader(element, block, is_hidden);
        } else if !is_hidden {
            if self.get_block_argument(element, block, "run").is_none()
                && let Some(warning) = detect_unmarked_shader(language, &block.lines.concat())
            {
                self.builder
                    .report_diagnostic(warning.help(
                        "write `#+begin_src glsl` to run it, or add `:run false` for a static listing",
                    ));
            }
            self.export_named_listing(element, block, language);
        }
    }

    /// Adds `element` as a hidden block if it is a named shader, so that other blocks can include it.
    pub(super) fn add_hidden_shader(&mut self, element: &OrgElement) {
        if let ElementBody::Block(block) = &element.body
            && get_language(block).is_some_and(|language| is_shader(&language))
            && element.get_name().is_some()
        {
            self.export_shader(element, block, true);
        }
    }

    fn export_shader(&mut self, element: &OrgElement, org_block: &OrgBlock, is_hidden: bool) {
        let mut block = Block { is_hidden, ..self.build_named_block(element, org_block) };
        block.plot = (get_language(org_block).as_deref() == Some("plot")).then(PlotRanges::default);
        // If the block has a body, `:file` is Babel's output path and is ignored.
        block.file =
            self.get_block_argument(element, org_block, "file").filter(|_| block.text.trim().is_empty());
        self.set_diff_options(&mut block, element, org_block);
        for key in ["run", "code", "solution", "show", "x", "y"] {
            if let Some(value) = self.get_block_argument(element, org_block, key) {
                self.builder.set_option(&mut block, key, &value, element.line);
            }
        }
        self.builder.add_block(block);
    }

    fn build_named_block(&mut self, element: &OrgElement, org_block: &OrgBlock) -> Block {
        let mut block = Block { text: unescape_block(org_block.lines), ..Block::new(element.line) };
        if let Some(name) = element.get_name() {
            self.builder.set_option(&mut block, "name", name.value, name.line);
        }
        block
    }

    fn set_diff_options(&mut self, block: &mut Block, element: &OrgElement, org_block: &OrgBlock) {
        let line = element.get_keyword("attr_diff").map_or(element.line, |keyword| keyword.line);
        for (key, option) in [("from", "diff"), ("diff", "diff"), ("label", "label"), ("context", "context")]
        {
            if let Some(value) = self.get_block_argument(element, org_block, key) {
                self.builder.set_option(block, option, &value, line);
            }
        }
    }

    fn export_named_listing(&mut self, element: &OrgElement, org_block: &OrgBlock, language: &str) {
        let text = self.extract_line_labels(org_block);
        self.export_listing(element, language, text);
        // A diff can reference a listing in any language.
        if element.get_name().is_some() {
            let block = self.build_named_block(element, org_block);
            self.builder.add_block(Block { is_hidden: true, is_listing: true, ..block });
        }
    }

    /// Returns a listing's text, and converts each trailing `(ref:name)` label to a link target.
    fn extract_line_labels(&mut self, block: &OrgBlock) -> String {
        static LABEL: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m)[ \t]*\(ref:([\w-][\w -]*)\)[ \t]*$").expect("the pattern is valid")
        });
        let text = unescape_block(block.lines);
        if !text.contains("(ref:") {
            return text;
        }
        for captures in LABEL.captures_iter(&text) {
            self.add_target(&format!("({})", &captures[1]), Some(&captures[1]));
        }
        let removes_labels = block.parameters.split_whitespace().any(|word| word == "-r");
        LABEL.replace_all(&text, if removes_labels { "" } else { " ($1)" }).into_owned()
    }

    fn export_diff(&mut self, element: &OrgElement, org_block: &OrgBlock) {
        let mut block = self.build_named_block(element, org_block);
        self.set_diff_options(&mut block, element, org_block);
        let base = block.diff.take().unwrap_or(DiffBase { line: element.line, ..DiffBase::default() });
        let to = self.get_block_argument(element, org_block, "to").unwrap_or_default();
        let named_sides = [&base.from, &to].iter().filter(|name| !name.is_empty()).count();
        let has_body = !block.text.trim().is_empty();
        if !has_body && named_sides < 2 {
            return self
                .builder
                .report_diagnostic(Diagnostic::error("an empty diff block requires `:from NAME :to NAME`"));
        }
        if has_body && named_sides != 1 {
            return self.export_named_listing(element, org_block, "diff");
        }
        self.export_name_and_caption(element);
        self.builder.add_comparison(Comparison { file: 0, base, to, body: block.text.clone() });
        if block.name.is_some() {
            self.builder.add_block(Block { is_hidden: true, is_listing: true, ..block });
        }
    }

    fn export_verse(&mut self, element: &OrgElement, block: &OrgBlock) {
        self.export_name_and_caption(element);
        self.builder.open_tag(Tag::Paragraph);
        for (text, line) in unescape_block(block.lines).lines().zip(element.line + 1..) {
            let content = text.trim_start();
            self.builder.push_text(&"\u{a0}".repeat(text.len() - content.len()));
            self.export_inline(content.trim_end_matches("\\\\"), line);
            self.builder.push(Node::LineBreak);
        }
        self.builder.close_tag();
    }

    /// Exports an Org special block. ox-hugo passes it, with its `#+attr_shortcode:`, to the theme.
    fn export_special_block(&mut self, element: &'a OrgElement<'a>, block: &'a OrgBlock<'a>) {
        let attributes = format!("{} {}", element.join_values("attr_shortcode"), block.parameters);
        let [title, file, url] = ["title", "file", "href"].map(|name| parse_argument(&attributes, name));
        let kind = block.kind.as_str();
        if self.settings.raw_blocks.contains(kind) || file.is_some() || COMMAND_BLOCKS.contains(&kind) {
            let file = file.map(Node::Code);
            for heading in title.map(Node::Text).into_iter().chain(file) {
                self.builder.push(Node::new_element(Tag::Caption, vec![heading]));
            }
            let language =
                parse_argument(&attributes, "lang").unwrap_or(if kind == "run" { "sh" } else { "" }.into());
            return self.export_named_listing(element, block, &language);
        }
        self.export_name_and_caption(element);
        if let Some(url) = url {
            self.builder.open_tag(Tag::from_link(Hyperlink::new(&url, element.line)));
            self.export_inline(title.as_deref().unwrap_or_default(), element.line);
            self.export_unwrapped(&block.elements);
            self.builder.close_tag();
            return self.builder.end_implicit_paragraph();
        }
        let style = parse_argument(&attributes, "style").or(parse_argument(&attributes, "type"));
        let style = style.unwrap_or_else(|| split_first_word(attributes.trim()).0.into());
        let known = [style.as_str(), kind].into_iter().find(|name| CalloutKind::from_name(name).is_some());
        if kind == "summary" {
            self.builder.open_tag(Tag::Summary);
            self.export_unwrapped(&block.elements);
            return self.builder.close_tag();
        } else if kind == "details" {
            self.builder.open_tag(Tag::Details {
                is_open: parse_argument(&element.join_values("attr_html"), "open").is_some(),
            });
        } else {
            self.builder.open_callout(known.unwrap_or_default(), &title.unwrap_or_default());
        }
        self.export_elements(&block.elements);
        self.builder.close_tag();
    }

    /// Exports `elements` in an inline context, where a single paragraph gets no paragraph element.
    fn export_unwrapped(&mut self, elements: &'a [OrgElement<'a>]) {
        if let [OrgElement { body: ElementBody::Paragraph(text), line, .. }] = elements {
            self.export_inline(text, *line);
        } else {
            self.export_elements(elements);
        }
    }
}
