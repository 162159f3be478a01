//! Deserializes both of Shadertoy's JSON formats into one set of types.

use std::path::Path;

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::base::diagnostic::{Diagnostic, Result};

#[derive(Deserialize)]
pub struct ExportedShader {
    #[serde(default)]
    pub info: ShaderInfo,
    #[serde(rename = "renderpass")]
    pub passes: Vec<ExportedPass>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ShaderInfo {
    #[serde(deserialize_with = "deserialize_text")]
    pub id: String,
    #[serde(deserialize_with = "deserialize_text")]
    pub name: String,
    #[serde(deserialize_with = "deserialize_text")]
    pub username: String,
}

#[derive(Deserialize)]
pub struct ExportedPass {
    pub code: String,
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default)]
    pub inputs: Vec<ExportedInput>,
    #[serde(default)]
    pub outputs: Vec<ExportedOutput>,
}

#[derive(Deserialize)]
pub struct ExportedOutput {
    #[serde(deserialize_with = "deserialize_text")]
    pub id: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ExportedInput {
    #[serde(deserialize_with = "deserialize_text")]
    pub id: String,
    #[serde(deserialize_with = "deserialize_text")]
    pub channel: String,
    pub sampler: ExportedSampler,
    // The website's field names, then the API's. Some tools write both.
    r#type: Option<String>,
    ctype: Option<String>,
    filepath: Option<String>,
    src: Option<String>,
}

impl ExportedInput {
    pub fn get_kind(&self) -> &str {
        self.ctype.as_deref().or(self.r#type.as_deref()).unwrap_or_default()
    }

    pub fn get_path(&self) -> &str {
        self.src.as_deref().or(self.filepath.as_deref()).unwrap_or_default()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ExportedSampler {
    pub filter: String,
    pub wrap: String,
    #[serde(deserialize_with = "deserialize_text")]
    pub vflip: String,
    #[serde(deserialize_with = "deserialize_text")]
    pub srgb: String,
}

/// Deserializes a string, number or boolean as a string, since the formats use different types.
fn deserialize_text<'a, D: Deserializer<'a>>(deserializer: D) -> Result<String, D::Error> {
    Ok(match Value::deserialize(deserializer)? {
        Value::String(text) => text,
        Value::Null => String::new(),
        other => other.to_string(),
    })
}

pub fn parse_export(json: &str, path: &Path) -> Result<Vec<ExportedShader>> {
    let make_error =
        |cause: String| Diagnostic::error(format!("{} is not a Shadertoy export: {cause}", path.display()));
    let mut root: Value = serde_json::from_str(json.trim_start_matches('\u{feff}'))
        .map_err(|error| make_error(error.to_string()))?;
    if let Some(error) = root.get("Error") {
        return Err(make_error(format!("the JSON contains the API error {error}")));
    }
    // "Export all" wraps the array in an object.
    let entries = match root.get_mut("shaders").map(Value::take).unwrap_or(root) {
        Value::Array(entries) if entries.is_empty() => {
            return Err(make_error("the shader array is empty".into()));
        }
        Value::Array(entries) => entries,
        single => vec![single],
    };
    let mut shaders = Vec::new();
    for mut entry in entries {
        // The API wraps each shader in an object.
        let shader = entry.get_mut("Shader").map(Value::take).unwrap_or(entry);
        shaders.push(serde_json::from_value(shader).map_err(|error| make_error(error.to_string()))?);
    }
    Ok(shaders)
}
