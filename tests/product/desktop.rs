//! Runs the real window on a dedicated Xvfb server.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::process::Stdio;

use crate::support::*;

pub struct Desktop {
    pub program: ChildGuard,
    display: String,
    server: ChildGuard,
    screen: TestDirectory,
    pub directory: TestDirectory,
}

fn spawn_program(directory: &TestDirectory, display: &str, variables: &str, arguments: &str) -> ChildGuard {
    let line = format!("exec env {variables} glyphtoy {arguments} --timings 2>.log");
    ChildGuard(directory.build_shell(&line).env("DISPLAY", display).spawn().unwrap())
}

impl Desktop {
    /// Runs `glyphtoy ARGUMENTS` in `directory`, with its standard error redirected to `.log`.
    pub fn launch_window(directory: TestDirectory, arguments: &str) -> Self {
        Self::launch_with_environment(directory, "", arguments)
    }

    pub fn launch_with_environment(directory: TestDirectory, variables: &str, arguments: &str) -> Self {
        let screen = TestDirectory::new();
        let mut server =
            screen.build_shell("exec Xvfb -displayfd 1 -screen 0 1280x720x24 -nocursor -noreset -fbdir .");
        let mut server = ChildGuard(server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let number =
            BufReader::new(server.0.stdout.take().unwrap()).lines().next().expect("Xvfb starts").unwrap();
        let display = format!(":{number}");
        let program = spawn_program(&directory, &display, variables, arguments);
        let desktop = Self { program, display, server, screen, directory };
        desktop.focus_window();
        desktop
    }

    /// Restarts the program, which must have exited.
    pub fn relaunch_window(&mut self, arguments: &str) {
        self.program = spawn_program(&self.directory, &self.display, "", arguments);
        self.focus_window();
    }

    fn focus_window(&self) {
        wait_until("the window opens", || {
            self.try_xdotool("search --onlyvisible --name Glyphtoy windowfocus --sync")
        });
        self.run_xdotool("mousemove 1279 400");
    }

    fn try_xdotool(&self, arguments: &str) -> bool {
        self.screen
            .build_shell(&format!("xdotool {arguments}"))
            .env("DISPLAY", &self.display)
            .status()
            .unwrap()
            .success()
    }

    pub fn run_xdotool(&self, arguments: &str) {
        assert!(self.try_xdotool(arguments), "{arguments}");
    }

    /// Returns the pixels of a screen rectangle in row-major order, from its top left.
    pub fn read_pixels(&self, [left, top, width, height]: [usize; 4]) -> Vec<[u8; 3]> {
        let (file, mut header) = (File::open(self.screen.get_path("Xvfb_screen0")).unwrap(), [[0; 4]; 25]);
        file.read_exact_at(header.as_flattened_mut(), 0).unwrap();
        let [header_bytes, row_bytes, colors] =
            [0, 12, 19].map(|field| u32::from_be_bytes(header[field]) as usize);
        let row = |y: usize| {
            let mut row = vec![[0; 4]; width];
            file.read_exact_at(
                row.as_flattened_mut(),
                (header_bytes + 12 * colors + y * row_bytes + 4 * left) as u64,
            )
            .unwrap();
            row.into_iter().map(|[blue, green, red, _]| [red, green, blue])
        };
        (top..top + height).flat_map(row).collect()
    }

    pub fn read_pixel(&self, x: usize, y: usize) -> [u8; 3] {
        self.read_pixels([x, y, 1, 1])[0]
    }

    /// Returns the color of the rendered image, at a pixel that no overlay covers.
    pub fn read_color(&self) -> [u8; 3] {
        self.read_pixel(100, 100)
    }

    #[track_caller]
    pub fn wait_for_color(&self, color: [u8; 3]) {
        wait_until(&format!("the image color is {color:?}"), || self.read_color() == color);
    }

    #[track_caller]
    pub fn wait_for_log(&self, text: &str) {
        wait_until(text, || self.directory.read_text(".log").contains(text));
    }

    /// Waits until `area` contains `color`, and returns the position of its first pixel.
    #[track_caller]
    pub fn find_color(&self, color: [u8; 3], area: [usize; 4]) -> (usize, usize) {
        let mut index = None;
        wait_until(&format!("{color:?} is in {area:?}"), || {
            index = self.read_pixels(area).iter().position(|pixel| *pixel == color);
            index.is_some()
        });
        index.map(|index| (area[0] + index % area[2], area[1] + index / area[2])).unwrap()
    }

    /// Waits for a solid block of `color`, at least 100x2 pixels, in `area`. Returns the columns of the first
    /// such block and its top row. Text and separator lines are too thin to match.
    #[track_caller]
    pub fn find_block(&self, color: [u8; 3], area: [usize; 4]) -> (Range<usize>, usize) {
        let [left, top, width, _] = area;
        let mut block = None;
        wait_until(&format!("a block of {color:?} is in {area:?}"), || {
            let pixels = self.read_pixels(area);
            let is_solid: Vec<bool> =
                pixels.iter().zip(&pixels[width..]).map(|pair| pair == (&color, &color)).collect();
            block = is_solid.chunks(width).zip(top..).find_map(|(row, y)| {
                let start = row.windows(100).position(|run| !run.contains(&false))?;
                let length = row[start..].iter().take_while(|&&is_solid| is_solid).count();
                Some((left + start..left + start + length, y))
            });
            block.is_some()
        });
        block.unwrap()
    }

    /// Selects the XKB keyboard layout `name`, such as `ru`.
    pub fn set_keyboard_layout(&self, name: &str) {
        self.screen.expect_status(0, &format!("setxkbmap -display {} {name}", self.display));
    }

    /// Clicks at (`x`, `y`) until `is_done`, because the target may not have been laid out yet.
    #[track_caller]
    pub fn click_until(&self, x: usize, y: usize, is_done: impl Fn() -> bool) {
        self.locate_and_click_until(|| (x, y), is_done);
    }

    /// Like [`Self::click_until`], but calls `locate` before each click, because the target may still move.
    #[track_caller]
    pub fn locate_and_click_until(&self, locate: impl Fn() -> (usize, usize), is_done: impl Fn() -> bool) {
        wait_until("a click takes effect", || {
            is_done() || {
                let (x, y) = locate();
                self.run_xdotool(&format!("mousemove {x} {y} sleep 0.2 click 1 sleep 0.8"));
                is_done()
            }
        });
    }

    /// Lists the history files whose names end in `extension`.
    pub fn list_history_files(&self, extension: &str) -> Vec<String> {
        let histories = self
            .directory
            .list_names(".data/glyphtoy/history")
            .into_iter()
            .map(|name| format!(".data/glyphtoy/history/{name}"));
        let paths = histories.flat_map(|history_path| {
            self.directory
                .list_names(&history_path)
                .into_iter()
                .map(move |name| format!("{history_path}/{name}"))
        });
        paths.filter(|path| path.ends_with(extension)).collect()
    }
}

impl Drop for Desktop {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!(
                "The image color is {:?}, and the log is:\n{}",
                self.read_color(),
                self.directory.read_text(".log")
            );
        }
        // On SIGTERM, Xvfb removes its socket.
        send_signal("TERM", self.server.0.id());
        self.server.0.wait().unwrap();
    }
}
