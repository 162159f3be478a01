//! Maintains a texture with the latest data of each capture device. A device that is not open reads as black or
//! silence.

use std::collections::{BTreeMap, HashMap};

use crate::base::diagnostic::Result;
use crate::base::picture::Size;
use crate::base::texture::{Extent, Format};
use crate::gpu::Gpu;
use crate::gpu::feed::{Feed, FeedNames};
use crate::gpu::objects::Image;
use crate::inputs::device::Device;
use crate::inputs::sampler::Sampler;
use crate::sketch::scene::{BindingSource, Scene};
use crate::sound;

/// Size of the blank camera texture. It matches most cameras, so that a sketch's layout does not change when one
/// opens.
const BLANK_CAMERA_SIZE: Size = Size::new(640, 480);

#[derive(Default)]
pub struct DeviceTextures {
    feeds: BTreeMap<Device, Feed>,
    textures: HashMap<DeviceTextureKey, DeviceTexture>,
    texels: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct DeviceTextureKey {
    device: Device,
    format: Format,
    /// Whether the row order is reversed relative to the feed.
    is_flipped: bool,
}

impl DeviceTextureKey {
    fn new(device: Device, sampler: Sampler) -> Self {
        match device {
            Device::Camera => {
                Self { device, format: sampler.select_color_format(), is_flipped: sampler.flip }
            }
            Device::Microphone => Self { device, format: Format::Red8, is_flipped: false },
        }
    }
}

#[derive(Default)]
struct DeviceTexture {
    image: Option<Image>,
    /// The feed version that `image` was uploaded from.
    version: u64,
}

impl DeviceTextures {
    pub fn connect_feeds(&mut self, names: &FeedNames) -> Result<()> {
        if self.feeds.values().map(Feed::get_shared_name).eq(names.values()) {
            return Ok(());
        }
        *self = Self::default();
        for (&device, name) in names {
            self.feeds.insert(device, Feed::from_shared_name(name)?);
        }
        Ok(())
    }

    pub fn is_connected(&self) -> bool {
        !self.feeds.is_empty()
    }

    pub fn update_textures(&mut self, gpu: &Gpu, scene: &Scene) -> Result<()> {
        for binding in scene.iter_bindings() {
            let BindingSource::Device(device) = binding.source else { continue };
            let key = DeviceTextureKey::new(device, binding.sampler);
            let texture = self.textures.entry(key).or_default();
            let feed = self.feeds.get(&device);
            let updated_size = feed.and_then(|feed| {
                feed.read_if_changed(&mut texture.version, key.format.bytes(), &mut self.texels)
            });
            let size = match updated_size {
                Some(size) if size.area() > 0 => size,
                None if texture.image.is_some() => continue,
                Some(_) | None => write_blank_texels(device, &mut self.texels),
            };
            let extent = Extent::new_2d(size, key.format);
            if key.is_flipped {
                extent.flip_vertically(&mut self.texels);
            }
            Image::update_or_create_image(&mut texture.image, gpu, extent, &self.texels)?;
        }
        Ok(())
    }

    pub fn get_image(&self, device: Device, sampler: Sampler) -> Option<&Image> {
        self.textures.get(&DeviceTextureKey::new(device, sampler))?.image.as_ref()
    }
}

fn write_blank_texels(device: Device, texels: &mut Vec<u8>) -> Size {
    match device {
        Device::Camera => {
            *texels = [0, 0, 0, 255].repeat(BLANK_CAMERA_SIZE.area());
            BLANK_CAMERA_SIZE
        }
        Device::Microphone => {
            let size = sound::TEXTURE_EXTENT.to_size();
            // Silence: the spectrum row is 0 and the waveform row is at its midpoint.
            *texels = [vec![0; size.width], vec![128; size.width]].concat();
            size
        }
    }
}
