//! Visualizes a texture: its layers in a grid, and isolines for a field or a shape.

use std::sync::Arc;

use egui::{Color32, Vec2, vec2};
use kurbo::Point;
use rayon::prelude::*;

use super::iso_lines;
use crate::bake::field::compute_median;
use crate::bake::shape::reader::{ShapeReader, ShapeSample};
use crate::base::picture::{Picture, Size};
use crate::base::texture::Texture;
use crate::inputs::content::TexelKind;

/// Grid cell size as a multiple of the layer size.
const PITCH: f32 = 1.04;

/// A pannable, zoomable view of a texture. Positions are from the top left, in screen pixels or in texels of the
/// layer grid. A shape uses its own units instead of texels.
#[derive(Clone)]
pub struct TextureView {
    pub texture: Arc<Texture>,
    pub texel_kind: TexelKind,
    pub screen: Vec2,
    /// Zoom factor. At 1 the entire texture fits.
    pub zoom: f32,
    /// Offset in texels from the center of the grid to the center of the screen.
    pub center: Vec2,
}

impl PartialEq for TextureView {
    fn eq(&self, other: &Self) -> bool {
        (self.texture.key, self.screen, self.zoom, self.center)
            == (other.texture.key, other.screen, other.zoom, other.center)
    }
}

impl TextureView {
    fn get_layer_size(&self) -> Vec2 {
        if self.texel_kind == TexelKind::Shape {
            let bounds = ShapeReader::new(&self.texture.texels).read_bounds();
            return vec2(bounds.width() as f32, bounds.height() as f32).max(Vec2::splat(1e-6));
        }
        vec2(self.texture.extent.width as f32, self.texture.extent.height as f32)
    }

    fn compute_grid_size(&self) -> Vec2 {
        let layers = self.texture.extent.layers as f32;
        let columns = layers.sqrt().ceil();
        vec2(columns, (layers / columns).ceil())
    }

    pub fn get_texels_per_pixel(&self) -> f32 {
        (self.compute_grid_size() * self.get_layer_size() * PITCH / self.screen).max_elem() * 1.1 / self.zoom
    }

    pub fn zoom_about_pixel(&mut self, pixel: Vec2, factor: f32) {
        let before = self.get_texels_per_pixel();
        self.zoom = (self.zoom * factor).clamp(1.0, 1000.0);
        self.center += (pixel - self.screen / 2.0) * (before - self.get_texels_per_pixel());
    }

    /// Returns a function that maps a pixel to its layer and its position in that layer from the bottom left.
    fn create_locator(&self) -> impl Fn(Vec2) -> Option<(usize, Vec2)> + Sync {
        let (grid, size, scale) =
            (self.compute_grid_size(), self.get_layer_size(), self.get_texels_per_pixel());
        let corner =
            self.center + (grid * PITCH - Vec2::splat(PITCH - 1.0)) * size / 2.0 - self.screen / 2.0 * scale;
        move |pixel| {
            let cells = (corner + pixel * scale) / (size * PITCH);
            let (cell, inside) = (cells.floor(), (cells - cells.floor()) * PITCH);
            let layer = (cell.y * grid.x + cell.x) as usize;
            let is_on_layer = cell.min_elem() >= 0.0 && cell.x < grid.x && inside.max_elem() < 1.0;
            (is_on_layer && layer < self.texture.extent.layers)
                .then(|| (layer, vec2(inside.x, 1.0 - inside.y) * size))
        }
    }

    fn sample_nearest(&self, layer: usize, position: Vec2) -> ([usize; 3], [f32; 4]) {
        let position = position.min(self.get_layer_size() - Vec2::splat(1.0));
        let (x, y) = (position.x as usize, position.y as usize);
        ([x, y, layer], self.texture.texel(x, y, layer))
    }

    /// Returns the shape-space point at `pixel`, and the shape's sample there.
    fn sample_shape(&self, pixel: Vec2) -> (Point, ShapeSample) {
        let reader = ShapeReader::new(&self.texture.texels);
        let offset = self.center + (pixel - self.screen / 2.0) * self.get_texels_per_pixel();
        let point = reader.read_bounds().center() + (f64::from(offset.x), f64::from(-offset.y));
        (point, reader.sample_point(point))
    }

    /// Returns the color at `pixel`, and its formatted coordinates and value.
    pub fn format_readout(&self, pixel: Vec2) -> Option<(Color32, String)> {
        if self.texel_kind == TexelKind::Shape {
            let (Point { x, y }, ShapeSample { distance, part }) = self.sample_shape(pixel);
            return Some((
                iso_lines::get_part_color(part),
                format!("{x:.3}, {y:.3}   {distance:+.4}  part {part}"),
            ));
        }
        let (layer, position) = self.create_locator()(pixel)?;
        let ([x, y, layer], texel) = self.sample_nearest(layer, position);
        let value = match self.texel_kind {
            TexelKind::Field { spread } => {
                let level = compute_median([texel[0], texel[1], texel[2]]);
                format!("{level:.4}  {:+.2} texels", (level - 0.5) * 2.0 * spread)
            }
            _ => texel.map(|channel| format!("{channel:.3}")).join(" "),
        };
        let layer = if self.texture.extent.layers > 1 { format!(", layer {layer}") } else { String::new() };
        Some((to_opaque_color(texel), format!("{x}, {y}{layer}   {value}")))
    }

    /// Samples a field with bilinear filtering, as a shader does.
    fn sample_bilinear(&self, layer: usize, position: Vec2) -> f32 {
        let corner = position - Vec2::splat(0.5);
        let fraction = corner - corner.floor();
        let texels =
            [0.0, 1.0].map(|y| [0.0, 1.0].map(|x| self.sample_nearest(layer, corner + vec2(x, y)).1));
        compute_median([0, 1, 2].map(|channel| {
            let [lower, upper] =
                texels.map(|[left, right]| egui::lerp(left[channel]..=right[channel], fraction.x));
            egui::lerp(lower..=upper, fraction.y)
        }))
    }

    pub fn render_image(&self) -> Picture {
        let size = Size::new(self.screen.x as usize, self.screen.y as usize).scale_by(1.0);
        let (locate, scale) = (self.create_locator(), self.get_texels_per_pixel());
        let color = |pixel: Vec2| match (self.texel_kind, locate(pixel)) {
            (TexelKind::Shape, _) => iso_lines::shade_shape(self.sample_shape(pixel).1, scale),
            (_, None) => Color32::from_gray(8),
            (TexelKind::Field { spread }, Some((layer, position))) => {
                iso_lines::shade_field(2.0 * self.sample_bilinear(layer, position) - 1.0, spread / scale)
            }
            (TexelKind::Picture, Some((layer, position))) => {
                to_opaque_color(self.sample_nearest(layer, position).1)
            }
        };
        let mut pixels = vec![[0; 4]; size.area()];
        pixels.par_chunks_mut(size.width).rev().enumerate().for_each(|(y, row)| {
            for (x, pixel) in row.iter_mut().enumerate() {
                *pixel = color(vec2(x as f32 + 0.5, y as f32 + 0.5)).to_array();
            }
        });
        Picture { size, pixels: pixels.into_flattened() }
    }
}

fn to_opaque_color(texel: [f32; 4]) -> Color32 {
    let [red, green, blue, _] = texel.map(|channel| (channel * 255.0).round() as u8);
    Color32::from_rgb(red, green, blue)
}
