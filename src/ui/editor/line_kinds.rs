//! The lexer state at the start of each line, so that any line can be highlighted independently.

use crate::listing::highlight::{Role, Runs, detect_shader_lines, highlight_glsl};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    Code,
    BlockComment,
    Prose,
}

/// Returns the kind of each newline-separated line of `text`.
pub fn classify_lines(text: &str, is_document: bool) -> Vec<LineKind> {
    let in_shader = if is_document { detect_shader_lines(text) } else { Vec::new() };
    let mut kinds = Vec::new();
    let mut is_in_comment = false;
    for (index, line) in text.split('\n').enumerate() {
        if is_document && in_shader.get(index) != Some(&true) {
            kinds.push(LineKind::Prose);
            is_in_comment = false;
        } else {
            kinds.push(if is_in_comment { LineKind::BlockComment } else { LineKind::Code });
            is_in_comment = ends_in_block_comment(line, is_in_comment);
        }
    }
    kinds
}

fn ends_in_block_comment(line: &str, mut is_in_comment: bool) -> bool {
    let mut rest = line.as_bytes();
    while let [first, second, ..] = *rest {
        match [first, second] {
            [b'/', b'/'] if !is_in_comment => return false,
            [b'/', b'*'] if !is_in_comment => is_in_comment = true,
            [b'*', b'/'] if is_in_comment => is_in_comment = false,
            _ => {
                rest = &rest[1..];
                continue;
            }
        }
        rest = &rest[2..];
    }
    is_in_comment
}

pub fn highlight_line(line: &str, kind: LineKind) -> Runs {
    let comment_end = match kind {
        LineKind::Code => 0,
        LineKind::BlockComment => line.find("*/").map_or(line.len(), |end| end + 2),
        LineKind::Prose => line.len(),
    };
    let mut runs = vec![(0..comment_end, Role::Comment)];
    for (bytes, role) in highlight_glsl(&line[comment_end..]).into_iter().flatten() {
        runs.push((comment_end + bytes.start..comment_end + bytes.end, role));
    }
    runs
}

#[test]
fn per_line_highlighting_matches_whole_text() {
    let text = "a /* b\nfloat */ int c; // /* d\nvec2 /*/ e\n*/ 1.0 /**/ f\ng";
    let roles =
        |runs: &Runs| runs.iter().flat_map(|(bytes, role)| vec![*role; bytes.len()]).collect::<Vec<_>>();
    for ((line, kind), runs) in text.lines().zip(classify_lines(text, false)).zip(highlight_glsl(text)) {
        assert_eq!(roles(&highlight_line(line, kind)), roles(&runs), "{line}");
    }
}
