//! The data that a web page needs to compile a reader's edit with no translator.
//!
//! A browser expands macros and zeroes variables itself. `web/editor/` prefixes names, applies each pass's
//! [`Rewrite`]s, and surrounds the result with the [`EditingRules`].

mod hints;
mod invocations;
mod rewrites;
mod source_tokens;

use std::collections::BTreeMap;

pub use rewrites::{Rewrite, collect_rewrites};
use serde::Serialize;
#[cfg(test)]
pub use {hints::Hint, rewrites::Patch};

use super::entry::{self, EntryCall, PassKind};
use super::preprocess::{EXTENSION_MACROS, Entry, MACRO_ENTRY, Unit};
use super::rewrite::{pixel, shims};
use super::translate::BROWSER_HEADER;
use super::uniforms;

/// The variable that holds the pixel's color until `main` ends.
const COLOR: &str = "glyphtoy_data[0]";

/// Each kind of entry point, in order of priority, with a JavaScript pattern for the code that has it.
const ENTRIES: [(Entry, PassKind, &str); 6] = [
    (Entry::Main, PassKind::Flat, r"\bvoid\s+main\s*\("),
    (Entry::MainImage, PassKind::Flat, r"(?<!define\s+)\bmainImage\b"),
    (Entry::Macro, PassKind::Flat, r"define\s+mainImage\b"),
    (Entry::Cubemap, PassKind::Cube, r"\bmainCubemap\b"),
    (Entry::Sound, PassKind::Sound, r"\bvec2\s+mainSound\s*\([^)]*,"),
    (Entry::SoundOfTime, PassKind::Sound, r"\bmainSound\b"),
];

/// The rules that every step shares.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct EditingRules {
    /// The `#version` line and the default precisions.
    header: &'static str,
    /// The host's macros and globals.
    head: String,
    /// The declarations of host uniforms and functions, by name. A shader receives only the declarations that it
    /// references.
    declarations: BTreeMap<String, String>,
    wrappers: Vec<EntryWrapper>,
    /// The last statements of `main`.
    finish: String,
    hints: &'static [hints::Hint],
}

/// The code that calls one kind of entry point.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct EntryWrapper {
    kind: PassKind,
    /// A regular expression that matches code with this entry point.
    pattern: &'static str,
    /// The entry point's signature, for error messages.
    signature: &'static str,
    /// The code inserted before the reader's code.
    head: String,
    /// The code inserted after the reader's code, while the reader's macros are still defined.
    tail: &'static str,
    /// The statements of `main` that call the entry point.
    call: String,
}

impl EditingRules {
    pub fn new() -> Self {
        let mut head =
            format!("#define varying in\n#define gl_FragData glyphtoy_data\n#define gl_FragColor {COLOR}\n");
        for name in EXTENSION_MACROS.into_iter().chain(["HW_PERFORMANCE"]) {
            head += &format!("#define {name} 1\n");
        }
        head += "out vec4 glyphtoy_output;vec4 glyphtoy_data[1];";
        head += &format!("uniform vec2 {};", entry::IMAGE_SIZE_UNIFORM);

        let mut declarations: BTreeMap<String, String> = uniforms::list_host_uniforms()
            .map(|host| (host.name.to_string(), host.format_declaration(&host.name)))
            .collect();
        for definition in shims::define_legacy_functions(|name| Some(name.into())).lines() {
            let name = definition.split([' ', '(']).nth(1).expect("a function's name follows its type");
            *declarations.entry(name.into()).or_default() += definition;
        }
        let assert = format!("#define glyphtoy_asserts\n{}", shims::define_assert(shims::ASSERT));
        declarations.insert(shims::ASSERT.into(), assert);

        let show_assert = shims::generate_assert_output(COLOR);
        Self {
            header: BROWSER_HEADER,
            head,
            declarations,
            wrappers: ENTRIES.map(|(entry, kind, pattern)| EntryWrapper::new(entry, kind, pattern)).into(),
            finish: format!("#ifdef glyphtoy_asserts\n{show_assert}\n#endif\nglyphtoy_output = {COLOR};"),
            hints: hints::HINTS,
        }
    }
}

impl EntryWrapper {
    fn new(entry: Entry, kind: PassKind, pattern: &'static str) -> Self {
        let function = entry.get_function_name();
        let build_call = |statements| EntryCall { declarations: String::new(), statements };
        let EntryCall { declarations, statements } = match entry {
            // The script defines `glyphtoy_result` where the code declares an `out` variable.
            Entry::Main => build_call(format!(
                "{function}();\n#ifdef glyphtoy_result\n{COLOR} = glyphtoy_result;\n#endif"
            )),
            Entry::MainImage | Entry::Macro => build_call(format!("{function}({COLOR}, gl_FragCoord.xy);")),
            Entry::Cubemap => entry::call_for_face(function, COLOR, "gl_FragCoord"),
            Entry::Sound | Entry::SoundOfTime => {
                entry::call_for_sample(entry, function, COLOR, "gl_FragCoord")
            }
        };
        let tail = if entry == Entry::Macro { MACRO_ENTRY } else { "" };
        Self {
            kind,
            pattern,
            signature: kind.describe_signature(),
            head: declarations,
            tail,
            call: statements,
        }
    }
}

/// Generates the code that precedes an edit of `unit`: its directives' functions, and the camera's transform.
pub fn generate_prelude(unit: &Unit) -> String {
    let mut code = unit.generated.clone();
    if unit.has_camera {
        // A macro's name is not expanded again inside its own expansion.
        let position = pixel::transform_position("gl_FragCoord");
        code += &format!("\nuniform vec4 {};\n#define gl_FragCoord {position}", pixel::VIEW_UNIFORM);
    }
    code
}

/// Returns the index of the wrapper for `entry` in [`EditingRules`].
pub fn find_wrapper_index(entry: Option<Entry>) -> usize {
    ENTRIES.iter().position(|row| Some(row.0) == entry).unwrap_or_default()
}
