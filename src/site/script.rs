//! Bundles the page's ES modules into one classic script, because browsers load no modules under `file://`.
//!
//! A bundle contains its entry modules and their transitive imports. Each module has a separate scope, and runs
//! once, after its imports.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::minify;

/// A path from `web/`, and that file's text. The text may use `import { a, b } from "./file.js";`, and `export`
/// before a declaration.
type Module<'a> = (&'a str, &'a str);

/// Every `.js` file under `web/`, as listed by `build.rs`.
const MODULES: &[Module] = include!(concat!(env!("OUT_DIR"), "/web_modules.rs"));

/// The entry modules that only some figures need. No other module imports them.
#[derive(Clone, Copy, Default)]
pub struct OptionalModules {
    pub exercises: bool,
    /// Whether to include support for sound, video and devices.
    pub media: bool,
    /// Whether to include support for keyframes and the camera.
    pub timeline: bool,
}

impl OptionalModules {
    pub const ALL: Self = Self { exercises: true, media: true, timeline: true };

    pub fn union(self, other: Self) -> Self {
        Self {
            exercises: self.exercises || other.exercises,
            media: self.media || other.media,
            timeline: self.timeline || other.timeline,
        }
    }
}

static LANGUAGE: LazyLock<String> = LazyLock::new(super::language::generate_module);

static IMPORT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)^import (\{[\w\s,]*\}) from "(.*)";"#).expect("the pattern is valid"));
static EXPORT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^export ((?:const|class|function\*?|async function) (\w+))")
        .expect("the pattern is valid")
});

/// Links a script that runs the figures, and then the modules at `other_entries`.
pub fn build_bundle(optional: OptionalModules, other_entries: &[&str]) -> String {
    let mut entries = Vec::new();
    entries.extend(optional.media.then_some("media.js"));
    entries.extend(optional.timeline.then_some("timeline.js"));
    entries.push("figures.js");
    entries.extend(optional.exercises.then_some("exercises.js"));
    link_entries(&[&entries, other_entries].concat())
}

/// Links a script that runs the modules at `entries`, which are paths from `web/`, in order.
pub fn link_entries(entries: &[&str]) -> String {
    link_modules(&[MODULES, &[("language.js", &LANGUAGE)]].concat(), entries)
}

fn link_modules(modules: &[Module], entries: &[&str]) -> String {
    let mut linker = Linker { modules, seen: HashSet::new(), script: String::new() };
    for entry in entries {
        linker.add_module(entry);
    }
    format!("(() => {{\n\"use strict\";\n{}}})();\n", linker.script)
}

struct Linker<'a> {
    modules: &'a [Module<'a>],
    seen: HashSet<String>,
    script: String,
}

impl Linker<'_> {
    /// Appends the module at `path` after its imports, and returns the variable that holds its exports.
    fn add_module(&mut self, path: &str) -> String {
        let variable = format!("${}", path.trim_suffix(".js").replace(['/', '-'], "_"));
        if !self.seen.insert(path.into()) {
            return variable;
        }
        let module = self.modules.iter().find(|module| module.0 == path);
        let (_, text) = module.unwrap_or_else(|| panic!("the module web/{path} does not exist"));
        let body = IMPORT.replace_all(text, |import: &regex::Captures| {
            format!("const {} = {};", &import[1], self.add_module(&resolve_import(path, &import[2])))
        });
        let exports: Vec<String> = EXPORT.captures_iter(&body).map(|export| export[2].to_owned()).collect();
        let body = minify::minify_script(&format!(
            "{}return{{{}}};",
            EXPORT.replace_all(&body, "$1"),
            exports.join(",")
        ));
        self.script += &format!("const {variable}=(()=>{{\n{body}}})();\n");
        variable
    }
}

/// Resolves the import path `relative` against `importer`. `importer` and the result are relative to `web/`.
fn resolve_import(importer: &str, relative: &str) -> String {
    let directory = Path::new(importer).parent().and_then(Path::to_str).unwrap_or_default();
    let mut parts: Vec<&str> = directory.split_terminator('/').collect();
    for part in relative.split('/') {
        match part {
            "." => {}
            ".." => drop(parts.pop()),
            name => parts.push(name),
        }
    }
    parts.join("/")
}

#[test]
fn a_module_runs_once_in_its_own_scope_after_its_imports() {
    let main = ("book/main.js", "import { two } from \"../two.js\";\nconst one = two;\n");
    let two = ("two.js", "const one = 1;\nexport const two = one + one;\n");
    let expected = r#"(() => {
"use strict";
const $two=(()=>{
const a=1;const two=a+a;return{two};
})();
const $book_main=(()=>{
const{two}=$two;const a=two;return{};
})();
})();
"#;
    assert_eq!(link_modules(&[main, two], &["book/main.js"]), expected);
}

#[test]
fn includes_optional_modules_only_on_request() {
    let detect_modules = |exercises, media, timeline| {
        let script = build_bundle(OptionalModules { exercises, media, timeline }, &[]);
        ["const $exercise_check=", "const $sound_track=", "const $timeline_tracks="]
            .map(|definition| script.contains(definition))
    };
    assert_eq!(
        [
            detect_modules(false, false, false),
            detect_modules(true, false, false),
            detect_modules(false, true, false),
            detect_modules(false, false, true)
        ],
        [[false, false, false], [true, false, false], [false, true, false], [false, false, true]]
    );
}
