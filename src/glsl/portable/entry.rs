//! Generates the entry point that Shadertoy declares, if the user's entry point differs from it.

use std::collections::BTreeSet;

use super::CAMERA_POSITION;
use super::renaming::Renaming;
use crate::glsl::preprocess::{Entry, Unit};
use crate::glsl::rewrite::{TokenRewriter, pixel};
use crate::glsl::syntax::Syntax;
use crate::glsl::uniforms::SAMPLE_RATE;

/// An entry point as Shadertoy declares it.
struct Prototype {
    result: &'static str,
    name: &'static str,
    /// The parameter declarations, each ending in its name.
    parameters: &'static [&'static str],
}

const IMAGE: Prototype =
    Prototype { result: "void", name: "mainImage", parameters: &["out vec4 fragColor", "in vec2 fragCoord"] };
const CUBEMAP: Prototype = Prototype {
    result: "void",
    name: "mainCubemap",
    parameters: &["out vec4 fragColor", "in vec2 fragCoord", "in vec3 rayOri", "in vec3 rayDir"],
};
const SOUND: Prototype =
    Prototype { result: "vec2", name: "mainSound", parameters: &["in int samp", "in float time"] };

/// The loop periods and the end of a sound, in samples.
#[derive(Default)]
pub struct SoundTiming {
    /// The loop periods, outermost first.
    pub periods: Vec<i64>,
    pub end: Option<i64>,
}

impl SoundTiming {
    fn is_empty(&self) -> bool {
        self.periods.is_empty() && self.end.is_none()
    }

    /// Generates the statements that apply the timing to `mainSound`'s parameters, named `index` and `time`.
    fn generate_statements(&self, index: &str, time: &str) -> Vec<String> {
        let mut statements: Vec<String> =
            self.periods.iter().map(|period| format!("{index} %= {period}")).collect();
        if !self.periods.is_empty() {
            statements.push(format!("{time} = float({index}) / {SAMPLE_RATE:?}"));
        }
        statements.extend(self.end.map(|end| format!("if ({index} >= {end}) return vec2(0)")));
        statements
    }
}

pub struct EntryWrapper<'a> {
    pub unit: &'a Unit,
    pub syntax: &'a Syntax<'a>,
    /// The statements that must run first.
    pub init_statements: String,
    /// The variable to which a plain `main` writes its color.
    pub output: String,
    pub macros: &'a BTreeSet<&'a str>,
    pub timing: &'a SoundTiming,
}

impl EntryWrapper<'_> {
    /// Returns the wrapper code to append to the user's code, which is empty if none is needed.
    pub fn generate_wrapper(
        &self,
        names: &mut Renaming,
        rewriter: &mut TokenRewriter,
        head: &mut String,
    ) -> String {
        let entry = self.unit.entry.unwrap_or(Entry::MainImage);
        let prototype = match entry {
            Entry::MainImage | Entry::Macro | Entry::Main => &IMAGE,
            Entry::Cubemap => &CUBEMAP,
            Entry::Sound | Entry::SoundOfTime => &SOUND,
        };
        if rewriter.words.iter().any(|word| word.contains(pixel::COLOR)) {
            *head += &format!("vec4 {};\n", pixel::COLOR);
        }
        let is_main = entry == Entry::Main;
        let has_no_setup = self.init_statements.is_empty() && self.timing.is_empty();
        if !is_main && entry != Entry::Macro && has_no_setup && self.matches_prototype(prototype, rewriter) {
            return String::new();
        }

        let mut parameters = Vec::new();
        let mut arguments = Vec::new();
        for parameter in prototype.parameters {
            let (kind, preferred) = parameter.rsplit_once(' ').expect("a parameter has a type and a name");
            let name = if is_main || self.macros.contains(preferred) {
                names.allocate_name(preferred)
            } else {
                preferred.into()
            };
            parameters.push(format!("{kind} {name}"));
            arguments.push(name);
        }
        let mut statements: Vec<String> =
            self.init_statements.split_terminator(';').map(|statement| statement.trim().into()).collect();
        statements.extend(self.timing.generate_statements(&arguments[0], &arguments[1]));
        statements.extend(self.unit.has_camera.then(|| format!("{} = {CAMERA_POSITION}.xy", arguments[1])));
        let (result, name) = (prototype.result, prototype.name);
        let (parameters, all_arguments) = (parameters.join(", "), arguments.join(", "));
        let mut code = String::new();
        if entry == Entry::Macro {
            let draw_function = names.allocate_name("drawImage");
            code += &format!("void {draw_function}({parameters}) {{ {name}({all_arguments}); }}\n");
            statements.push(format!("{draw_function}({all_arguments})"));
        } else if is_main {
            rename_identifier(self.syntax, name, &names.allocate_name("drawImage"), rewriter);
            let draw_function = names.allocate_name("drawPixel");
            rename_identifier(self.syntax, "main", &draw_function, rewriter);
            statements.push(format!("{draw_function}()"));
            if self.output != pixel::COLOR || head.contains(pixel::COLOR) {
                statements.push(format!("{} = {}", arguments[0], names.resolve_name(&self.output)));
            }
        } else {
            let renamed = names.allocate_name(&name.replace("main", "own"));
            rename_identifier(self.syntax, name, &renamed, rewriter);
            let passed = if entry == Entry::SoundOfTime { &arguments[1] } else { &all_arguments };
            let keyword = if result == "void" { "" } else { "return " };
            statements.push(format!("{keyword}{renamed}({passed})"));
        }
        if self.macros.contains(name) {
            code += &format!("#undef {name}\n");
        }
        code + &format!("{result} {name}({parameters}) {{\n  {};\n}}\n", statements.join(";\n  "))
    }

    /// Returns whether each function with the name and parameter count of `prototype` also has its return type and
    /// qualifiers.
    fn matches_prototype(&self, prototype: &Prototype, rewriter: &TokenRewriter) -> bool {
        let syntax = self.syntax;
        let mut is_found = false;
        for function in
            syntax.functions.iter().filter(|candidate| syntax.get_text(candidate.name) == prototype.name)
        {
            if function.parameters.len() != prototype.parameters.len() {
                continue;
            }
            is_found = true;
            for (&id, expected) in function.parameters.iter().zip(prototype.parameters) {
                let has_qualifier =
                    |qualifier: &str| syntax.has_qualifier(&syntax.declarations[id], qualifier);
                if has_qualifier("inout")
                    || has_qualifier("const")
                    || has_qualifier("out") != expected.starts_with("out")
                {
                    return false;
                }
            }
            if rewriter.words[function.result.token] != prototype.result {
                return false;
            }
        }
        is_found
    }
}

fn rename_identifier(syntax: &Syntax, from: &str, to: &str, rewriter: &mut TokenRewriter) {
    for (token, word) in syntax.tokens.iter().zip(&mut rewriter.words) {
        if token.has_text(from) {
            *word = to.into();
        }
    }
}
