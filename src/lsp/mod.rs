//! The language server, which exposes `analysis` through the Language Server Protocol on stdin and stdout.
//!
//! One thread handles requests. A second computes parser diagnostics after each change, and a third bakes and
//! compiles in a worker, so neither a slow check nor a hung driver delays a response.

mod checker;
mod compiler;
mod dependents;
mod open_files;
mod positions;
mod publisher;
mod requests;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::time::Duration;

use gen_lsp_types::{InitializeResult, ServerInfo, Uri};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde::Deserialize;
use serde_json::Value;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::system::threads::spawn_parser;
use checker::CheckRequest;
use open_files::OpenFiles;
use publisher::Publisher;
use requests::{RequestError, RequestHandler};

/// Serves one client until it disconnects, with `timeout` for each compile. Returns whether the client sent
/// `shutdown` first, as the protocol requires.
pub fn serve_requests(root: Option<&Path>, timeout: Duration) -> Result<bool> {
    let canonicalize =
        |root: &Path| root.canonicalize().map_err(|error| Diagnostic::io("open the root", root, error));
    let root = root.map(canonicalize).transpose()?;
    let (connection, threads) = Connection::stdio();
    let server = spawn_parser(move || {
        LanguageServer::from_connection(connection, root, timeout).map(LanguageServer::run_message_loop)
    })?;
    let was_shut_down =
        server.join().map_err(|_| Diagnostic::error("the language server thread panicked"))??;
    // Waits for the writer thread, which may still be sending the last response.
    threads.join().map_err(make_protocol_error)?;
    Ok(was_shut_down)
}

fn make_protocol_error(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("language server protocol error: {cause}"))
        .help("`glyphtoy lsp` must be started by an editor that uses the Language Server Protocol")
}

struct LanguageServer {
    connection: Connection,
    files: OpenFiles,
    publisher: Publisher,
    checker: Sender<CheckRequest>,
    supports_markdown: bool,
}

/// The parameters of any notification about a document.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DocumentParams {
    text_document: TextDocument,
    /// Each change holds the full text, since the server requests full synchronization.
    #[serde(default)]
    content_changes: Vec<ContentChange>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TextDocument {
    uri: Uri,
    version: Option<i32>,
    text: Option<String>,
    #[serde(default)]
    language_id: String,
}

#[derive(Deserialize)]
struct ContentChange {
    text: String,
}

impl LanguageServer {
    fn from_connection(connection: Connection, root: Option<PathBuf>, timeout: Duration) -> Result<Self> {
        let (id, parameters) = connection.initialize_start().map_err(make_protocol_error)?;
        let server_info = ServerInfo::new("glyphtoy".into(), Some(env!("CARGO_PKG_VERSION").into()));
        let result =
            serde_json::to_value(InitializeResult::new(requests::build_capabilities(), Some(server_info)));
        connection
            .initialize_finish(id, result.map_err(make_protocol_error)?)
            .map_err(make_protocol_error)?;

        let formats = parameters["capabilities"]["textDocument"]["hover"]["contentFormat"].as_array();
        let supports_markdown = formats.is_some_and(|formats| formats.contains(&"markdown".into()));
        let to_editor = connection.sender.clone();
        let publisher = Publisher::new(move |message| drop(to_editor.send(message)));
        let compiler = compiler::spawn_compiler(publisher.clone(), timeout)?;
        let checker = checker::spawn_checker(publisher.clone(), compiler)?;
        Ok(Self { connection, files: OpenFiles::new(root), publisher, checker, supports_markdown })
    }

    fn run_message_loop(mut self) -> bool {
        let mut is_shut_down = false;
        while let Ok(message) = self.connection.receiver.recv() {
            match message {
                Message::Request(request) => {
                    let response = if is_shut_down {
                        let code = ErrorCode::InvalidRequest as i32;
                        Response::new_err(request.id, code, "the server has been shut down".into())
                    } else if request.method == "shutdown" {
                        is_shut_down = true;
                        Response::new_ok(request.id, Value::Null)
                    } else {
                        self.handle_request(request)
                    };
                    self.publisher.send_message(response.into());
                }
                Message::Notification(notification) if notification.method == "exit" => break,
                Message::Notification(notification) => self.handle_notification(notification),
                Message::Response(_) => {}
            }
        }
        self.publisher.disconnect_client();
        is_shut_down
    }

    fn handle_request(&self, Request { id, method, params }: Request) -> Response {
        let handler = RequestHandler {
            files: &self.files,
            publisher: &self.publisher,
            supports_markdown: self.supports_markdown,
        };
        // Requests are read-only, so the server can continue after a panic in a handler.
        let handled = catch_unwind(AssertUnwindSafe(|| handler.dispatch_request(&method, params)));
        let make_error = || RequestError {
            code: ErrorCode::InternalError,
            message: format!("the handler for {method} panicked"),
        };
        match handled.unwrap_or_else(|_| Err(make_error())) {
            Ok(result) => Response::new_ok(id, result),
            Err(error) => Response::new_err(id, error.code as i32, error.message),
        }
    }

    fn handle_notification(&mut self, Notification { method, params }: Notification) {
        let Ok(mut parameters) = serde_json::from_value::<DocumentParams>(params) else { return };
        let TextDocument { uri, version, text, language_id } = parameters.text_document;
        let mut edited_file = None;
        match (method.as_str(), text, parameters.content_changes.pop()) {
            ("textDocument/didOpen", Some(text), _) => {
                self.files.open_document(&uri, &language_id, version, &text)
            }
            ("textDocument/didChange", _, Some(change)) => {
                edited_file = self.files.change_document(&uri, version, &change.text);
            }
            ("textDocument/didClose", ..) => self.files.close_document(&uri),
            ("textDocument/didSave", ..) => self.files.invalidate_dependents(),
            _ => return,
        }
        let _ = self.checker.send(CheckRequest { files: self.files.clone(), edited_file });
    }
}
