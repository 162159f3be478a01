//! Textures, samplers and render targets, each deleted when dropped.

use std::cell::Cell;

use glow::{HasContext, PixelPackData, PixelUnpackData};

use super::Gpu;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::picture::Size;
use crate::base::texture::{Extent, Format, Kind};
use crate::inputs::sampler::{Filter, Sampler};

/// An OpenGL object name, with the function that deletes it on drop.
pub struct Owned<Name: Copy> {
    pub gpu: Gpu,
    pub name: Name,
    delete: unsafe fn(&glow::Context, Name),
}

impl<Name: Copy> Owned<Name> {
    pub fn new(
        gpu: &Gpu,
        create: unsafe fn(&glow::Context) -> Result<Name, String>,
        delete: unsafe fn(&glow::Context, Name),
    ) -> Result<Self> {
        let name = unsafe { create(gpu.gl()) }.map_err(Diagnostic::error)?;
        Ok(Self { gpu: gpu.clone(), name, delete })
    }
}

impl<Name: Copy> Drop for Owned<Name> {
    fn drop(&mut self) {
        unsafe { (self.delete)(self.gpu.gl(), self.name) }
    }
}

pub struct Image {
    texture: Owned<glow::Texture>,
    kind: u32,
    pub size: Size,
    /// The depth of a 3D texture, and otherwise 1.
    pub depth: usize,
    /// Whether the mipmaps are up to date with the base level.
    has_mipmaps: Cell<bool>,
}

/// The OpenGL constants for a [`Format`].
struct GlFormat {
    internal: u32,
    channels: u32,
    data_type: u32,
}

impl GlFormat {
    fn from_format(format: Format) -> Self {
        // R16 is filtered with much higher precision than R16F.
        let (internal, channels, data_type) = match format {
            Format::Grey8 | Format::Red8 => (glow::R8, glow::RED, glow::UNSIGNED_BYTE),
            Format::Grey16 => (glow::R16, glow::RED, glow::UNSIGNED_SHORT),
            Format::Red32Float => (glow::R32F, glow::RED, glow::FLOAT),
            Format::Rgba8 => (glow::RGBA8, glow::RGBA, glow::UNSIGNED_BYTE),
            Format::Srgba8 => (glow::SRGB8_ALPHA8, glow::RGBA, glow::UNSIGNED_BYTE),
            Format::Rgba16 => (glow::RGBA16, glow::RGBA, glow::UNSIGNED_SHORT),
            Format::Rgba32Float => (glow::RGBA32F, glow::RGBA, glow::FLOAT),
        };
        Self { internal, channels, data_type }
    }
}

impl Image {
    pub(super) fn new_empty(gpu: &Gpu, kind: u32, size: Size) -> Result<Self> {
        // Report any pending error first, so that it is not attributed to this texture.
        gpu.check_draw_errors()?;
        let image = Self {
            texture: Owned::new(gpu, HasContext::create_texture, HasContext::delete_texture)?,
            kind,
            size,
            depth: 1,
            has_mipmaps: Cell::new(false),
        };
        image.bind_texture(0);
        unsafe { gpu.gl().tex_parameter_i32(kind, glow::TEXTURE_MIN_FILTER, glow::LINEAR as i32) };
        Ok(image)
    }

    pub fn from_texels(gpu: &Gpu, extent: Extent, texels: &[u8]) -> Result<Self> {
        assert_eq!(texels.len(), extent.count_bytes(), "the length of `texels` must match `extent`");
        check_driver_limits(gpu, extent)?;
        let size = Size::new(extent.width, extent.height);
        let kind = match extent.kind {
            Kind::Flat => glow::TEXTURE_2D,
            Kind::Array => glow::TEXTURE_2D_ARRAY,
            Kind::Cube => glow::TEXTURE_CUBE_MAP,
            Kind::Volume => glow::TEXTURE_3D,
        };
        let GlFormat { internal, channels, data_type } = GlFormat::from_format(extent.format);
        let internal = internal as i32;
        let (mut image, gl) = (Self::new_empty(gpu, kind, size)?, gpu.gl());
        let [width, height, layers] = [extent.width, extent.height, extent.layers].map(|count| count as i32);
        unsafe {
            if matches!(extent.kind, Kind::Array | Kind::Volume) {
                let data = PixelUnpackData::Slice(Some(texels));
                gl.tex_image_3d(kind, 0, internal, width, height, layers, 0, channels, data_type, data);
                if extent.kind == Kind::Volume {
                    image.depth = extent.layers;
                }
            } else {
                let first = if extent.kind == Kind::Cube { glow::TEXTURE_CUBE_MAP_POSITIVE_X } else { kind };
                for (layer, face) in texels.chunks(extent.count_layer_bytes()).zip(first..) {
                    let data = PixelUnpackData::Slice(Some(layer));
                    gl.tex_image_2d(face, 0, internal, width, height, 0, channels, data_type, data);
                }
            }
            if matches!(extent.format, Format::Grey8 | Format::Grey16) {
                gl.tex_parameter_i32_slice(kind, glow::TEXTURE_SWIZZLE_RGBA, &[glow::RED as i32; 4]);
            }
        }
        gpu.check_errors(format_args!("creating a texture of {size}"))?;
        Ok(image)
    }

    /// Stores a 2D image of `texels` in `slot`. An existing image must have the same format, and is reused if its
    /// size matches.
    pub fn update_or_create_image(
        slot: &mut Option<Self>,
        gpu: &Gpu,
        extent: Extent,
        texels: &[u8],
    ) -> Result<()> {
        match slot {
            Some(image) if image.size == extent.to_size() => {
                assert_eq!(
                    texels.len(),
                    extent.count_bytes(),
                    "the length of `texels` must match the image size"
                );
                let GlFormat { channels, data_type: sample, .. } = GlFormat::from_format(extent.format);
                image.replace_texels(channels, sample, texels);
            }
            _ => *slot = Some(Self::from_texels(gpu, extent, texels)?),
        }
        Ok(())
    }

    /// Uploads `texels`, which must cover the whole 2D image, in the GL format `channels` and type `data_type`.
    fn replace_texels(&self, channels: u32, data_type: u32, texels: &[u8]) {
        let (width, height) = (self.size.width as i32, self.size.height as i32);
        let data = PixelUnpackData::Slice(Some(texels));
        let gl = self.texture.gpu.gl();
        self.bind_texture(0);
        unsafe { gl.tex_sub_image_2d(self.kind, 0, 0, 0, width, height, channels, data_type, data) };
        self.invalidate_mipmaps();
    }

    pub(super) fn name(&self) -> glow::Texture {
        self.texture.name
    }

    pub fn bind_texture(&self, unit: u32) {
        let gl = self.texture.gpu.gl();
        unsafe {
            gl.active_texture(glow::TEXTURE0 + unit);
            gl.bind_texture(self.kind, Some(self.texture.name));
            gl.bind_sampler(unit, None);
        }
    }

    /// Generates the mipmaps, unless they are up to date.
    pub fn generate_mipmaps(&self) {
        if !self.has_mipmaps.replace(true) {
            self.bind_texture(0);
            unsafe { self.texture.gpu.gl().generate_mipmap(self.kind) }
        }
    }

    pub(super) fn invalidate_mipmaps(&self) {
        self.has_mipmaps.set(false);
    }
}

fn check_driver_limits(gpu: &Gpu, Extent { width, height, layers, kind, .. }: Extent) -> Result<()> {
    if kind == Kind::Volume {
        let limit = unsafe { gpu.gl().get_parameter_i32(glow::MAX_3D_TEXTURE_SIZE) } as usize;
        if width.max(height).max(layers) <= limit {
            return Ok(());
        }
        let volume = format!("a volume of {width}x{height}x{layers}");
        return Err(Diagnostic::error(format!("{volume} exceeds this driver's limit of {limit} per side")));
    }
    let limit = gpu.driver().most_layers;
    if layers > limit {
        let error =
            Diagnostic::error(format!("an atlas of {layers} layers exceeds this driver's limit of {limit}"));
        return Err(error.help("split the characters between two atlases"));
    }
    gpu.driver().check_size(Size::new(width, height), "a texture")
}

pub fn create_sampler(gpu: &Gpu, Sampler { filter, repeat, .. }: Sampler) -> Result<Owned<glow::Sampler>> {
    let sampler = Owned::new(gpu, HasContext::create_sampler, HasContext::delete_sampler)?;
    let (min_filter, mag_filter) = match filter {
        Filter::Nearest => (glow::NEAREST, glow::NEAREST),
        Filter::Linear => (glow::LINEAR, glow::LINEAR),
        Filter::Mipmap => (glow::LINEAR_MIPMAP_LINEAR, glow::LINEAR),
    };
    let wrap = if repeat { glow::REPEAT } else { glow::CLAMP_TO_EDGE };
    let settings = [
        (glow::TEXTURE_MIN_FILTER, min_filter),
        (glow::TEXTURE_MAG_FILTER, mag_filter),
        (glow::TEXTURE_WRAP_S, wrap),
        (glow::TEXTURE_WRAP_T, wrap),
        (glow::TEXTURE_WRAP_R, wrap),
    ];
    for (setting, value) in settings {
        unsafe { gpu.gl().sampler_parameter_i32(sampler.name, setting, value as i32) };
    }
    Ok(sampler)
}

/// An RGBA texture with a framebuffer, to render to and to sample.
pub struct RenderTarget {
    pub(super) image: Image,
    framebuffer: Owned<glow::Framebuffer>,
    /// The channel order that [`Self::write_pixels`] takes: `RGBA` or `BGRA`.
    order: u32,
    data_type: u32,
}

impl RenderTarget {
    /// Creates an RGBA8 target, cleared to opaque black.
    pub fn new_rgba8(gpu: &Gpu, size: Size) -> Result<Self> {
        Self::new(gpu, size, [glow::RGBA8, glow::RGBA], glow::UNSIGNED_BYTE, 1.0)
    }

    /// Creates an 8-bit target with an unsized internal format, which Mesa stores as BGRA.
    pub(super) fn new_bgra8(gpu: &Gpu, size: Size) -> Result<Self> {
        Self::new(gpu, size, [glow::RGBA, glow::BGRA], glow::UNSIGNED_BYTE, 1.0)
    }

    /// Creates an RGBA32F target, cleared to zero.
    pub fn new_rgba32f(gpu: &Gpu, size: Size) -> Result<Self> {
        Self::new(gpu, size, [glow::RGBA32F, glow::RGBA], glow::FLOAT, 0.0)
    }

    /// Returns the target in `slot` if it has this `size`, and otherwise replaces it with one from `create`.
    pub fn reuse_or_create_target<'a>(
        slot: &'a mut Option<Self>,
        gpu: &Gpu,
        size: Size,
        create: fn(&Gpu, Size) -> Result<Self>,
    ) -> Result<&'a Self> {
        let existing = slot.take().filter(|target| target.size() == size);
        Ok(slot.insert(existing.map_or_else(|| create(gpu, size), Ok)?))
    }

    fn new(gpu: &Gpu, size: Size, [internal, order]: [u32; 2], data_type: u32, alpha: f32) -> Result<Self> {
        gpu.driver().check_size(size, "an image")?;
        let (image, gl) = (Image::new_empty(gpu, glow::TEXTURE_2D, size)?, gpu.gl());
        let framebuffer = Owned::new(gpu, HasContext::create_framebuffer, HasContext::delete_framebuffer)?;
        let (width, height) = (size.width as i32, size.height as i32);
        unsafe {
            gl.tex_image_2d(
                image.kind,
                0,
                internal as i32,
                width,
                height,
                0,
                order,
                data_type,
                PixelUnpackData::Slice(None),
            );
            gl.bind_framebuffer(glow::FRAMEBUFFER, Some(framebuffer.name));
            gl.framebuffer_texture_2d(
                glow::FRAMEBUFFER,
                glow::COLOR_ATTACHMENT0,
                image.kind,
                Some(image.texture.name),
                0,
            );
        }
        let target = Self { image, framebuffer, order, data_type };
        target.clear_to_color([0.0, 0.0, 0.0, alpha]);
        gpu.check_errors(format_args!("creating a render target of {size}"))?;
        Ok(target)
    }

    pub fn size(&self) -> Size {
        self.image.size
    }

    pub(super) fn count_bytes(&self) -> usize {
        self.size().area() * if self.data_type == glow::FLOAT { 16 } else { 4 }
    }

    fn get_gl_context(&self) -> &glow::Context {
        self.framebuffer.gpu.gl()
    }

    fn get_dimensions(&self) -> (i32, i32) {
        (self.size().width as i32, self.size().height as i32)
    }

    /// Binds the target for drawing and reading, and sets the viewport.
    pub(super) fn bind_framebuffer(&self) {
        self.image.invalidate_mipmaps();
        let (width, height) = self.get_dimensions();
        unsafe {
            self.get_gl_context().bind_framebuffer(glow::FRAMEBUFFER, Some(self.framebuffer.name));
            self.get_gl_context().viewport(0, 0, width, height);
        }
    }

    pub(super) fn clear_to_color(&self, color: [f32; 4]) {
        self.bind_framebuffer();
        unsafe { self.get_gl_context().clear_buffer_f32_slice(glow::COLOR, 0, &color) }
    }

    /// Copies the pixels to the start of `bytes`.
    pub fn read_pixels(&self, bytes: &mut [u8]) -> Result<()> {
        self.read_pixels_into(PixelPackData::Slice(Some(&mut bytes[..self.count_bytes()])));
        self.framebuffer.gpu.check_draw_errors()
    }

    /// Reads the pixels into `destination`, which must have room for [`Self::count_bytes`] bytes.
    pub(super) fn read_pixels_into(&self, destination: PixelPackData) {
        let (width, height) = self.get_dimensions();
        self.bind_framebuffer();
        unsafe {
            self.get_gl_context().read_pixels(0, 0, width, height, glow::RGBA, self.data_type, destination)
        }
    }

    pub(super) fn read_pixel(&self, [x, y]: [usize; 2]) -> [f32; 4] {
        let mut pixel = [0.0; 4];
        self.bind_framebuffer();
        let destination = PixelPackData::Slice(Some(bytemuck::bytes_of_mut(&mut pixel)));
        unsafe {
            self.get_gl_context().read_pixels(x as i32, y as i32, 1, 1, glow::RGBA, glow::FLOAT, destination)
        };
        pixel
    }

    /// Replaces the pixels with the start of `bytes`.
    pub fn write_pixels(&self, bytes: &[u8]) {
        self.image.replace_texels(self.order, self.data_type, &bytes[..self.count_bytes()]);
    }

    /// Blits the target to a rectangle of the bound draw framebuffer.
    pub(super) fn blit_to_rectangle(&self, [left, bottom, right, top]: [i32; 4], filter: u32) {
        let (width, height) = self.get_dimensions();
        unsafe {
            self.get_gl_context().bind_framebuffer(glow::READ_FRAMEBUFFER, Some(self.framebuffer.name));
            self.get_gl_context().blit_framebuffer(
                0,
                0,
                width,
                height,
                left,
                bottom,
                right,
                top,
                glow::COLOR_BUFFER_BIT,
                filter,
            );
        }
    }

    /// Copies the pixels to `other`, aligned at the bottom left and clipped to its size.
    pub(super) fn copy_to_target(&self, other: &Self) {
        let (width, height) = self.get_dimensions();
        other.bind_framebuffer();
        self.blit_to_rectangle([0, 0, width, height], glow::NEAREST);
    }
}
