//! Serves a site from memory on the loopback address, and rebuilds it on every save.

use std::net::Ipv4Addr;
use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use percent_encoding::percent_decode_str;
use tiny_http::{Header, Request, Response};

use super::{PreviewSite, Site, SiteBuilder};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::system::files::Files;
use crate::system::threads::spawn_parser;
use crate::system::watcher::Watcher;

/// Timeout of a long-polling request to `/changes`, after which the page polls again.
const POLL_TIMEOUT: Duration = Duration::from_secs(20);

const HTML: &str = "text/html; charset=utf-8";

struct LatestBuild {
    build: Mutex<Arc<PreviewSite>>,
    changed: Condvar,
}

pub struct PreviewServer {
    http: tiny_http::Server,
}

impl PreviewServer {
    /// Binds to `port`, or to the first free port from 8000 if `port` is `None`.
    pub fn bind_port(port: Option<u16>) -> Result<Self> {
        let bind = |port| tiny_http::Server::http((Ipv4Addr::LOCALHOST, port));
        let http = match port {
            Some(port) => bind(port),
            None => (8000..8020).find_map(|port| bind(port).ok()).map_or_else(|| bind(0), Ok),
        };
        let to_diagnostic =
            |error| Diagnostic::error(format!("cannot listen on port {}: {error}", port.unwrap_or(0)));
        Ok(Self {
            http: http.map_err(|error| to_diagnostic(error).help("choose another port with `--port`"))?,
        })
    }

    pub fn get_url(&self) -> String {
        format!("http://{}/", self.http.server_addr())
    }

    /// Serves until the process exits, calling `on_build` after each build.
    pub fn serve_site(
        self,
        mut builder: SiteBuilder,
        files: &Files,
        mut on_build: impl FnMut(&Site),
    ) -> Result<()> {
        let mut watcher = Watcher::<()>::new()?;
        let mut files = files.reopen_files();
        // Build numbers start at the current timestamp, so that a page left open from a previous run reloads too.
        let first_number = jiff::Timestamp::now().as_millisecond().cast_unsigned();
        let mut build = Arc::new(builder.build_preview(&mut files, first_number));
        let latest = Arc::new(LatestBuild { build: Mutex::new(Arc::clone(&build)), changed: Condvar::new() });
        let served = Arc::clone(&latest);
        std::thread::spawn(move || {
            for request in self.http.incoming_requests() {
                dispatch_request(request, &served);
            }
        });
        loop {
            on_build(&build.site);
            watcher.wait_for_change(&files);
            files = files.reopen_files();
            let next = Arc::new(builder.build_preview(&mut files, build.number + 1));
            *latest.build.lock().unwrap_or_else(PoisonError::into_inner) = Arc::clone(&next);
            latest.changed.notify_all();
            build = next;
        }
    }
}

struct HttpResponse {
    status: u16,
    content_type: &'static str,
    body: Arc<[u8]>,
}

fn dispatch_request(request: Request, latest: &Arc<LatestBuild>) {
    let latest = Arc::clone(latest);
    // If no thread can start, the request is dropped, which sends status 500.
    let _ = spawn_parser(move || {
        let HttpResponse { status, content_type, body } = handle_request(&request, &latest);
        let range = get_header(&request, "Range").and_then(|value| parse_byte_range(value, body.len()));
        let range = range.filter(|_| status == 200);
        let content_range =
            range.as_ref().map(|range| format!("bytes {}-{}/{}", range.start, range.end - 1, body.len()));
        let (status, body) = range.map_or((status, &*body), |range| (206, &body[range]));
        let headers = [
            // Browsers can seek in audio and video only through range requests.
            ("Accept-Ranges", "bytes"),
            ("Content-Type", content_type),
            ("Cache-Control", "no-cache"),
            ("X-Content-Type-Options", "nosniff"),
        ];
        let headers =
            headers.into_iter().chain(content_range.as_deref().map(|value| ("Content-Range", value)));
        let headers = headers.filter_map(|(name, value)| Header::from_bytes(name, value).ok()).collect();
        // Write errors are ignored, since the client may have disconnected.
        let response = Response::new(status.into(), headers, body, Some(body.len()), None);
        let _ = request.respond(response.with_chunked_threshold(usize::MAX));
    });
}

fn get_header<'a>(request: &'a Request, name: &'static str) -> Option<&'a str> {
    request.headers().iter().find(|header| header.field.equiv(name)).map(|header| header.value.as_str())
}

/// Parses a `Range` header of the form `bytes=FIRST-[LAST]`. For any other form, the whole body is sent.
fn parse_byte_range(value: &str, byte_count: usize) -> Option<Range<usize>> {
    let (first, last) = value.strip_prefix("bytes=")?.split_once('-')?;
    let end = if last.is_empty() { byte_count } else { last.parse::<usize>().ok()?.saturating_add(1) };
    Some(first.parse().ok()?..end.min(byte_count)).filter(|range| !range.is_empty())
}

fn handle_request(request: &Request, latest: &LatestBuild) -> HttpResponse {
    let build_text_response = |status, text: &str| HttpResponse {
        status,
        content_type: "text/plain",
        body: text.as_bytes().into(),
    };
    // Check the host to prevent DNS rebinding, by which another site could read these pages.
    let host = get_header(request, "Host");
    if !host.is_none_or(|host| matches!(host.split(':').next(), Some("127.0.0.1" | "localhost"))) {
        return build_text_response(403, "invalid Host header: expected 127.0.0.1 or localhost");
    }
    let (path, query) = request.url().split_once('?').unwrap_or((request.url(), ""));
    let locked = latest.build.lock().unwrap_or_else(PoisonError::into_inner);
    if path == "/changes" {
        let waited = latest
            .changed
            .wait_timeout_while(locked, POLL_TIMEOUT, |build| build.number.to_string() == query);
        let (build, _) = waited.unwrap_or_else(PoisonError::into_inner);
        return build_text_response(200, &build.number.to_string());
    }
    let build = Arc::clone(&locked);
    drop(locked);
    let mut name = percent_decode_str(path.trim_start_matches('/')).decode_utf8_lossy().into_owned();
    if path.ends_with('/') {
        name += "index.html";
    }
    let Some(body) = build.get_file(&name) else {
        if name.ends_with(".html") {
            return HttpResponse {
                status: 404,
                content_type: HTML,
                body: build.render_placeholder().into_bytes().into(),
            };
        }
        return build_text_response(404, &format!("file not found: {name}"));
    };
    let content_type = match name.rsplit('.').next() {
        Some("html") => HTML,
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("mp4" | "m4v" | "mov") => "video/mp4",
        Some("ogv") => "video/ogg",
        Some("mp3") => "audio/mpeg",
        Some("m4a") => "audio/mp4",
        Some("aac") => "audio/aac",
        Some("wav") => "audio/wav",
        Some("flac") => "audio/flac",
        Some("ogg" | "oga" | "opus") => "audio/ogg",
        Some("webm") => "video/webm",
        Some("pdf") => "application/pdf",
        // The remaining files are images and shaders.
        _ => image::ImageFormat::from_path(&name)
            .map_or("text/plain; charset=utf-8", |format| format.to_mime_type()),
    };
    HttpResponse { status: 200, content_type, body }
}
