//! Colors, fonts and spacing.

use std::sync::Arc;

use egui::epaint::text::{FallbackRequest, FontInsert, FontPriority, InsertFontFamily};
use egui::{Color32, Context, FontData, FontDefinitions, FontFamily, FontId, Stroke, TextStyle, vec2};

use crate::bake::text::{EMBEDDED, MONOSPACED, find_fallback_file};
use crate::listing::highlight::Role;
use crate::system::fonts::SystemFonts;

const fn from_hex(rgb: u32) -> Color32 {
    Color32::from_rgb((rgb >> 16) as u8, (rgb >> 8) as u8, rgb as u8)
}

pub const PANEL: Color32 = from_hex(0x171916);
pub const RAISED: Color32 = from_hex(0x22251f);
pub const LINE: Color32 = from_hex(0x30342d);
pub const TEXT: Color32 = from_hex(0xdedbd0);
pub const MUTED: Color32 = from_hex(0x96978b);
pub const FAINT: Color32 = from_hex(0x62655b);
pub const ACCENT: Color32 = from_hex(0xdfa22c);
pub const SUCCESS: Color32 = from_hex(0x7fcf8b);
pub const ERROR: Color32 = from_hex(0xf28b82);
pub const SEPARATOR: Stroke = Stroke { width: 1.0, color: LINE };
/// Padding in points between the panel's edge and its contents.
pub const MARGIN: f32 = 16.0;

/// Blends `color` into the panel color by `fraction`, from 0 to 1.
pub fn blend_with_panel_color(color: Color32, fraction: f32) -> Color32 {
    PANEL.lerp_to_gamma(color, fraction)
}

pub fn get_syntax_color(role: Role) -> Color32 {
    match role {
        Role::Plain => TEXT,
        Role::Keyword => from_hex(0xd99ad0),
        Role::Type => from_hex(0x7fbfe0),
        Role::Builtin => from_hex(0x7fd0b8),
        Role::Number => from_hex(0xf0a878),
        Role::Comment => from_hex(0x85887b),
        Role::Directive => ACCENT,
    }
}

pub fn get_text_font(size: f32) -> FontId {
    FontId::proportional(size)
}

pub fn get_bold_font(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("bold".into()))
}

pub fn get_mono_font(size: f32) -> FontId {
    FontId::monospace(size)
}

/// Returns the width of one character of [`get_mono_font`] text. JetBrains Mono's advance is 0.6 em.
pub const fn get_column_width(size: f32) -> f32 {
    0.6 * size
}

pub fn install_theme(context: &Context) {
    install_fonts(context);
    context.set_theme(egui::Theme::Dark);
    context.options_mut(|options| options.zoom_with_keyboard = false);
    context.all_styles_mut(|style| {
        style.text_styles = [
            (TextStyle::Small, get_text_font(11.0)),
            (TextStyle::Body, get_text_font(13.0)),
            (TextStyle::Button, get_text_font(12.5)),
            (TextStyle::Heading, get_bold_font(16.0)),
            (TextStyle::Monospace, get_mono_font(12.0)),
        ]
        .into();
        // Animations are disabled, so a change repaints once and an idle window never does.
        style.animation_time = 0.0;
        style.interaction.selectable_labels = false;
        let spacing = &mut style.spacing;
        spacing.item_spacing = vec2(8.0, 6.0);
        spacing.button_padding = vec2(9.0, 4.0);
        spacing.interact_size.y = 22.0;
        spacing.scroll.bar_width = 7.0;
        spacing.scroll.active_handle_opacity = 0.25;
        spacing.scroll.interact_handle_opacity = 0.5;
        let visuals = &mut style.visuals;
        visuals.window_fill = RAISED;
        visuals.window_stroke = SEPARATOR;
        visuals.extreme_bg_color = PANEL;
        visuals.text_edit_bg_color = Some(from_hex(0x0f110e));
        visuals.text_cursor.blink = false;
        visuals.text_cursor.stroke.color = ACCENT;
        visuals.window_shadow = egui::Shadow::NONE;
        visuals.popup_shadow = egui::Shadow::NONE;
        visuals.selection.bg_fill = blend_with_panel_color(ACCENT, 0.25);
        visuals.selection.stroke.color = ACCENT;
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.fg_stroke.color = TEXT;
        widgets.noninteractive.bg_stroke = SEPARATOR;
        let highlight = blend_with_panel_color(TEXT, 0.22);
        for (widget, fill) in [
            (&mut widgets.inactive, blend_with_panel_color(TEXT, 0.13)),
            (&mut widgets.hovered, highlight),
            (&mut widgets.active, highlight),
            (&mut widgets.open, highlight),
        ] {
            widget.bg_fill = fill;
            widget.weak_bg_fill = fill;
            widget.bg_stroke = Stroke::NONE;
            widget.fg_stroke.color = TEXT;
            widget.corner_radius = 5.into();
            widget.expansion = 0.0;
        }
    });
}

fn install_fonts(context: &Context) {
    let files: [(&str, &[u8]); 4] = [
        ("text", include_bytes!("../../assets/fonts/Inter-Regular.otf")),
        ("mono", MONOSPACED),
        ("bold", EMBEDDED[0]),
        ("kana", EMBEDDED[1]),
    ];
    let mut fonts = FontDefinitions::empty();
    fonts.font_data = files.map(|(name, file)| (name.into(), Arc::new(FontData::from_static(file)))).into();
    let families = [(get_text_font(0.0), "text"), (get_mono_font(0.0), "mono"), (get_bold_font(0.0), "bold")];
    fonts.families =
        families.map(|(font, name)| (font.family, [name, "kana"].map(String::from).into())).into();
    context.set_fonts(fonts);

    context.add_font_provider(Arc::new(|request: &FallbackRequest| {
        let file = find_fallback_file(&SystemFonts::default(), request.cluster)?;
        let family = InsertFontFamily { family: request.family.clone(), priority: FontPriority::Lowest };
        Some(FontInsert::new(&file.name, FontData::from_blob(file.bytes, file.index), vec![family]))
    }));
}
