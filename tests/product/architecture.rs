//! Enforces the rules of docs/architecture.md.

use std::collections::BTreeMap;
use std::path::Path;

use regex::Regex;

use crate::support::get_repo_path;

/// The front-end layers in dependency order: each imports only from earlier layers.
const FRONT_END: [&str; 12] = [
    "base", "timeline", "glsl", "bake", "sound", "inputs", "sketch", "probe", "export", "listing", "lesson",
    "analysis",
];
const BACK_END: [&str; 11] =
    ["system", "gpu", "record", "worker", "live", "site", "import", "ui", "lsp", "cli", "fuzzing"];

/// Pairs of a library's pattern and the only paths in src/ that may match it.
const LIBRARIES: [(&str, &[&str]); 8] = [
    (r"\bglow::", &["gpu"]),
    (r"\bglutin(_winit)?::", &["gpu"]),
    (r"\bunsafe \{", &["gpu", "system/signals.rs", "system/windows_job.rs", "system/fonts/mod.rs"]),
    (r"\bwinit::", &["ui", "gpu/native_window.rs", "gpu/hidden_window.rs"]),
    (r"\begui(_glow|_winit|_kittest)?::", &["ui"]),
    (r"\bfontdue::", &["bake/field/synthetic_font.rs", "probe/legend.rs"]),
    (r"\b(fontconfig|fontique)::", &["system/fonts"]),
    (r"\bcomrak::", &["lesson"]),
];

/// Matches the APIs that access the disk, the clock, the environment or a process.
const OPERATING_SYSTEM: &str = r"(?x)
    \bstd::(fs|process|env|net|thread|os)\b | \b(fs|dirs|jiff|tempfile|notify|memmap2|rustix):: | \b(Instant|SystemTime)\b |
    \.(canonicalize|metadata|symlink_metadata|exists|is_file|is_dir|is_symlink|read_dir|read_link)\(\) |
    \b(image|ImageReader)::open\b | \bpath::absolute\b";

struct SourceFile {
    /// The path relative to src/.
    path: String,
    /// The source text without comment lines.
    code: String,
}

impl SourceFile {
    fn get_layer(&self) -> &str {
        self.path.split_once('/').map_or("", |(directory, _)| directory)
    }
}

fn read_sources() -> Vec<SourceFile> {
    fn collect_files(directory: &Path, files: &mut Vec<SourceFile>) {
        for path in directory.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                collect_files(&path, files);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let text = std::fs::read_to_string(&path).unwrap();
                let code: Vec<&str> =
                    text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
                let path = path.strip_prefix(get_repo_path("src")).unwrap().display().to_string();
                files.push(SourceFile { path, code: code.join("\n") });
            }
        }
    }
    let mut files = Vec::new();
    collect_files(&get_repo_path("src"), &mut files);
    files
}

#[test]
fn src_contains_only_the_documented_directories() {
    let entries = get_repo_path("src")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<String> = entries.collect();
    names.sort();
    let mut expected = [&FRONT_END[..], &BACK_END, &["lib.rs", "main.rs"]].concat();
    expected.sort_unstable();
    assert_eq!(names, expected);

    let manual = std::fs::read_to_string(get_repo_path("docs/architecture.md")).unwrap();
    let row = Regex::new(r"(?m)^\| `(\w+)/` \|").unwrap();
    let described: Vec<&str> =
        row.captures_iter(&manual).map(|captures| captures.get(1).unwrap().as_str()).collect();
    assert_eq!(described, [&FRONT_END[..], &BACK_END].concat());
}

#[test]
fn layers_import_only_from_earlier_layers() {
    let order = [&FRONT_END[..], &BACK_END].concat();
    let rank = |directory: &str| order.iter().position(|known| *known == directory);
    let import = Regex::new(r"\bcrate::(?:\{([^;]*)\}|(\w+))").unwrap();
    let mut violations = Vec::new();
    for file in read_sources().iter().filter(|file| !file.get_layer().is_empty()) {
        for captures in import.captures_iter(&file.code) {
            for name in captures.get(1).or(captures.get(2)).unwrap().as_str().split(',').map(str::trim) {
                // A name that is not a directory is a re-export of lib.rs, which would hide its layer.
                if rank(name).is_none() || rank(name) > rank(file.get_layer()) {
                    violations.push(format!("{} imports {name}", file.path));
                }
            }
        }
        if file.code.contains(&"super::".repeat(file.path.matches('/').count() + 1)) {
            violations.push(format!("{} leaves its directory through `super`", file.path));
        }
    }
    assert_eq!(violations, [""; 0]);
}

#[test]
fn front_end_accesses_no_disk_clock_or_process() {
    let pattern = Regex::new(OPERATING_SYSTEM).unwrap();
    let mut users = BTreeMap::new();
    for file in read_sources() {
        users
            .extend(pattern.find(&file.code).map(|matched| (file.path.clone(), matched.as_str().to_owned())));
    }
    assert!(users.contains_key("system/disk.rs"));
    users.retain(|path, _| FRONT_END.iter().any(|directory| Path::new(path).starts_with(directory)));
    assert_eq!(users, BTreeMap::new());
}

#[test]
fn each_library_is_used_only_in_its_allowed_paths() {
    let sources = read_sources();
    for (pattern, allowed) in LIBRARIES {
        let pattern = Regex::new(pattern).unwrap();
        let users: Vec<_> = sources.iter().filter(|file| pattern.is_match(&file.code)).collect();
        assert!(!users.is_empty(), "no file matches {pattern}");
        for SourceFile { path, .. } in users {
            assert!(
                allowed.iter().any(|prefix| Path::new(path).starts_with(prefix)),
                "{path} matches {pattern}"
            );
        }
    }
}
