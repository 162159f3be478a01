//! Renames user-declared names that collide with those of browsers, Shadertoy or generated code.

use std::collections::{BTreeSet, HashMap, HashSet};

use smol_str::SmolStr;

use crate::glsl::lexer::{TokenKind, lex_text};
use crate::glsl::names;
use crate::glsl::types::TypeTable;
use crate::glsl::vocabulary::classify_word;

/// Words that GLSL ES 3.00 reserves and Glyphtoy allows.
const RESERVED: &str = "active asm atomic_uint attribute cast centroid class coherent common double enum extern \
    external filter fixed flat goto half inline input interface long namespace noinline noperspective output \
    partition patch public readonly resource restrict sample short sizeof smooth static subroutine superp template \
    this typedef union unsigned using volatile writeonly dvec2 dvec3 dvec4 fvec2 fvec3 fvec4 hvec2 hvec3 hvec4";

/// The globals of Shadertoy's wrappers.
const WRAPPER_NAMES: &str = "iResolution iTime iTimeDelta iFrameRate iFrame iMouse iDate iSampleRate iChannelTime \
    iChannelResolution iChannel0 iChannel1 iChannel2 iChannel3 iCh0 iCh1 iCh2 iCh3 st_assert shadertoy_out_color";

pub struct Renaming {
    /// The identifiers that a new name must not collide with.
    in_use: HashSet<String>,
    new_names: HashMap<String, String>,
}

impl Renaming {
    pub fn new(types: &TypeTable, macros: &BTreeSet<&str>, reserved: &BTreeSet<String>) -> Self {
        let syntax = types.syntax;
        let user_tokens =
            syntax.tokens.iter().filter(|token| token.kind == TokenKind::Word && !token.is_generated());
        let words: BTreeSet<&str> = user_tokens.map(|token| token.text.as_str()).collect();
        let in_use = words.iter().chain(macros).map(|&word| word.to_owned()).chain(reserved.iter().cloned());
        let mut renaming = Self { in_use: in_use.collect(), new_names: HashMap::new() };

        let mut globals = syntax.collect_user_globals();
        let mut functions = HashSet::new();
        for function in &syntax.functions {
            let name = syntax.get_text(function.name);
            if syntax.tokens[function.name].is_generated() {
                globals.remove(name);
            }
            functions.insert(name);
        }
        let is_listed = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
        for word in words {
            let is_reserved = is_listed(WRAPPER_NAMES, word) || reserved.contains(word);
            let has_collision = is_listed(RESERVED, word)
                || (word.contains("__") && !word.starts_with("gl_"))
                || word.trim_start_matches('_').starts_with("webgl_")
                || (functions.contains(word) && classify_word(word).is_some())
                || (globals.contains(word) && is_reserved);
            if has_collision {
                let new_name = renaming.allocate_name(&add_user_prefix(word));
                renaming.new_names.insert(word.into(), new_name);
            }
        }
        renaming
    }

    /// Reserves and returns `preferred`, with a numeric suffix if that is needed to make it unique.
    pub fn allocate_name(&mut self, preferred: &str) -> String {
        let mut name = preferred.to_owned();
        let mut number = 1;
        while !self.in_use.insert(name.clone()) {
            number += 1;
            name = format!("{preferred}{number}");
        }
        name
    }

    /// Returns the new name for `name`, or `name` itself if it is not renamed.
    pub fn resolve_name<'a>(&'a self, name: &'a str) -> &'a str {
        self.new_names.get(name).map_or(name, String::as_str)
    }

    /// Returns the text of each token, with user-declared names replaced.
    pub fn rename_tokens(&self, types: &TypeTable) -> Vec<SmolStr> {
        let mut words = Vec::new();
        for (token, mangled) in types.syntax.tokens.iter().zip(names::mangle_tokens(types)) {
            let is_user_name = mangled != token.text;
            words.push(if is_user_name { self.resolve_name(&token.text).into() } else { token.text.clone() });
        }
        words
    }
}

/// Converts `word` to camel case with the prefix `my`: `sample` becomes `mySample`.
fn add_user_prefix(word: &str) -> String {
    let mut name = String::from("my");
    for part in word.split('_').filter(|part| !part.is_empty()) {
        name += &part[..1].to_uppercase();
        name += &part[1..];
    }
    name
}

/// Returns the names of the macros that `text` defines in any branch.
pub fn find_macro_names(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let mut before = ["", ""];
    for lexeme in lex_text(text).filter(|lexeme| lexeme.kind != TokenKind::Space) {
        let word = &text[lexeme.bytes];
        if before == ["#", "define"] && lexeme.kind == TokenKind::Word {
            names.push(word);
        }
        before = [before[1], word];
    }
    names
}
