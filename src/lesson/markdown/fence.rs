//! Parses fenced code blocks and their info strings.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::diagnostic::Diagnostic;
use crate::lesson::block::{Block, PlotRanges, SHADER_LANGUAGES, detect_unmarked_shader};
use crate::lesson::builder::DocumentBuilder;
use crate::lesson::node::{Node, Tag};

#[derive(Default)]
struct FenceInfo {
    /// The language name, in lower case.
    language: String,
    /// The options as key-value pairs.
    options: Vec<(String, String)>,
    has_unclosed_quote: bool,
}

impl FenceInfo {
    /// Reads `glsl name=a`, and other tools' `glsl,editable`, `glsl:a.frag`, `glsl {2}` and `{.glsl #a}`.
    fn new(info: &str) -> Self {
        static LANGUAGE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^\{?\s*\.?([\w+#-]*)(?::([^\s{}]+))?((?:,[^\s{}]*)*)").expect("the pattern is valid")
        });
        let info = info.replace(['“', '”'], "\"");
        let Some(captures) = LANGUAGE.captures(&info) else { return Self::default() };
        let mut fence = Self { language: captures[1].to_lowercase(), ..Self::default() };
        if let Some(title) = captures.get(2) {
            fence.options.push(("title".into(), title.as_str().into()));
        }
        let mut rest = info[captures[0].len()..].trim();
        if info.starts_with('{') || rest.starts_with('{') {
            rest = rest.trim_start_matches('{').trim_end_matches('}');
        }
        // `shlex` treats a word that starts with `#` as a comment.
        let words = shlex::split(&format!(" {rest}").replace(" #", " name="));
        fence.has_unclosed_quote = words.is_none();
        for word in captures[3].split(',').chain(words.iter().flatten().map(String::as_str)) {
            if let Some((key, value)) = word.split_once('=') {
                fence.options.push((key.to_lowercase(), value.into()));
            } else if ["ignore", "no_run", "compile_fail"].contains(&word) {
                fence.options.push(("run".into(), "false".into()));
            }
        }
        fence
    }

    fn get_option(&self, key: &str) -> Option<&str> {
        self.options.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }
}

/// Adds the code block that opens on the builder's line.
pub fn add_code_block(info: &str, text: &str, builder: &mut DocumentBuilder) {
    let fence = FenceInfo::new(info);
    if let Some(title) = fence.get_option("title") {
        builder.push(Node::new_element(Tag::Caption, vec![Node::Code(title.into())]));
    }
    let is_plot = fence.language == "plot";
    if fence.language == "math" {
        builder.push_math(text, true);
    } else if is_plot || SHADER_LANGUAGES.contains(&fence.language.as_str()) {
        let line = builder.line;
        let mut block =
            Block { text: text.into(), plot: is_plot.then(PlotRanges::default), ..Block::new(line) };
        if fence.has_unclosed_quote {
            builder.report_diagnostic(Diagnostic::error(format!(
                "unclosed quote in the options of ```{}",
                fence.language
            )));
        }
        for (key, value) in fence.options.iter().filter(|(key, _)| key != "title") {
            builder.set_option(&mut block, key, value, line);
        }
        builder.add_block(block);
    } else {
        if fence.get_option("run").is_none()
            && let Some(warning) = detect_unmarked_shader(&fence.language, text)
        {
            builder.report_diagnostic(
                warning
                    .help("open the block with ```glsl to run it, or add `run=false` for a static listing"),
            );
        }
        builder.push(Node::Listing { language: fence.language, text: text.into() });
    }
}
