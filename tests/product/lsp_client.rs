//! A Language Server Protocol client for tests.

use std::io::BufReader;
use std::process::Stdio;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use lsp_server::{Message, Notification, Request};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::support::*;

pub struct Editor<'a> {
    directory: &'a TestDirectory,
    server: ChildGuard,
    messages: Receiver<Message>,
    /// Notifications that no test has consumed yet.
    pub notifications: Vec<Notification>,
    /// The last request id or document version, which share this counter.
    last_id: i32,
    /// The name and the text of the most recently changed document.
    name: String,
    text: String,
    opened: Vec<String>,
}

/// Converts the byte `offset` in `text` to an LSP position, in UTF-16 units.
fn to_position(text: &str, offset: usize) -> Value {
    let line = text[..offset].rsplit('\n').next().unwrap();
    json!({ "line": text[..offset].matches('\n').count(), "character": line.encode_utf16().count() })
}

fn to_offset(text: &str, position: &Value) -> usize {
    let [line, character] = ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let before: Vec<u16> = text[start..].encode_utf16().take(character).collect();
    start + String::from_utf16(&before).unwrap().len()
}

pub fn slice_range<'a>(text: &'a str, range: &Value) -> &'a str {
    &text[to_offset(text, &range["start"])..to_offset(text, &range["end"])]
}

/// Applies `edits`, which are sorted by position, to `text`.
pub fn apply_edits(text: &str, edits: &Value) -> String {
    let mut text = text.to_owned();
    for edit in as_items(edits).iter().rev() {
        let bytes = to_offset(&text, &edit["range"]["start"])..to_offset(&text, &edit["range"]["end"]);
        text.replace_range(bytes, edit["newText"].as_str().unwrap());
    }
    text
}

pub fn as_items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Returns the string value of `key` in each of `items`.
pub fn collect_field<'a>(items: &'a Value, key: &str) -> Vec<&'a str> {
    as_items(items).iter().map(|item| item[key].as_str().unwrap()).collect()
}

impl<'a> Editor<'a> {
    pub fn start_server(directory: &'a TestDirectory) -> Self {
        Self::start_with_command(directory, "exec glyphtoy lsp")
    }

    pub fn start_with_command(directory: &'a TestDirectory, line: &str) -> Self {
        let mut child =
            directory.build_shell(line).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            while let Ok(Some(message)) = Message::read(&mut output) {
                let _ = sender.send(message);
            }
        });
        let (name, text) = Default::default();
        let server = ChildGuard(child);
        let mut editor = Self {
            directory,
            server,
            messages,
            notifications: Vec::new(),
            last_id: 0,
            name,
            text,
            opened: Vec::new(),
        };
        let capabilities = json!({ "textDocument": { "hover": { "contentFormat": ["markdown"] } } });
        editor.send_request("initialize", json!({ "capabilities": capabilities })).unwrap();
        editor.send_notification("initialized", json!({}));
        editor
    }

    /// Returns the file URI of `name`. A `name` with a colon is already a URI.
    pub fn get_uri(&self, name: &str) -> String {
        if name.contains(':') {
            return name.into();
        }
        const ESCAPED: &percent_encoding::AsciiSet =
            &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
        format!("file://{}", utf8_percent_encode(self.directory.get_path(name).to_str().unwrap(), ESCAPED))
    }

    fn send_message(&mut self, message: Message) {
        message.write(self.server.0.stdin.as_mut().unwrap()).unwrap();
    }

    pub fn send_notification(&mut self, method: &str, parameters: Value) {
        self.send_message(Notification::new(method.into(), parameters).into());
    }

    fn receive_message(&mut self) -> Message {
        self.messages.recv_timeout(Duration::from_secs(60)).expect("the server sends a well-formed message")
    }

    /// Sends a request and waits for its result. An error is returned as its code and message.
    pub fn send_request(&mut self, method: &str, parameters: Value) -> Result<Value, String> {
        self.last_id += 1;
        self.send_message(Request::new(self.last_id.into(), method.into(), parameters).into());
        loop {
            match self.receive_message() {
                Message::Response(response) => {
                    return response
                        .response_result
                        .map_err(|error| format!("{}: {}", error.code, error.message));
                }
                Message::Notification(notification) => self.notifications.push(notification),
                Message::Request(request) => panic!("{request:?}"),
            }
        }
    }

    /// Sets the unsaved text of the document `name`, and opens it if necessary.
    pub fn set_text(&mut self, name: &str, text: &str) {
        self.last_id += 1;
        (self.name, self.text) = (name.into(), text.into());
        let mut document = json!({ "uri": self.get_uri(name), "version": self.last_id });
        if self.opened.contains(&self.name) {
            let changes = json!([{ "text": text }]);
            self.send_notification(
                "textDocument/didChange",
                json!({ "textDocument": document, "contentChanges": changes }),
            );
        } else {
            self.opened.push(name.into());
            document["text"] = text.into();
            self.send_notification("textDocument/didOpen", json!({ "textDocument": document }));
        }
    }

    /// Sends a request for the most recently changed document, at the `|` in `marked`, a substring of its text.
    pub fn try_request_at(
        &mut self,
        method: &str,
        marked: &str,
        mut parameters: Value,
    ) -> Result<Value, String> {
        let match_offset = self
            .text
            .find(&marked.replace('|', ""))
            .unwrap_or_else(|| panic!("the document does not contain {marked}"));
        let cursor = to_position(&self.text, match_offset + marked.find('|').unwrap_or(0));
        parameters["textDocument"] = json!({ "uri": self.get_uri(&self.name) });
        parameters["position"] = cursor.clone();
        if parameters["range"].is_null() {
            parameters["range"] = json!({ "start": cursor, "end": cursor });
        }
        self.send_request(&format!("textDocument/{method}"), parameters)
    }

    #[track_caller]
    pub fn request_at(&mut self, method: &str, marked: &str) -> Value {
        self.try_request_at(method, marked, json!({})).unwrap()
    }

    /// Waits for the next notification that satisfies `is_match`, and returns its parameters.
    pub fn wait_for_notification(&mut self, is_match: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.notifications.iter().position(|pending| is_match(&pending.params)) {
                return self.notifications.remove(index).params;
            }
            let Message::Notification(notification) = self.receive_message() else {
                panic!("expected a notification")
            };
            self.notifications.push(notification);
        }
    }

    /// Sets the text, and returns the front end's diagnostics and then those that include the driver's.
    pub fn check_text(&mut self, name: &str, text: &str) -> [Value; 2] {
        self.set_text(name, text);
        let version = self.last_id;
        [(); 2]
            .map(|()| self.wait_for_notification(|params| params["version"] == version)["diagnostics"].take())
    }

    /// Shuts the server down, and returns its exit status.
    pub fn shut_down_server(mut self) -> Option<i32> {
        self.send_request("shutdown", Value::Null).unwrap();
        self.send_notification("exit", Value::Null);
        self.server.0.wait().unwrap().code()
    }
}
