//! Request handlers, which call `analysis` and convert its results to the protocol's types.

use std::collections::HashMap;
use std::path::Path;

use gen_lsp_types::{
    ActiveParameter, CodeAction, CodeActionKind, CodeActionOptions, Color, ColorInformation,
    ColorPresentation, CompletionItem, CompletionItemKind, CompletionOptions, DocumentSymbol, Hover,
    Location, MarkupContent, MarkupKind, ParameterInformation, Position, Range, RenameOptions, SaveOptions,
    ServerCapabilities, SignatureHelp, SignatureHelpOptions, SignatureInformation, SymbolKind,
    TextDocumentIdentifier, TextDocumentSyncKind, TextDocumentSyncOptions, TextEdit, WorkspaceEdit,
};
use lsp_server::ErrorCode;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::open_files::OpenFiles;
use super::positions::EditorText;
use super::publisher::Publisher;
use crate::analysis::{self, CompletionKind, FileRange, OutlineSymbol, Workspace};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::glsl::symbols::DefinitionKind;
use crate::listing::make_fence;

pub fn build_capabilities() -> ServerCapabilities {
    let to_strings = |characters: &[char]| Some(characters.iter().map(ToString::to_string).collect());
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::Full),
        save: Some(SaveOptions::new(Some(false)).into()),
        ..Default::default()
    };
    let code_action_kinds = Some(vec![CodeActionKind::QuickFix]);
    ServerCapabilities {
        text_document_sync: Some(sync.into()),
        completion_provider: Some(CompletionOptions {
            trigger_characters: to_strings(&analysis::TRIGGERS),
            ..Default::default()
        }),
        hover_provider: Some(true.into()),
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: to_strings(&['(', ',']),
            ..Default::default()
        }),
        definition_provider: Some(true.into()),
        references_provider: Some(true.into()),
        rename_provider: Some(RenameOptions::new(Some(true), Default::default()).into()),
        document_symbol_provider: Some(true.into()),
        color_provider: Some(true.into()),
        code_action_provider: Some(CodeActionOptions { code_action_kinds, ..Default::default() }.into()),
        ..Default::default()
    }
}

pub struct RequestError {
    pub code: ErrorCode,
    pub message: String,
}

pub struct RequestHandler<'a> {
    pub files: &'a OpenFiles,
    pub publisher: &'a Publisher,
    pub supports_markdown: bool,
}

/// The union of all requests' parameters. Each request sets only some of them.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RequestParameters {
    text_document: Option<TextDocumentIdentifier>,
    position: Position,
    range: Range,
    new_name: String,
    color: Color,
    context: Option<RequestContext>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RequestContext {
    trigger_character: Option<String>,
    include_declaration: bool,
}

/// The context of a request on a single document.
struct DocumentRequest<'a> {
    handler: &'a RequestHandler<'a>,
    files: &'a OpenFiles,
    file: &'a Path,
    text: EditorText,
    offset: usize,
    parameters: RequestParameters,
}

impl RequestHandler<'_> {
    pub fn dispatch_request(&self, method: &str, parameters: Value) -> Result<Value, RequestError> {
        let handle: fn(&DocumentRequest) -> Result<Value> = match method.strip_prefix("textDocument/") {
            Some("completion") => |request| serialize_result(handle_completion(request)),
            Some("hover") => |request| serialize_result(handle_hover(request)),
            Some("signatureHelp") => |request| serialize_result(handle_signature_help(request)),
            Some("definition") => |request| serialize_result(handle_definition(request)),
            Some("references") => |request| serialize_result(handle_references(request)),
            Some("prepareRename") => |request| serialize_result(handle_prepare_rename(request)),
            Some("rename") => |request| serialize_result(handle_rename(request)),
            Some("documentSymbol") => |request| serialize_result(handle_document_symbols(request)),
            Some("documentColor") => |request| serialize_result(handle_document_colors(request)),
            Some("colorPresentation") => |request| serialize_result(handle_color_presentation(request)),
            Some("codeAction") => |request| serialize_result(handle_code_actions(request)),
            Some(_) | None => {
                return Err(RequestError {
                    code: ErrorCode::MethodNotFound,
                    message: format!("unsupported method {method}"),
                });
            }
        };
        let make_error = |message| RequestError { code: ErrorCode::InvalidParams, message };
        let parameters: RequestParameters =
            serde_json::from_value(parameters).map_err(|error| make_error(error.to_string()))?;
        let document = parameters.text_document.as_ref();
        let uri = &document
            .ok_or_else(|| make_error(format!("{method} requires the parameter `textDocument`")))?
            .uri;
        let files = &self.files.with_active_buffer(uri);
        let file = files.resolve_path(uri).ok_or_else(|| make_error(format!("`{uri}` is not open")))?;
        let text = files.load_text(&file).map_err(to_request_error)?;
        let offset = text.to_offset(parameters.position);
        handle(&DocumentRequest { handler: self, files, file: &file, text, offset, parameters })
            .map_err(to_request_error)
    }
}

fn serialize_result(result: Result<impl Serialize>) -> Result<Value> {
    Ok(serde_json::to_value(result?).expect("the protocol's types serialize to JSON"))
}

fn to_request_error(Diagnostic { message, help, .. }: Diagnostic) -> RequestError {
    let message = help.map_or(message.clone(), |help| format!("{message}; {help}"));
    RequestError { code: ErrorCode::RequestFailed, message }
}

impl DocumentRequest<'_> {
    fn open_project(&self) -> Result<analysis::Project> {
        self.files.find_project(self.file)
    }

    fn convert_range(&self, range: &FileRange) -> Range {
        self.text.to_range(range.to_byte_range())
    }

    /// Returns the text of `file`. Unless it is open, its URI uses the same symbolic links as the requested
    /// document's.
    fn load_text(&self, file: &Path) -> Result<EditorText> {
        let text = self.files.load_text(file)?;
        let is_open = self.files.documents.contains_key(file);
        Ok(if is_open { text } else { EditorText { uri: self.text.resolve_uri(file), ..text } })
    }

    /// Converts `ranges`, which must be sorted by file, to protocol locations.
    fn convert_locations(&self, ranges: &[FileRange]) -> Result<Vec<Location>> {
        let mut locations = Vec::new();
        for file_ranges in ranges.chunk_by(|a, b| a.file == b.file) {
            let text = self.load_text(&file_ranges[0].file)?;
            locations.extend(
                file_ranges
                    .iter()
                    .map(|range| Location::new(text.uri.clone(), text.to_range(range.to_byte_range()))),
            );
        }
        Ok(locations)
    }
}

/// Converts `kind` to the protocol's kinds for a completion and for a symbol.
fn convert_kind(kind: CompletionKind) -> (CompletionItemKind, SymbolKind) {
    use CompletionItemKind as Item;
    use CompletionKind::Defined;
    use DefinitionKind::{Constant, Field, Function, Macro, Parameter, Structure, Uniform, Variable};
    match kind {
        Defined(Uniform | Variable | Parameter) => (Item::Variable, SymbolKind::Variable),
        Defined(Constant | Macro) => (Item::Constant, SymbolKind::Constant),
        Defined(Function) => (Item::Function, SymbolKind::Function),
        Defined(Structure) | CompletionKind::Type => (Item::Struct, SymbolKind::Struct),
        Defined(Field) => (Item::Field, SymbolKind::Field),
        CompletionKind::Keyword | CompletionKind::Directive => (Item::Keyword, SymbolKind::Key),
        CompletionKind::Option => (Item::Property, SymbolKind::Property),
        CompletionKind::Value => (Item::Value, SymbolKind::String),
        CompletionKind::File => (Item::File, SymbolKind::File),
        CompletionKind::Directory => (Item::Folder, SymbolKind::File),
        CompletionKind::Block => (Item::Module, SymbolKind::Module),
    }
}

fn handle_completion(request: &DocumentRequest) -> Result<Option<Vec<CompletionItem>>> {
    let Some(completions) =
        analysis::find_completions(&request.open_project()?, request.file, request.offset)
    else {
        return Ok(None);
    };
    // In code, `/` and `=` are operators and do not trigger completion.
    let trigger =
        request.parameters.context.as_ref().and_then(|context| context.trigger_character.as_deref());
    if completions.is_code && trigger.is_some_and(|trigger| trigger != ".") {
        return Ok(None);
    }
    let prefix_range = request.convert_range(&completions.prefix_range);
    let items = completions.items.iter().enumerate().map(|(index, item)| CompletionItem {
        label: item.text.to_string(),
        kind: Some(convert_kind(item.kind).0),
        detail: Some(item.detail.to_string()),
        sort_text: Some(format!("{index:05}")),
        // Editors agree on where an identifier starts, but not on where a path or font name does.
        text_edit: (!completions.is_code)
            .then(|| TextEdit::new(prefix_range, item.format_insertion()).into()),
        documentation: (!item.help.is_empty()).then(|| item.help.into()),
        ..Default::default()
    });
    Ok(Some(items.collect()))
}

fn handle_hover(request: &DocumentRequest) -> Result<Option<Hover>> {
    let Some(description) = analysis::describe_symbol(&request.open_project()?, request.file, request.offset)
    else {
        return Ok(None);
    };
    let supports_markdown = request.handler.supports_markdown;
    let mut parts = [description.code, description.help, description.comment];
    if supports_markdown {
        // Fences the author's text so that an untrusted comment cannot inject a link or an image.
        parts[0] = format_code_block("glsl", &parts[0]);
        parts[2] = format_code_block("text", &parts[2]);
    }
    let value = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n");
    let kind = if supports_markdown { MarkupKind::Markdown } else { MarkupKind::PlainText };
    Ok(Some(Hover::new(
        MarkupContent::new(kind, value).into(),
        Some(request.convert_range(&description.range)),
    )))
}

fn format_code_block(language: &str, text: &str) -> String {
    let fence = make_fence(text);
    if text.is_empty() { String::new() } else { format!("{fence}{language}\n{text}\n{fence}") }
}

fn handle_signature_help(request: &DocumentRequest) -> Result<Option<SignatureHelp>> {
    let Some(call) = analysis::find_signatures(&request.open_project()?, request.file, request.offset) else {
        return Ok(None);
    };
    let signatures = call.overloads.iter().map(|overload| {
        let labels =
            overload.compute_parameter_ranges().map(|bytes| (bytes.start as u32, bytes.end as u32).into());
        let parameters = labels.map(|label| ParameterInformation::new(label, None)).collect();
        let documentation = (!call.help.is_empty()).then(|| call.help.into());
        SignatureInformation::new(overload.format_label(), documentation, Some(parameters), None)
    });
    let active_parameter = ActiveParameter::Int(call.active_argument as u32);
    Ok(Some(SignatureHelp::new(
        signatures.collect(),
        Some(call.active_overload as u32),
        Some(active_parameter),
    )))
}

fn handle_definition(request: &DocumentRequest) -> Result<Vec<Location>> {
    let definition = analysis::find_definition(&request.open_project()?, request.file, request.offset);
    request.convert_locations(definition.as_slice())
}

fn handle_references(request: &DocumentRequest) -> Result<Vec<Location>> {
    let with_declarations =
        request.parameters.context.as_ref().is_some_and(|context| context.include_declaration);
    let ranges = analysis::find_references(request.files, request.file, request.offset, with_declarations)?;
    request.convert_locations(&ranges)
}

fn handle_prepare_rename(request: &DocumentRequest) -> Result<Range> {
    Ok(request.convert_range(&analysis::find_rename_range(request.files, request.file, request.offset)?))
}

fn handle_rename(request: &DocumentRequest) -> Result<WorkspaceEdit> {
    let edits =
        analysis::rename_symbol(request.files, request.file, request.offset, &request.parameters.new_name)?;
    let mut changes = HashMap::new();
    for file_edits in edits.chunk_by(|a, b| a.range.file == b.range.file) {
        let text = request.load_text(&file_edits[0].range.file)?;
        changes.insert(text.uri.clone(), file_edits.iter().map(|edit| text.convert_edit(edit)).collect());
    }
    Ok(WorkspaceEdit { changes: Some(changes), ..Default::default() })
}

fn handle_document_symbols(request: &DocumentRequest) -> Result<Vec<DocumentSymbol>> {
    Ok(convert_symbols(&analysis::build_outline(&request.open_project()?, request.file), request))
}

fn convert_symbols(outline: &[OutlineSymbol], request: &DocumentRequest) -> Vec<DocumentSymbol> {
    let symbols = outline.iter().map(|symbol| {
        let (name, detail, kind) =
            (symbol.name.to_string(), symbol.detail.clone(), convert_kind(symbol.kind).1);
        let (range, selection) =
            (request.convert_range(&symbol.extent), request.convert_range(&symbol.selection));
        let children = convert_symbols(&symbol.children, request);
        DocumentSymbol::new(name, Some(detail), kind, None, None, range, selection, Some(children))
    });
    symbols.collect()
}

fn handle_document_colors(request: &DocumentRequest) -> Result<Vec<ColorInformation>> {
    let colors = analysis::find_swatches(&request.open_project()?, request.file).into_iter().map(|swatch| {
        let [red, green, blue, alpha] = swatch.color;
        ColorInformation::new(request.convert_range(&swatch.range), Color { red, green, blue, alpha })
    });
    Ok(colors.collect())
}

fn handle_color_presentation(request: &DocumentRequest) -> Result<[ColorPresentation; 1]> {
    let RequestParameters { range, color: Color { red, green, blue, alpha }, .. } = request.parameters;
    let from_start = &request.text.indexed.text[request.text.to_offset(range.start)..];
    let label = analysis::format_color(from_start, [red, green, blue, alpha]);
    Ok([ColorPresentation::new(label.clone(), Some(TextEdit::new(range, label)), None)])
}

fn handle_code_actions(request: &DocumentRequest) -> Result<Vec<CodeAction>> {
    Ok(request.handler.publisher.list_quick_fixes(request.file, &request.text, request.parameters.range))
}
