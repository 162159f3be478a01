//! Fuzzes the importer with Shadertoy exports whose values are removed, replaced or truncated.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use super::assert_error_renders;
use crate::base::testing::make_seeded_config;
use crate::import::import_shaders;
use crate::sketch::Sketch;
use crate::system::files::Files;

const WORDS: &str = "image¦buffer¦common¦sound¦cubemap¦texture¦volume¦video¦webcam¦music¦musicstream¦mic¦keyboard¦true¦¦.¦\
                     ../../é.\n¦/media/previz/cubemap00.png¦https://soundcloud.com/../..?¦\"\n// @loop 1\n¦/{}.{}¦C:\\a\0";

/// Builds a valid export with every kind of pass.
fn make_valid_export() -> Value {
    let sampler = json!({ "filter": "linear", "wrap": "clamp", "vflip": "true", "srgb": "false" });
    let kinds = ["buffer", "cubemap", "texture", "music"];
    let input = |channel: usize| json!({ "id": channel, "channel": channel, "type": kinds[channel], "filepath": "/media/a/b.png", "sampler": sampler });
    let mut passes = Vec::new();
    for (id, kind) in ["buffer", "cubemap", "sound", "common", "image"].into_iter().enumerate() {
        let inputs = [input(id % 4), input((id + 1) % 4)];
        passes.push(
            json!({ "type": kind, "code": "void main() {}", "inputs": inputs, "outputs": [{ "id": id }] }),
        );
    }
    json!({ "info": { "id": "a", "name": "b", "username": "c" }, "renderpass": passes })
}

/// Returns the JSON pointers of `value` and all its descendants. `prefix` is the pointer of `value`.
fn list_pointers(value: &Value, prefix: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => {
            fields.iter().map(|(key, child)| (format!("{prefix}/{key}"), child)).collect()
        }
        Value::Array(items) => {
            (0..).zip(items).map(|(index, child)| (format!("{prefix}/{index}"), child)).collect()
        }
        _ => return vec![prefix.into()],
    };
    children
        .iter()
        .flat_map(|(pointer, child)| list_pointers(child, pointer))
        .chain([prefix.into()])
        .collect()
}

fn generate_corrupted_export() -> impl Strategy<Value = String> {
    let value = prop_oneof![
        6 => select(WORDS.split('¦').collect::<Vec<_>>()).prop_map(Value::from),
        1 => select(vec![json!(null), json!(0), json!(-1), json!(1e300), json!(true), json!([]), json!({})]),
    ];
    let edits = prop::collection::vec((any::<Index>(), value), 1..6);
    (edits, any::<bool>(), prop::option::weighted(0.05, any::<Index>())).prop_map(|(edits, is_array, cut)| {
        let mut export = make_valid_export();
        for (index, value) in edits {
            let pointer = index.get(&list_pointers(&export, "")).clone();
            *export.pointer_mut(&pointer).unwrap() = value;
        }
        let text = if is_array { json!([export, export]) } else { export }.to_string();
        text.chars().take(cut.map_or(usize::MAX, |cut| cut.index(text.len()))).collect()
    })
}

proptest! {
    #![proptest_config(make_seeded_config())]

    #[test]
    fn import_never_escapes_its_directory_or_injects_directives(json in generate_corrupted_export()) {
        let directory = tempfile::tempdir().unwrap();
        let (export, parent) = (directory.path().join("e.json"), directory.path().join("a"));
        std::fs::write(&export, json).unwrap();
        let imported = import_shaders(&export, &parent.join("b"), false);
        for path in imported.iter().flat_map(|imported| &imported.sketches) {
            let text = std::fs::read_to_string(path).unwrap();
            prop_assert!(!text.contains("\n// @loop") && !text.contains("\"media/.."), "{text}");
            assert_error_renders(Sketch::read(&mut Files::open(path, None).unwrap()));
        }
        assert_error_renders(imported);
        prop_assert!(directory.path().read_dir().unwrap().count() <= 2);
        prop_assert!(parent.read_dir().map_or(0, Iterator::count) <= 1);
    }
}
