//! Highlights the comments, strings, numbers and keywords of non-GLSL languages in lessons.

use super::highlight::{Role, Runs, RunsBuilder, highlight_glsl};

struct Grammar {
    names: &'static str,
    line_comment: &'static str,
    /// The opening and closing delimiters of a block comment.
    block_comment: Option<[&'static str; 2]>,
    /// String delimiters, longest first.
    quotes: &'static [&'static str],
    keywords: &'static str,
    types: &'static str,
}

const C_LIKE: Grammar = Grammar {
    names: "c h cpp c++ cc hpp cuda hlsl metal msl opencl cs csharp c# java kotlin swift processing",
    line_comment: "//",
    block_comment: Some(["/*", "*/"]),
    quotes: &["\"", "'"],
    keywords: "auto break case catch class const constexpr continue default define delete do else endif enum extern \
               false final for fun func if ifdef ifndef import in include inline inout let namespace new null nullptr \
               out override private protected public return sizeof static struct switch template this throw true try \
               typedef typename uniform union using val var virtual while",
    types: "bool boolean char double float float2 float3 float4 float4x4 half half2 half3 half4 int long short \
            signed size_t string uint unsigned vec2 vec3 vec4 void",
};

const SCRIPT: Grammar = Grammar {
    names: "",
    line_comment: "#",
    block_comment: None,
    quotes: &["\"", "'"],
    keywords: "",
    types: "",
};

const GRAMMARS: [Grammar; 12] = [
    C_LIKE,
    Grammar {
        names: "js javascript mjs jsx ts typescript tsx",
        quotes: &["\"", "'", "`"],
        keywords: "as async await break case catch class const continue default delete do else export extends false \
                   finally for from function if import in instanceof interface let new null of return static super \
                   switch this throw true try type typeof undefined var while yield",
        types: "any boolean number string void",
        ..C_LIKE
    },
    Grammar {
        names: "rust rs wgsl zig",
        quotes: &["\""],
        keywords: "as async await break const continue crate dyn else enum false fn for if impl in let loop match \
                   mod move mut pub ref return self static struct trait true type unsafe use var where while",
        types: "bool char f32 f64 i8 i16 i32 i64 isize mat4x4 Option Result Self str String u8 u16 u32 u64 usize Vec \
                vec2 vec2f vec3 vec3f vec4 vec4f",
        ..C_LIKE
    },
    Grammar {
        names: "go golang",
        quotes: &["\"", "'", "`"],
        keywords: "break case chan const continue default defer else false for func go if import interface map nil \
                   package range return select struct switch true type var",
        types: "bool byte error float32 float64 int int32 int64 rune string uint",
        ..C_LIKE
    },
    Grammar { names: "json jsonc json5", keywords: "true false null", types: "", ..C_LIKE },
    Grammar { names: "css scss", line_comment: "", keywords: "important media import", types: "", ..C_LIKE },
    Grammar {
        names: "python py python3 gdscript julia r ruby rb",
        quotes: &["\"\"\"", "'''", "\"", "'"],
        keywords: "and as assert async await break class continue def del do elif else end except False false finally \
                   for from func function if import in is lambda None not or pass raise return True true try var \
                   while with yield",
        types: "bool bytes dict float int list str tuple",
        ..SCRIPT
    },
    Grammar {
        names: "sh bash zsh fish shell console make makefile cmake dockerfile powershell",
        keywords: "case do done elif else esac export fi for function if in local return then while",
        ..SCRIPT
    },
    Grammar { names: "toml yaml yml ini conf", keywords: "true false null", ..SCRIPT },
    Grammar {
        names: "lua haskell hs sql",
        line_comment: "--",
        keywords: "and case data do else elseif end false for function if import in let local nil not of or return \
                   then true where while SELECT FROM WHERE",
        ..SCRIPT
    },
    Grammar {
        names: "lisp elisp emacs-lisp scheme racket clojure fennel",
        line_comment: ";",
        quotes: &["\""],
        keywords: "cond def defconst defcustom define defmacro defn defun defvar fn if lambda let nil progn require \
                   setq unless when",
        ..SCRIPT
    },
    Grammar {
        names: "html xml svg",
        line_comment: "",
        block_comment: Some(["<!--", "-->"]),
        quotes: &["\""],
        ..SCRIPT
    },
];

/// Returns the runs of each of `text.lines()`, or `None` if `language` is unsupported.
pub fn highlight_language(language: &str, text: &str) -> Option<Vec<Runs>> {
    if ["glsl", "vert", "vertex", "comp", "geom", "gdshader"].contains(&language) {
        return Some(highlight_glsl(text));
    } else if ["diff", "patch"].contains(&language) {
        return Some(text.lines().map(|line| vec![(0..line.len(), classify_diff_line(line))]).collect());
    }
    let grammar = GRAMMARS.iter().find(|grammar| has_word(grammar.names, language))?;
    let mut runs = RunsBuilder::default();
    let mut offset = 0;
    while offset < text.len() {
        let (length, role) = grammar.scan_token(&text[..offset], &text[offset..]);
        runs.push_token(&text[offset..offset + length], role);
        offset += length;
    }
    Some(runs.finish_runs(text))
}

fn classify_diff_line(line: &str) -> Role {
    match line.bytes().next() {
        Some(b'+') => Role::Builtin,
        Some(b'-') => Role::Number,
        Some(b'@') => Role::Comment,
        _ => Role::Plain,
    }
}

fn has_word(words: &str, word: &str) -> bool {
    words.as_bytes().split(|&byte| byte == b' ').any(|listed| listed == word.as_bytes())
}

fn is_word_char(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl Grammar {
    /// Returns the byte length and role of the token at the start of `rest`.
    fn scan_token(&self, before: &str, rest: &str) -> (usize, Role) {
        if let Some([opening, closing]) = self.block_comment
            && let Some(inside) = rest.strip_prefix(opening)
        {
            return (
                inside.find(closing).map_or(rest.len(), |offset| opening.len() + offset + closing.len()),
                Role::Comment,
            );
        }
        // In a script, a `#` inside a word does not start a comment.
        let may_comment =
            self.line_comment != "#" || before.chars().next_back().is_none_or(char::is_whitespace);
        if may_comment && !self.line_comment.is_empty() && rest.starts_with(self.line_comment) {
            return (rest.find('\n').unwrap_or(rest.len()), Role::Comment);
        }
        if let Some(quote) = self.quotes.iter().find(|quote| rest.starts_with(*quote)) {
            return (measure_string(rest, quote), Role::Number);
        }
        let word = &rest[..rest.find(|character| !is_word_char(character)).unwrap_or(rest.len())];
        let is_tag = self.names.starts_with("html") && (before.ends_with('<') || before.ends_with("</"));
        let role = match word.bytes().next() {
            None => return (rest.chars().next().map_or(1, char::len_utf8), Role::Plain),
            Some(b'0'..=b'9') => Role::Number,
            _ if is_tag || has_word(self.keywords, word) => Role::Keyword,
            _ if has_word(self.types, word) => Role::Type,
            _ if rest[word.len()..].starts_with('(') => Role::Builtin,
            _ => Role::Plain,
        };
        (word.len(), role)
    }
}

/// Returns the byte length of the string literal at the start of `text`. An unterminated single-line string ends at
/// the newline, which limits the effect of an unmatched apostrophe.
fn measure_string(text: &str, quote: &str) -> usize {
    let spans_lines = quote.len() > 1 || quote == "`";
    let mut is_escaped = false;
    for (offset, character) in text.char_indices().skip(quote.len()) {
        if character == '\n' && !spans_lines {
            return offset;
        } else if !is_escaped && text[offset..].starts_with(quote) {
            return offset + quote.len();
        }
        is_escaped = character == '\\' && !is_escaped;
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn collect_highlights<'a>(language: &str, line: &'a str) -> Vec<(&'a str, Role)> {
        let runs = highlight_language(language, line).unwrap().remove(0);
        runs.into_iter()
            .filter(|(_, role)| *role != Role::Plain)
            .map(|(bytes, role)| (&line[bytes], role))
            .collect()
    }

    #[test]
    fn classifies_keywords_strings_and_comments() {
        let expected = [("let", Role::Keyword), (r#""a \" // b""#, Role::Number), ("// if", Role::Comment)];
        assert_eq!(collect_highlights("js", r#"let x = "a \" // b"; // if"#), expected);
        assert_eq!(collect_highlights("sh", "echo $# # count"), [("# count", Role::Comment)]);
        assert_eq!(highlight_language("klingon", "x"), None);
    }
}
