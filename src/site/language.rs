//! The GLSL metadata that the page's script needs, generated from the same tables that the Rust code uses.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::base::limits;
use crate::glsl::editing::EditingRules;
use crate::glsl::uniforms::{HOST_UNIFORMS, HostValue, SAMPLE_RATE};
use crate::glsl::{names, vocabulary};
use crate::inputs::DIRECTIVES;
use crate::listing::highlight::{Role, highlight_glsl};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Language {
    host_uniforms: Vec<LanguageUniform>,
    /// The host uniforms whose names a sketch may use for its own.
    shadowable_uniforms: Vec<&'static str>,
    sample_rate: f64,
    /// The prefix that translation adds to user-declared identifiers.
    prefix: &'static str,
    directives: Vec<&'static str>,
    /// The words to highlight, by CSS class.
    words: BTreeMap<&'static str, Vec<&'static str>>,
    most_sketch_bytes: usize,
    editing: EditingRules,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct LanguageUniform {
    name: &'static str,
    value: HostValue,
    changes_by_itself: bool,
}

/// Generates the source of the module `language.js`.
pub fn generate_module() -> String {
    let host_uniforms = HOST_UNIFORMS.iter().map(|host| LanguageUniform {
        name: host.name,
        value: host.value,
        changes_by_itself: host.value.is_time_varying(),
    });
    let mut words: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for word in
        vocabulary::list_words().chain(HOST_UNIFORMS.iter().map(|host| host.name)).chain(["texture2D"])
    {
        let (_, role) = highlight_glsl(word)[0][0];
        words.entry(get_css_class(role)).or_default().push(word);
    }
    let language = Language {
        host_uniforms: host_uniforms.collect(),
        shadowable_uniforms: HOST_UNIFORMS
            .iter()
            .filter(|host| host.value.is_shadowable())
            .map(|host| host.name)
            .collect(),
        sample_rate: SAMPLE_RATE,
        prefix: names::PREFIX,
        directives: DIRECTIVES.iter().map(|directive| directive.name).collect(),
        words,
        editing: EditingRules::new(),
        most_sketch_bytes: limits::SKETCH_BYTES.max,
    };
    format!(
        "export const LANGUAGE = {};\n",
        serde_json::to_string(&language).expect("`Language` serializes to JSON")
    )
}

/// Returns the CSS class for code with `role`.
pub fn get_css_class(role: Role) -> &'static str {
    match role {
        Role::Plain => "",
        Role::Keyword => "keyword",
        Role::Type => "type",
        Role::Builtin => "builtin",
        Role::Number => "number",
        Role::Comment => "comment",
        Role::Directive => "directive",
    }
}
