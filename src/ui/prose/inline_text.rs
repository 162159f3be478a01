//! Converts inline nodes to one formatted text layout job.

use std::ops::Range;

use egui::text::LayoutJob;
use egui::{Align, Stroke, TextFormat};

use crate::lesson::node::{ColorScheme, Formula, InlineStyle, LinkTarget, Node, Tag};
use crate::lesson::{links, math};
use crate::listing::highlight::Role;
use crate::ui::theme;

#[derive(Default)]
pub struct InlineText {
    pub job: LayoutJob,
    character_count: usize,
    /// The links that the window can open.
    pub links: Vec<TextLink>,
}

pub struct TextLink {
    pub characters: Range<usize>,
    pub target: LinkTarget,
}

impl InlineText {
    fn append_text(&mut self, text: &str, format: TextFormat) {
        self.character_count += text.chars().count();
        self.job.append(text, 0.0, format);
    }

    pub fn add_node(&mut self, node: &Node, format: TextFormat) {
        match node {
            Node::Text(text) => {
                let starts_line = self.job.text.is_empty() || self.job.text.ends_with('\n');
                self.append_text(
                    &if starts_line { text.trim_ascii_start() } else { text }.replace('\n', " "),
                    format,
                );
            }
            Node::LineBreak => self.append_text("\n", format),
            Node::Code(code) | Node::Listing { text: code, .. } => {
                self.append_text(code, apply_style(format, InlineStyle::Monospace))
            }
            Node::Checkbox { is_done } => self.append_text(if *is_done { "✓" } else { "○" }, format),
            Node::FootnoteReference { number, .. } => {
                // The space prevents adjacent footnote marks 1 and 2 from reading as 12.
                self.append_text(
                    &format!("\u{a0}{number}"),
                    apply_script_level(TextFormat { color: theme::ACCENT, ..format }, 1),
                );
            }
            Node::Math(formula) => self.add_formula(formula, format),
            Node::Image(image) if image.color_scheme == Some(ColorScheme::Light) => {}
            Node::Image(image) => self.append_text(&image.description, format),
            Node::Element(tag, children) => self.add_element(tag, children, format),
            Node::Anchor(_) | Node::Rule | Node::Shader(_) | Node::Comparison(_) => {}
        }
    }

    fn add_formula(&mut self, formula: &Formula, format: TextFormat) {
        let Some(runs) = formula.mathml.as_deref().and_then(math::flatten_mathml) else {
            return self.append_text(&formula.tex, apply_style(format, InlineStyle::Monospace));
        };
        for run in runs {
            self.append_text(
                &run.text,
                TextFormat {
                    italics: run.is_variable,
                    ..apply_script_level(format.clone(), run.script_level)
                },
            );
        }
    }

    fn add_element(&mut self, tag: &Tag, children: &[Node], mut format: TextFormat) {
        let mut target = None;
        if let Tag::Inline(style) = tag {
            format = apply_style(format, *style);
        } else if let Tag::Link(link) = tag {
            let can_follow = match &link.target {
                LinkTarget::Url(url) => links::is_web_url(url),
                LinkTarget::Page { .. } => true,
                LinkTarget::Attachment { .. } | LinkTarget::Unresolved => false,
            };
            target = can_follow.then(|| link.target.clone());
            format.color = if can_follow { theme::ACCENT } else { format.color };
        }
        let start = self.character_count;
        for child in children {
            self.add_node(child, format.clone());
        }
        self.links.extend(target.map(|target| TextLink { characters: start..self.character_count, target }));
    }
}

fn apply_style(mut format: TextFormat, style: InlineStyle) -> TextFormat {
    let size = format.font_id.size;
    match style {
        InlineStyle::Emphasis | InlineStyle::Quoted => format.italics = true,
        InlineStyle::Strong => format.font_id = theme::get_bold_font(size),
        InlineStyle::Strikethrough => format.strikethrough = Stroke::new(1.0, format.color),
        InlineStyle::Underlined => format.underline = Stroke::new(1.0, format.color),
        InlineStyle::Subscript => return apply_script_level(format, -1),
        InlineStyle::Superscript | InlineStyle::RubyText => return apply_script_level(format, 1),
        InlineStyle::Monospace | InlineStyle::Key => {
            format.font_id = theme::get_mono_font(size * 0.9);
            format.color = theme::get_syntax_color(Role::Builtin);
        }
        InlineStyle::Highlighted => format.background = theme::blend_with_panel_color(theme::ACCENT, 0.25),
        InlineStyle::Small | InlineStyle::Label => {
            format.font_id = theme::get_text_font(12.0);
            format.color = theme::MUTED;
        }
        InlineStyle::Ruby => {}
    }
    format
}

fn apply_script_level(mut format: TextFormat, level: i32) -> TextFormat {
    if level != 0 {
        (format.font_id.size, format.line_height) = (format.font_id.size * 0.72, None);
        format.valign = if level > 0 { Align::TOP } else { Align::BOTTOM };
    }
    format
}
