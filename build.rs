//! Lists the page's modules for `site::script`, and sets the main thread's stack size on Windows.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

#[expect(dead_code, reason = "only the main thread's size is set here")]
#[path = "src/base/stack_sizes.rs"]
mod stack_sizes;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=web");
    set_stack_size();
    write_module_table()
}

fn set_stack_size() {
    if env::var_os("CARGO_CFG_WINDOWS").is_none() {
        return;
    }
    if env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|linker| linker == "msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:{}", stack_sizes::PARSER);
    } else {
        println!("cargo::rustc-link-arg-bins=-Wl,--stack,{}", stack_sizes::PARSER);
    }
}

/// Writes `$OUT_DIR/web_modules.rs`: a slice with the path and the text of each `.js` file under `web/`.
fn write_module_table() -> io::Result<()> {
    let mut paths = Vec::new();
    collect_module_paths("", &mut paths)?;
    paths.sort();
    let mut table = String::new();
    for path in paths {
        table += &format!(
            "({path:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/web/\", {path:?}))),\n"
        );
    }
    let output_directory = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    fs::write(output_directory.join("web_modules.rs"), format!("&[\n{table}]\n"))
}

/// Appends the paths of the `.js` files under `directory`, which is relative to `web/` and is empty or ends in `/`.
fn collect_module_paths(directory: &str, paths: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(Path::new("web").join(directory))? {
        let entry = entry?;
        let path = format!("{directory}{}", entry.file_name().display());
        let file_type = entry.file_type()?;
        if file_type.is_dir() {
            collect_module_paths(&format!("{path}/"), paths)?;
        } else if file_type.is_file() && path.ends_with(".js") {
            paths.push(path);
        }
    }
    Ok(())
}
