use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use image::{ImageBuffer, Luma, RgbaImage};

pub const RED: [u8; 3] = [255, 0, 0];
pub const GREEN: [u8; 3] = [0, 255, 0];
pub const BLUE: [u8; 3] = [0, 0, 255];

pub type Gray16Image = ImageBuffer<Luma<u16>, Vec<u16>>;

pub fn get_repo_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Returns a sketch that starts with `head`, and whose color at `p` is `vec4(color)`.
pub fn make_sketch(head: &str, color: &str) -> String {
    format!("{head}\nvoid mainImage(out vec4 c, in vec2 p) {{\n  c = vec4({color});\n}}\n")
}

/// Returns a sketch that is green where `condition` is true, and red elsewhere.
pub fn make_assert_sketch(head: &str, condition: &str) -> String {
    make_sketch(head, &format!("({condition}) ? vec3(0, 1, 0) : vec3(1, 0, 0), 1"))
}

/// Returns a sketch that crashes the driver, which inlines all of its 2^17 calls.
pub fn make_crashing_sketch() -> String {
    let calls: String =
        (0..17).map(|n| format!("float f{}(float x) {{ return f{n}(f{n}(x)); }}\n", n + 1)).collect();
    make_sketch(&format!("float f0(float x) {{ return cos(x); }}\n{calls}"), "f17(p.x)")
}

/// Returns a sketch that hangs the driver. llvmpipe ends loops after 65,535 iterations, so each is made slow.
pub fn make_hanging_sketch() -> String {
    let loop_body = "x = sin(x) + tan(x * 1.1) + 2.0; ".repeat(30);
    make_sketch(
        &format!("float spin(float x) {{ while (x != -7.0) {{ {loop_body} }} return x; }}"),
        "spin(p.x + p.y)",
    )
}

#[track_caller]
pub fn wait_until(description: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(25), "timed out waiting until: {description}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[track_caller]
pub fn assert_contains(text: &str, substrings: &[&str]) {
    for substring in substrings {
        assert!(text.contains(substring), "`{substring}` is not in:\n{text}");
    }
}

pub fn send_signal(name: &str, process_id: u32) {
    assert!(
        Command::new("sh").args(["-c", &format!("kill -{name} {process_id}")]).status().unwrap().success()
    );
}

/// A child process that is killed on drop.
pub struct ChildGuard(pub Child);

impl Drop for ChildGuard {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// A temporary directory to run commands in, with its own data directory for the history.
pub struct TestDirectory(tempfile::TempDir);

impl TestDirectory {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("glyphtoy test ").tempdir().unwrap())
    }

    pub fn with_file(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let directory = Self::new();
        directory.write_file(name, contents);
        directory
    }

    pub fn get_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write_file(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.get_path(name).parent().unwrap()).unwrap();
        fs::write(self.get_path(name), contents).unwrap();
    }

    pub fn read_text(&self, name: &str) -> String {
        String::from_utf8_lossy(&self.read_bytes(name)).into()
    }

    pub fn read_bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.get_path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn list_names(&self, subdirectory: &str) -> Vec<String> {
        let entries = fs::read_dir(self.get_path(subdirectory)).into_iter().flatten();
        let mut names: Vec<String> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Builds a shell command in which `glyphtoy` is the program under test. `GLYPHTOY` overrides its path.
    pub fn build_shell(&self, line: &str) -> Command {
        let mut command = Command::new("sh");
        let program = std::env::var_os("GLYPHTOY").unwrap_or(env!("CARGO_BIN_EXE_glyphtoy").into());
        let bin_directory = Path::new(&program).parent().unwrap().display();
        command.args(["-c", line]).current_dir(self.0.path());
        command.env("PATH", format!("{bin_directory}:{}", std::env::var("PATH").unwrap()));
        command.env("XDG_DATA_HOME", self.get_path(".data")).env("SHADERS", get_repo_path("shaders"));
        command.env("FONTCONFIG_FILE", get_font_config());
        // This setting stops the client from searching for another sound server.
        command.env("PULSE_SERVER", "unix:/nonexistent/no-sound-in-tests");
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command
    }

    pub fn build_command(&self, arguments: &str) -> Command {
        self.build_shell(&format!("exec glyphtoy {arguments}"))
    }

    #[track_caller]
    pub fn expect_status(&self, status: i32, line: &str) -> Output {
        let output = self.build_shell(line).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{line}\n{}", String::from_utf8_lossy(&output.stderr));
        output
    }

    /// Runs `glyphtoy` with `arguments`, asserts exit status 0, and returns its standard error.
    #[track_caller]
    pub fn run_ok(&self, arguments: &str) -> String {
        String::from_utf8(self.expect_status(0, &format!("glyphtoy {arguments}")).stderr).unwrap()
    }

    #[track_caller]
    pub fn assert_fails(&self, arguments: &str, expected: &[&str]) {
        assert_contains(
            &String::from_utf8_lossy(&self.expect_status(1, &format!("glyphtoy {arguments}")).stderr),
            expected,
        );
    }

    /// Runs a shell command line, asserts exit status 0, and returns its standard output.
    #[track_caller]
    pub fn run_shell(&self, line: &str) -> String {
        String::from_utf8(self.expect_status(0, line).stdout).unwrap()
    }

    #[track_caller]
    pub fn render_image(&self, arguments: &str) -> RgbaImage {
        let size = if arguments.contains("--size") { "" } else { "--size 8x8" };
        let png = self.expect_status(0, &format!("glyphtoy render {arguments} {size} -o -")).stdout;
        image::load_from_memory(&png).unwrap().into_rgba8()
    }

    /// Renders an image, asserts that it has one opaque color, and returns that color.
    #[track_caller]
    pub fn render_color(&self, arguments: &str) -> [u8; 3] {
        let rendered = self.render_image(arguments);
        let [red, green, blue, _] = rendered[(0, 0)].0;
        assert!(
            rendered.pixels().all(|pixel| pixel.0 == [red, green, blue, 255]),
            "{arguments} does not render one opaque color"
        );
        [red, green, blue]
    }

    /// Asserts that the GLSL `condition` is true in a sketch that starts with `head`.
    #[track_caller]
    pub fn assert_glsl(&self, head: &str, condition: &str) {
        self.write_file("holds.glsl", make_assert_sketch(head, condition));
        assert_eq!(self.render_color("holds.glsl"), GREEN, "{condition}");
    }

    /// Returns the ids of the running processes whose working directory is this one.
    pub fn list_processes(&self) -> Vec<u32> {
        let has_same_cwd =
            |id: &u32| fs::read_link(format!("/proc/{id}/cwd")).is_ok_and(|cwd| cwd == self.0.path());
        fs::read_dir("/proc")
            .unwrap()
            .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
            .filter(has_same_cwd)
            .collect()
    }
}

/// Bakes a `directive` that binds `t`, and returns the texture with the top row first.
#[track_caller]
pub fn bake_gray(directive: &str) -> Gray16Image {
    bake_image(directive).into_luma16()
}

#[track_caller]
pub fn bake_image(directive: &str) -> image::DynamicImage {
    let directory = TestDirectory::with_file("a.glsl", make_sketch(&format!("// {directive}"), "0"));
    let png = directory.expect_status(0, "glyphtoy bake a.glsl --uniform t -o -").stdout;
    image::load_from_memory(&png).unwrap()
}

/// File name prefixes of the only fonts that are visible to the tests.
const FONTS: &str = "DejaVuSans.ttf DejaVuSans-Bold.ttf DejaVuSerif.ttf NotoSansCJK-Regular NotoSansCJK-Bold NotoColorEmoji \
                     NotoSansHebrew-Regular NotoSansHebrew-Bold NotoRashiHebrew-Regular NotoRashiHebrew-Bold \
                     NotoSansArabic-Regular NotoSansDevanagari-Regular FiraCode-Regular.ttf FiraCode-Retina.ttf";

/// Returns the path of a fontconfig file for [`FONTS`] and the variable Inter, which excludes all other fonts.
fn get_font_config() -> &'static Path {
    static CONFIGURATION: LazyLock<PathBuf> = LazyLock::new(|| {
        let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fonts");
        let script = format!(
            r#"set -e; mkdir -p "$0/files"; cd "$0"
            for name in {FONTS}; do ln -sf "$(fc-list -f '%{{file}}\n' | grep -Fm1 "/$name")" files; done
            ln -sf "$(fc-list -f '%{{file}}\n' :variable=true | grep /Inter | grep -vi 'italic\|display' | sort | head -1)" files
            echo "<fontconfig><dir>$0/files</dir><cachedir>$0/cache</cachedir></fontconfig>" > fonts.conf"#
        );
        let status = Command::new("sh").args(["-c", &script]).arg(&directory).status().unwrap();
        assert!(status.success(), "a font that the tests need is not installed");
        directory.join("fonts.conf")
    });
    &CONFIGURATION
}

pub fn find_font_file(pattern: &str) -> String {
    let listed = TestDirectory::new().run_shell(&format!("fc-list -f '%{{file}}\\n' | grep -F '{pattern}'"));
    listed.lines().next().unwrap().into()
}

/// Returns the family and the path of the variable Inter, which distributions name differently.
pub fn find_variable_font() -> (String, String) {
    let line = "fc-list -f '%{family[0]}|%{file}\\n' :variable=true | grep ^Inter | grep -vi 'italic\\|display' | sort";
    let listed = TestDirectory::new().run_shell(line);
    listed.lines().next().unwrap().split_once('|').map(|(family, file)| (family.into(), file.into())).unwrap()
}

#[track_caller]
pub fn assert_glsl(head: &str, condition: &str) {
    TestDirectory::new().assert_glsl(head, condition);
}
