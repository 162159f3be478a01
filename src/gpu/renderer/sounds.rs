//! A scene's audio tracks: their samples, from files and sound passes, and their textures.

use super::{LoadedScene, Renderer};
use crate::base::diagnostic::Result;
use crate::base::picture::Size;
use crate::glsl::entry::BLOCK_UNIFORM;
use crate::gpu::RenderTarget;
use crate::gpu::objects::Image;
use crate::sketch::moment::{Moment, Values};
use crate::sketch::scene::BindingSource;
use crate::sketch::sounds::SoundOrigin;
use crate::sound::{self, Analyzer, BlockCache, BlockSource, SILENCE, SoundDecoder, Stereo};
use crate::system::audio;

/// Side in pixels of the square block that a sound pass draws at once. A larger block would delay the window's
/// frame.
const BLOCK_SIDE: usize = 128;

/// The state of one track that persists across frames.
#[derive(Default)]
pub(super) struct TrackState {
    /// The track's [`crate::Scene::compute_sound_key`].
    key: u64,
    samples: TrackSamples,
    analyzer: Analyzer,
    pub image: Option<Image>,
}

#[derive(Default)]
struct TrackSamples {
    decoder: Option<SoundDecoder>,
    blocks: BlockCache,
}

/// One of the loaded scene's tracks, with the values of the controls.
#[derive(Clone, Copy)]
struct TrackContext<'a> {
    loaded: &'a LoadedScene,
    index: usize,
    values: &'a Values,
    /// Whether positions wrap at the `@loop` period.
    is_looped: bool,
}

impl Renderer {
    /// Updates the tracks' textures for the time of `moment`.
    pub(super) fn update_sounds(&mut self, loaded: &LoadedScene, moment: &Moment) -> Result<()> {
        for index in 0..loaded.scene.sounds.len() {
            let track = TrackContext { loaded, index, values: &moment.values, is_looped: true };
            self.with_track_state(track, |renderer, state| {
                let TrackState { samples, analyzer, image, .. } = state;
                let texels = if is_sampled(loaded, index) {
                    let read = |position, window: &mut [Stereo]| {
                        samples.read_samples(renderer, track, position, window)
                    };
                    analyzer.compute_texels(sound::seconds_to_samples(moment.compute_looped_time()), read)?
                } else {
                    vec![0; sound::TEXTURE_EXTENT.count_bytes()]
                };
                Image::update_or_create_image(image, &renderer.gpu, sound::TEXTURE_EXTENT, &texels)
            })?;
        }
        Ok(())
    }

    /// Fills `mixed` with the sum of the tracks, starting at sample `position`.
    pub(crate) fn mix_tracks(&mut self, values: &Values, position: i64, mixed: &mut [Stereo]) -> Result<()> {
        self.sum_tracks(values, position, true, mixed)
    }

    /// Like [`Self::mix_tracks`], but `position` does not wrap at the `@loop` period.
    pub(crate) fn mix_unwrapped_tracks(
        &mut self,
        values: &Values,
        position: i64,
        mixed: &mut [Stereo],
    ) -> Result<()> {
        self.sum_tracks(values, position, false, mixed)
    }

    fn sum_tracks(
        &mut self,
        values: &Values,
        position: i64,
        is_looped: bool,
        mixed: &mut [Stereo],
    ) -> Result<()> {
        let loaded = self.require_scene()?;
        mixed.fill(SILENCE);
        let mut track_samples = vec![SILENCE; mixed.len()];
        for index in 0..loaded.scene.sounds.len() {
            let track = TrackContext { loaded: &loaded, index, values, is_looped };
            self.with_track_state(track, |renderer, state| {
                state.samples.read_samples(renderer, track, position, &mut track_samples)
            })?;
            for (sum, level) in mixed.as_flattened_mut().iter_mut().zip(track_samples.as_flattened()) {
                *sum += level;
            }
        }
        Ok(())
    }

    /// Runs `operation` on the track's state, which is reset whenever the track's key changes.
    fn with_track_state(
        &mut self,
        TrackContext { loaded, index, values, .. }: TrackContext,
        operation: impl FnOnce(&mut Self, &mut TrackState) -> Result<()>,
    ) -> Result<()> {
        let scene = &loaded.scene;
        self.tracks.resize_with(scene.sounds.len(), TrackState::default);
        let mut state = std::mem::take(&mut self.tracks[index]);
        let key = scene.compute_sound_key(index, values);
        if state.key != key {
            state = TrackState { key, ..TrackState::default() };
        }
        let result = operation(self, &mut state);
        self.tracks[index] = state;
        result.map_err(|error| error.at(scene.sounds[index].span.to_location(&scene.sources)))
    }
}

/// Returns whether any shader samples `track`. A track that is only played needs no texture analysis.
fn is_sampled(loaded: &LoadedScene, track: usize) -> bool {
    for (index, pass) in loaded.scene.passes.iter().enumerate() {
        let programs = std::iter::once(&loaded.programs[index]).chain(&loaded.probe_programs[index]);
        for sampler in programs.flat_map(|program| &program.samplers) {
            let binding = pass.bindings.iter().find(|binding| binding.name == sampler.name);
            if binding.is_some_and(|binding| binding.source == BindingSource::Sound(track)) {
                return true;
            }
        }
    }
    false
}

impl TrackSamples {
    fn read_samples(
        &mut self,
        renderer: &mut Renderer,
        track: TrackContext,
        position: i64,
        samples: &mut [Stereo],
    ) -> Result<()> {
        let scene = &track.loaded.scene;
        let source: &mut dyn BlockSource = match &scene.sounds[track.index].origin {
            SoundOrigin::Pass { index, .. } => &mut PassBlocks { renderer, track, pass: *index },
            SoundOrigin::File { path, metadata, .. } => match &mut self.decoder {
                Some(decoder) => decoder,
                unopened => unopened.insert(audio::open_file(path.as_ref(), metadata)?),
            },
        };
        let mut timeline = scene.make_sound_timeline(track.index);
        timeline.period.take_if(|_| !track.is_looped);
        self.blocks.read_samples(source, timeline, position, samples)
    }
}

struct PassBlocks<'a> {
    renderer: &'a mut Renderer,
    track: TrackContext<'a>,
    pass: usize,
}

impl BlockSource for PassBlocks<'_> {
    fn get_block_length(&self) -> usize {
        BLOCK_SIDE * BLOCK_SIDE
    }

    fn read_block(&mut self, index: usize) -> Result<Vec<Stereo>> {
        let TrackContext { loaded, values, .. } = self.track;
        let size = Size::new(BLOCK_SIDE, BLOCK_SIDE);
        let target = RenderTarget::new_rgba8(&self.renderer.gpu, size)?;
        let program = &loaded.programs[self.pass];
        self.renderer.bind_pass(
            &loaded.scene,
            self.pass,
            program,
            &Moment::new(size, None, values.clone()),
        )?;
        program.set_uniform(BLOCK_UNIFORM, [(index * size.area()) as f64, BLOCK_SIDE as f64, 0.0, 0.0]);
        target.clear_to_color([0.0; 4]);
        program.draw_triangle();
        let mut bytes = vec![0; target.count_bytes()];
        target.read_pixels(&mut bytes)?;
        Ok(sound::from_pcm(&bytes))
    }
}
