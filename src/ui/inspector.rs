//! Lists a sketch's textures and buffers, and displays the selected one instead of the image.

use std::sync::Arc;

use egui::{Response, Ui, Vec2};

use super::texture_view::TextureView;
use super::{overlays, widgets};
use crate::bake::shape::reader::ShapeReader;
use crate::base::picture::{Picture, Size};
use crate::base::texture::{CUBE_SIDE, Extent, Format, Kind, Texture};
use crate::glsl::PassKind;
use crate::inputs::content::TexelKind;
use crate::live::{LoadedSketch, Session};
use crate::sketch::scene::{Binding, BindingSource};

#[derive(Default)]
pub struct Inspector {
    /// The name of the selected entry.
    pub selected: Option<String>,
    /// A rendered texture view that has yet to be uploaded.
    pub pending_image: Option<Picture>,
    view: Option<TextureView>,
}

struct InspectorEntry {
    name: String,
    /// `None` for a buffer.
    texture: Option<Arc<Texture>>,
    is_cube_pass: bool,
    texel_kind: TexelKind,
}

fn collect_entries(loaded: &LoadedSketch) -> Vec<InspectorEntry> {
    let (sketch, scene) = (&loaded.prepared.sketch, &loaded.prepared.scene);
    let mut entries: Vec<InspectorEntry> = Vec::new();
    for source_pass in sketch.passes.iter().rev() {
        let source = &sketch.sources[source_pass.source];
        let owner = if source_pass.source == 0 { String::new() } else { format!(" in {}", source.name) };
        for input in &source_pass.inputs {
            let binding = scene.iter_bindings().find(|binding| binding.span == input.span);
            let Some(&Binding { source: BindingSource::Texture(index), texel_kind, .. }) = binding else {
                continue;
            };
            let name = format!("{}{owner}", input.bound.name);
            // A file that is both a sound pass and an image pass binds its textures twice.
            if entries.iter().all(|entry| entry.name != name) {
                let texture = Some(Arc::clone(&scene.textures[index]));
                entries.push(InspectorEntry { name, texture, is_cube_pass: false, texel_kind });
            }
        }
    }
    let buffers = scene.passes.iter().filter(|pass| pass.is_buffer);
    entries.extend(buffers.map(|pass| InspectorEntry {
        name: pass.name.clone(),
        texture: None,
        is_cube_pass: pass.kind == PassKind::Cube,
        texel_kind: TexelKind::Picture,
    }));
    entries
}

impl InspectorEntry {
    fn format_description(&self, image_size: Size) -> String {
        if self.is_cube_pass {
            return format!("cubemap, {CUBE_SIDE}x{CUBE_SIDE}x6");
        }
        let Some(texture) = &self.texture else { return format!("buffer, {image_size}") };
        let Extent { width, height, layers, format, .. } = texture.extent;
        let kind = match (self.texel_kind, format) {
            (TexelKind::Shape, _) => {
                return format!("shape, {} parts", ShapeReader::new(&texture.texels).read_part_count());
            }
            (TexelKind::Field { .. }, Format::Grey8) => "8-bit field",
            (TexelKind::Field { .. }, Format::Grey16) => "16-bit field",
            (TexelKind::Field { .. }, _) => "multi-channel field",
            (TexelKind::Picture, _) if texture.extent.kind == Kind::Volume => "volume",
            (TexelKind::Picture, Format::Grey8 | Format::Grey16) => "coverage",
            (TexelKind::Picture, _) => "image",
        };
        format!("{kind}, {width}x{height}{}", if layers > 1 { format!("x{layers}") } else { String::new() })
    }
}

impl Inspector {
    fn find_selected_entry(&self, session: &Session) -> Option<InspectorEntry> {
        let selected = self.selected.as_ref()?;
        collect_entries(session.viewport.get_displayed_sketch()?)
            .into_iter()
            .find(|entry| entry.name == *selected)
    }

    pub fn get_selected_buffer(&self, session: &Session) -> Option<String> {
        self.find_selected_entry(session).filter(|entry| entry.texture.is_none()).map(|entry| entry.name)
    }

    pub fn show_list(&mut self, ui: &mut Ui, session: &Session) {
        let Some(loaded) = session.viewport.get_displayed_sketch() else { return };
        let image_entry = (None, "picture".to_owned(), session.viewport.size.to_string());
        let others = collect_entries(loaded).into_iter().map(|entry| {
            (Some(entry.name.clone()), entry.name.clone(), entry.format_description(session.viewport.size))
        });
        widgets::show_scrollable(ui, "entries", |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            ui.add_space(8.0);
            for (choice, name, description) in [image_entry].into_iter().chain(others) {
                let describe = |ui: &mut Ui| drop(ui.label(widgets::make_muted_text(description)));
                let row = widgets::show_list_row(ui, choice == self.selected, describe, |ui| {
                    widgets::show_name(ui, &name)
                });
                widgets::set_widget_name(&row, egui::Role::Button, &format!("Inspect {name}"));
                if row.clicked() {
                    self.selected = choice;
                }
            }
            widgets::show_hint(
                ui,
                "Point at the picture to read a value. Over a texture, scroll to zoom and drag to move. A field shows its outline, and six iso-lines to each side of it. A shape has a color for each part.",
            );
        });
    }

    /// Displays the selected texture in `area`. Returns whether a texture is selected.
    pub fn show_texture(&mut self, ui: &Ui, area: &Response, session: &Session) -> bool {
        let Some(InspectorEntry { name, texture: Some(texture), texel_kind, .. }) =
            self.find_selected_entry(session)
        else {
            return false;
        };
        let scale = ui.pixels_per_point();
        let previous_view = self.view.clone().filter(|view| view.texture.extent == texture.extent);
        let (zoom, center) = previous_view.map_or((1.0, Vec2::ZERO), |view| (view.zoom, view.center));
        let mut view =
            TextureView { texture, texel_kind, screen: (area.rect.size() * scale).round(), zoom, center };
        view.center -= area.drag_delta() * scale * view.get_texels_per_pixel();
        if let Some(pointer) = area.hover_pos().map(|pointer| (pointer - area.rect.min) * scale) {
            view.zoom_about_pixel(pointer, (ui.input(|input| input.smooth_scroll_delta.y) / 200.0).exp());
            if let Some((swatch, text)) = view.format_readout(pointer) {
                overlays::show_readout(ui, area.rect, swatch, &text);
            }
        }
        overlays::show_caption(ui, area.rect, &name);
        if self.view.as_ref() != Some(&view) {
            self.pending_image = Some(view.render_image());
            self.view = Some(view);
        }
        true
    }
}
