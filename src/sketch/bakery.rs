//! Bakes a sketch's textures within the resource limits and caches them across reloads.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Sketch, SketchInput};
use crate::base::assets::Asset;
use crate::base::deadline::{BakeTimeout, Deadline};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::key::compute_key;
use crate::base::limits;
use crate::base::texture::{Extent, Texture};
use crate::base::video::{VideoFile, VideoMetadata};
use crate::inputs::content::{Content, KeyedSpec, RowOrder, TextureMetadata, TexturePlan};
use crate::sound::SoundMetadata;

/// Maximum size in bytes of the cached textures that the latest sketch did not use.
const MAX_UNUSED_BYTES: usize = 64 << 20;

/// Bakes textures and caches the recent ones, so that a reload bakes only what changed.
#[derive(Default)]
pub struct Bakery {
    cache: HashMap<u64, CachedTexture>,
    /// Media metadata by file key. The entries are small and are never evicted.
    sounds: HashMap<u64, SoundMetadata>,
    videos: HashMap<u64, VideoMetadata>,
    /// Counts the calls of [`Self::bake_inputs`].
    generation: u64,
    pub(crate) timeout: BakeTimeout,
}

#[derive(Clone, Debug)]
pub(crate) struct BakedTexture {
    pub texture: Arc<Texture>,
    pub metadata: TextureMetadata,
}

struct CachedTexture {
    baked: BakedTexture,
    last_used: u64,
}

/// An input whose content is baked.
struct BakeJob<'a> {
    input: &'a SketchInput,
    spec: &'a KeyedSpec,
    key: u64,
}

impl<'a> BakeJob<'a> {
    fn from_input(input: &'a SketchInput) -> Option<Self> {
        match &input.bound.content {
            Content::Baked(spec) => {
                Some(Self { input, spec, key: compute_key((spec.key, input.bound.sampler.flip)) })
            }
            Content::Pass { .. } | Content::Sound(_) | Content::Video(_) | Content::Streamed(_) => None,
        }
    }
}

impl Bakery {
    /// Creates a bakery that cancels a directive's bake after `timeout`.
    pub(crate) fn with_timeout(timeout: BakeTimeout) -> Self {
        Self { timeout, ..Self::default() }
    }

    /// Bakes only the texture named `name` in `sketch` and returns it with its warnings. Needs no OpenGL.
    pub fn texture(&mut self, sketch: &Sketch, name: &str) -> Result<(Arc<Texture>, Vec<Diagnostic>)> {
        let inputs = sketch.passes.iter().rev().flat_map(|pass| &pass.inputs);
        let textures: Vec<&SketchInput> =
            inputs.filter(|input| BakeJob::from_input(input).is_some()).collect();
        let Some(&input) = textures.iter().find(|input| input.get_sampler_name() == name) else {
            let mut names: Vec<&str> = textures.iter().map(|input| input.get_sampler_name()).collect();
            names.sort_unstable();
            names.dedup();
            let available = if names.is_empty() { "none".into() } else { names.join(", ") };
            return Err(Diagnostic::error(format!("the sketch has no texture named `{name}`"))
                .help(format!("available textures: {available}")));
        };
        self.bake_inputs(sketch, [input])?;
        let baked = self.get_baked(sketch, input);
        Ok((baked.texture, baked.metadata.warnings))
    }

    /// Bakes the uncached textures of `inputs`. All sizes are checked against the limits before any texels are
    /// generated.
    pub(crate) fn bake_inputs<'a>(
        &mut self,
        sketch: &Sketch,
        inputs: impl IntoIterator<Item = &'a SketchInput>,
    ) -> Result<()> {
        self.generation += 1;
        let locate_error =
            |job: &BakeJob, error: Diagnostic| error.at(job.input.span.to_location(&sketch.sources));
        let mut seen = HashSet::new();
        let mut plans = Vec::new();
        let mut total_bytes = 0;
        for job in inputs.into_iter().filter_map(BakeJob::from_input).filter(|job| seen.insert(job.key)) {
            let deadline = self.timeout.start_deadline();
            let mut plan = None;
            let extent = if let Some(cached) = self.cache.get_mut(&job.key) {
                cached.last_used = self.generation;
                cached.baked.texture.extent
            } else {
                let new_plan = job
                    .spec
                    .spec
                    .plan_texture(&*sketch.fonts, deadline)
                    .map_err(|error| locate_error(&job, error))?;
                plan.insert(new_plan).extent
            };
            check_limits(extent, &mut total_bytes).map_err(|error| locate_error(&job, error))?;
            plans.extend(plan.map(|plan| (job, plan, deadline.get_elapsed_time())));
        }
        for (job, plan, planning_time) in plans {
            let baked = bake_texture(&job, plan, self.timeout.resume_deadline(planning_time))
                .map_err(|error| locate_error(&job, error))?;
            self.cache.insert(job.key, CachedTexture { baked, last_used: self.generation });
        }
        self.trim_cache();
        Ok(())
    }

    /// Returns the texture of `input`, which must have been passed to the latest [`Self::bake_inputs`] call.
    pub(crate) fn get_baked(&self, sketch: &Sketch, input: &SketchInput) -> BakedTexture {
        let job = BakeJob::from_input(input).expect("`input` has `Content::Baked`");
        let mut baked = self.cache[&job.key].baked.clone();
        for warning in &mut baked.metadata.warnings {
            *warning = warning.clone().at(input.span.to_location(&sketch.sources));
        }
        baked
    }

    pub(super) fn probe_sound(&mut self, file: &Asset) -> Result<SoundMetadata> {
        let metadata = match self.sounds.entry(compute_key(file)) {
            Entry::Occupied(existing) => existing.into_mut(),
            Entry::Vacant(slot) => slot.insert(SoundMetadata::from_asset(file)?),
        };
        Ok(metadata.clone())
    }

    pub(super) fn probe_video(&mut self, file: &Asset) -> Result<VideoFile> {
        let key = compute_key(file);
        let metadata = match self.videos.entry(key) {
            Entry::Occupied(existing) => existing.into_mut(),
            Entry::Vacant(slot) => slot.insert((file.video_probe)(&file.path)?),
        };
        Ok(VideoFile::new(key, &file.path, metadata.clone()))
    }

    /// Evicts the least recently used textures beyond [`MAX_UNUSED_BYTES`].
    fn trim_cache(&mut self) {
        // Evicting a texture that is still referenced elsewhere would free no memory.
        let is_unused = |cached: &CachedTexture| {
            cached.last_used < self.generation && Arc::strong_count(&cached.baked.texture) == 1
        };
        let mut unused: Vec<u64> =
            self.cache.keys().copied().filter(|key| is_unused(&self.cache[key])).collect();
        unused.sort_unstable_by_key(|key| self.cache[key].last_used);
        let mut cached_bytes = 0;
        for key in unused.into_iter().rev() {
            cached_bytes += self.cache[&key].baked.texture.texels.len();
            if cached_bytes > MAX_UNUSED_BYTES {
                self.cache.remove(&key);
            }
        }
    }
}

fn check_limits(extent: Extent, total_bytes: &mut usize) -> Result<()> {
    let Extent { width, height, .. } = extent;
    limits::SIDE.check_amount(width.max(height), format_args!("a texture of {width}x{height}"))?;
    *total_bytes += extent.count_bytes();
    limits::TEXTURE_BYTES.check_amount(*total_bytes, "this texture")
}

fn bake_texture(job: &BakeJob, plan: TexturePlan, deadline: Deadline) -> Result<BakedTexture> {
    deadline.check_expiry()?;
    let mut texels = (plan.make_texels)(deadline)?;
    if job.input.bound.sampler.flip != (plan.row_order == RowOrder::BottomFirst) {
        plan.extent.flip_vertically(&mut texels);
    }
    Ok(BakedTexture {
        texture: Arc::new(Texture { key: job.key, extent: plan.extent, texels }),
        metadata: plan.metadata,
    })
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering};
    use std::time::Duration;

    use super::*;
    use crate::base::memory_assets::MemoryAssets;

    #[test]
    fn a_bake_that_times_out_midway_fails_and_is_not_cached() {
        static READ_COUNT: AtomicU64 = AtomicU64::new(0);
        let read_clock = || Duration::from_secs(READ_COUNT.fetch_add(1, Ordering::Relaxed));
        let fields =
            ["refined", "msdf", "fh", "8ssedt"].map(|method| format!("@sdf t R size=128 method={method}"));
        for directive in fields.iter().map(String::as_str).chain(["@shape t R"]) {
            let text = format!("// {directive}\nvoid mainImage(out vec4 c, vec2 p) {{}}");
            let sketch =
                Sketch::from_assets(&mut MemoryAssets::new("a.glsl").with_file("a.glsl", text)).unwrap();
            let unlimited = BakeTimeout { duration: Duration::MAX, read_clock };
            let timer = unlimited.start_deadline();
            Bakery::with_timeout(unlimited).bake_inputs(&sketch, sketch.iter_inputs()).unwrap();

            let mut bakery =
                Bakery::with_timeout(BakeTimeout { duration: timer.get_elapsed_time() / 2, read_clock });
            let error = bakery.bake_inputs(&sketch, sketch.iter_inputs()).unwrap_err();
            assert!(error.message.starts_with("baking timed out"), "{directive}: {}", error.message);
            assert!(bakery.cache.is_empty());
        }
    }
}
