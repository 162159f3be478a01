//! The parent's non-blocking handle to a worker process.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use super::protocol::{Activity, REPLY_PREFIX, Reply, Request, SUBCOMMAND};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::texture::Texture;
use crate::sketch::scene::Scene;
use crate::system::cleanup;
use crate::system::pipe::enlarge_buffer;
use crate::system::process_group::ProcessGroup;

/// A worker process, which is killed when this is dropped.
pub struct Worker {
    process_id: u32,
    requests: Sender<Request>,
    /// The keys of the textures that the worker is known to have loaded.
    textures: Vec<u64>,
}

impl Worker {
    /// Starts a worker with `timeout` for each compile and frame. `on_reply` runs on another thread.
    pub fn spawn_process(timeout: Duration, on_reply: impl FnMut(Reply) + Send + 'static) -> Result<Self> {
        Self::spawn_with_output(timeout, Stdio::inherit(), on_reply)
    }

    /// Like [`Self::spawn_process`], with `output` as the worker's stdout.
    pub fn spawn_with_output(
        timeout: Duration,
        output: Stdio,
        on_reply: impl FnMut(Reply) + Send + 'static,
    ) -> Result<Self> {
        let make_error = |error| Diagnostic::error(format!("cannot start the worker process: {error}"));
        // `/proc/self/exe` still refers to the running version after an upgrade replaces the file.
        let program = if cfg!(target_os = "linux") {
            "/proc/self/exe".into()
        } else {
            std::env::current_exe().map_err(make_error)?
        };
        let (mut to_worker, from_worker, process_id) = {
            let ((input, to_worker), (from_worker, errors)) =
                (std::io::pipe().map_err(make_error)?, std::io::pipe().map_err(make_error)?);
            let mut command = Command::new(program);
            command
                .args([SUBCOMMAND, &timeout.as_secs_f64().to_string()])
                .stdin(input)
                .stdout(output)
                .stderr(errors);
            #[cfg(unix)]
            std::os::unix::process::CommandExt::arg0(&mut command, "glyphtoy");
            let mut registry = cleanup::lock_registry();
            let child = ProcessGroup::spawn(&mut command).map_err(make_error)?;
            let process_id = child.id();
            registry.children.push(child);
            (to_worker, from_worker, process_id)
        };
        enlarge_buffer(&to_worker);

        let (requests, queue) = channel::<Request>();
        std::thread::spawn(move || {
            // A failed write means that the worker has exited, which the reader thread reports.
            queue.iter().try_for_each(|request| {
                let bytes = postcard::to_vec(&request).ok()?;
                to_worker
                    .write_all(&bytes.len().to_ne_bytes())
                    .and_then(|()| to_worker.write_all(&bytes))
                    .ok()
            })
        });
        std::thread::spawn(move || read_replies(from_worker, process_id, on_reply));
        Ok(Self { process_id, requests, textures: Vec::new() })
    }

    pub fn send_request(&self, request: Request) {
        let _ = self.requests.send(request);
    }

    /// Sends [`Request::Load`]. Call [`Self::mark_loaded`] if it succeeds.
    pub fn load_scene(&self, scene: &Scene) {
        let mut scene = scene.clone();
        for texture in scene.textures.iter_mut().filter(|texture| self.textures.contains(&texture.key)) {
            *texture = Arc::new(Texture { key: texture.key, extent: texture.extent, texels: Vec::new() });
        }
        self.send_request(Request::Load(scene));
    }

    pub fn mark_loaded(&mut self, scene: &Scene) {
        self.textures = scene.textures.iter().map(|texture| texture.key).collect();
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        terminate_worker(self.process_id);
    }
}

fn terminate_worker(process_id: u32) -> Option<ExitStatus> {
    let child = {
        let children = &mut cleanup::lock_registry().children;
        let position = children.iter().position(|child| child.id() == process_id)?;
        children.swap_remove(position)
    };
    child.terminate()
}

fn read_replies(from_worker: impl Read, process_id: u32, mut on_reply: impl FnMut(Reply)) {
    let mut activity: Option<Activity> = None;
    let mut last_output = String::new();
    for line in BufReader::new(from_worker).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        match line.split_once(REPLY_PREFIX).and_then(|(_, json)| serde_json::from_str(json).ok()) {
            Some(Reply::Working(current)) => activity = Some(current),
            Some(terminated @ Reply::Terminated(_)) => return on_reply(terminated),
            Some(reply) => on_reply(reply),
            None if line.trim().is_empty() || line.starts_with("note:") => {}
            None => last_output = format!("; last output: {line}"),
        }
    }
    // There is no status if the parent terminated the worker.
    if let Some(status) = terminate_worker(process_id) {
        let details = format!("{status}{last_output}");
        let make_exit_error =
            || Diagnostic::error(format!("the worker process exited unexpectedly ({details})"));
        on_reply(Reply::Terminated(
            activity.map_or_else(make_exit_error, |activity| activity.make_crash_error(&details)),
        ));
    }
}
