//! Maintains a texture with the current frame of each of a scene's videos.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use crate::base::diagnostic::Result;
use crate::base::key::compute_key;
use crate::base::texture::Extent;
use crate::base::video::VideoFile;
use crate::gpu::Gpu;
use crate::gpu::objects::Image;
use crate::inputs::sampler::Sampler;
use crate::sketch::moment::Moment;
use crate::sketch::scene::{BindingSource, Scene};
use crate::system::video::VideoReader;

/// Video textures by cache key. A video that the next scene also uses continues without seeking.
#[derive(Default)]
pub struct VideoTextures(HashMap<u64, VideoTexture>);

struct VideoTexture {
    reader: VideoReader,
    image: Option<Image>,
}

fn compute_video_key(video: &VideoFile, sampler: Sampler) -> u64 {
    compute_key((video.key, sampler.flip, sampler.srgb))
}

impl VideoTextures {
    pub fn update_textures(&mut self, gpu: &Gpu, scene: &Scene, moment: &Moment) -> Result<()> {
        let mut used = Vec::new();
        for binding in scene.iter_bindings() {
            let BindingSource::Video(index) = binding.source else { continue };
            let (video, sampler) = (&scene.videos[index].file, binding.sampler);
            used.push(compute_video_key(video, sampler));
            let texture = match self.0.entry(compute_video_key(video, sampler)) {
                Entry::Occupied(occupied) => occupied.into_mut(),
                Entry::Vacant(vacant) => {
                    vacant.insert(VideoTexture { reader: VideoReader::new(video.clone()), image: None })
                }
            };
            let extent = Extent::new_2d(video.metadata.size, sampler.select_color_format());
            let updated = texture.update_frame(gpu, extent, moment, sampler.flip);
            updated.map_err(|error| error.at(binding.span.to_location(&scene.sources)))?;
        }
        self.0.retain(|key, _| used.contains(key));
        Ok(())
    }

    pub fn get_image(&self, video: &VideoFile, sampler: Sampler) -> Option<&Image> {
        self.0.get(&compute_video_key(video, sampler))?.image.as_ref()
    }
}

impl VideoTexture {
    fn update_frame(&mut self, gpu: &Gpu, extent: Extent, moment: &Moment, is_flipped: bool) -> Result<()> {
        match self.reader.read_frame(moment.time, moment.period, is_flipped)? {
            Some(texels) => Image::update_or_create_image(&mut self.image, gpu, extent, texels),
            None => Ok(()),
        }
    }
}
