//! Builds the data that the page needs to run a step: its JSON description, poster and textures.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use super::file_cache::FileCache;
use super::player::{PlayerScene, PlayerStep};
use super::script::OptionalModules;
use super::step_code::StepCode;
use super::step_images::publish_images;
use super::{Site, SiteSettings, figure, shadertoy, texels};
use crate::base::assets::Assets;
use crate::base::diagnostic::{Diagnostic, Failure, extend_unique};
use crate::base::picture::Size;
use crate::glsl::Target;
use crate::inputs::control::Control;
use crate::inputs::device::Device;
use crate::lesson::Lesson;
use crate::lesson::prepared::{Prepared, Timings};
use crate::probe;
use crate::record::FramePlan;
use crate::sketch::Bakery;
use crate::sketch::moment::Overrides;
use crate::sketch::scene::Scene;
use crate::system::files::Files;
use crate::worker::{Client, create_bake_timeout};

/// Maximum width or height of a poster, in pixels.
const MAX_POSTER_SIDE: f64 = 720.0;

/// The fixed size of a plot in pixels, independent of the image size, because its legend needs the height.
const PLOT_SIZE: Size = Size { width: 720, height: 480 };

/// The page data of a step that built successfully.
#[derive(Clone)]
pub struct PlayableStep {
    pub player: String,
    pub poster: String,
    /// For an exercise, the poster of the image to match.
    pub target_poster: Option<String>,
    /// The path of the Shadertoy export script, if the step is editable.
    pub shadertoy: Option<String>,
    pub size: Size,
    pub controls: Vec<Control>,
    pub text_names: Vec<String>,
    pub devices: BTreeSet<Device>,
    pub modules: OptionalModules,
}

/// A block whose files are in the site.
struct PublishedBlock {
    prepared: Prepared,
    scene: PlayerScene,
    poster: String,
}

/// Builds steps. Several threads can share one builder, each with a separate worker.
pub struct StepBuilder {
    size: Size,
    overrides: Overrides,
    /// The bakery is shared between threads, because most steps of a lesson have the same textures.
    bakery: Mutex<Bakery>,
    pub file_cache: FileCache,
}

impl StepBuilder {
    pub fn new(settings: &SiteSettings) -> Self {
        Self {
            size: settings.size,
            overrides: settings.overrides.clone(),
            bakery: Mutex::new(Bakery::with_timeout(create_bake_timeout(settings.timeout))),
            file_cache: FileCache::new(settings.published.clone()),
        }
    }

    /// Adds the files and warnings of the block `step` to `site`.
    pub fn build_step(
        &self,
        lesson: &Lesson,
        step: usize,
        client: &mut Client,
        files: &mut Files,
        site: &mut Site,
    ) -> Result<PlayableStep, Failure> {
        let block = &lesson.document.blocks[step];
        let size = if block.plot.is_some() { PLOT_SIZE } else { self.size };
        let published = self.publish_block(lesson, step, size, client, files, site)?;
        let (mut target, mut target_poster) = (None, None);
        if let Some(solution) = lesson.blocks[step].solution {
            let solution = self.publish_block(lesson, solution, size, client, files, site)?;
            extend_unique(
                &mut site.diagnostics,
                check_solvable(lesson, step, &published.prepared, &solution.prepared),
            );
            target = Some(solution.scene);
            target_poster = Some(solution.poster);
        }

        let (mut code, mut shadertoy) = (None, None);
        if figure::is_editable(block) {
            let sketch = &published.prepared.sketch;
            let mut images = Vec::new();
            if published.prepared.scene.passes.iter().any(|pass| pass.is_buffer) {
                images = publish_images(sketch, files, &self.file_cache, &mut site.contents)?;
            }
            code = Some(StepCode::new(lesson, sketch, images)?);
            let export = shadertoy::StepExport::new(lesson, &published.prepared);
            let path = export.compute_path(&published.poster);
            self.file_cache.add_file(&mut site.contents, &path, || {
                Ok(export.generate_script(&*files.get_installed_fonts()).into())
            })?;
            shadertoy = Some(path);
        }
        let aspect = size.width as f64 / size.height as f64;
        let media = published.scene.has_media() || target.as_ref().is_some_and(PlayerScene::has_media);
        let timeline = published.scene.has_tracks() || target.as_ref().is_some_and(PlayerScene::has_tracks);
        Ok(PlayableStep {
            modules: OptionalModules { exercises: target.is_some(), media, timeline },
            player: PlayerStep { scene: published.scene, target, code, aspect }.to_json(),
            poster: published.poster,
            target_poster,
            shadertoy,
            size,
            devices: published.prepared.scene.list_devices(),
            text_names: published.prepared.sketch.list_text_names(),
            controls: published.prepared.controls,
        })
    }

    /// Adds one block's poster and textures to `site`.
    fn publish_block(
        &self,
        lesson: &Lesson,
        block: usize,
        size: Size,
        client: &mut Client,
        files: &mut Files,
        site: &mut Site,
    ) -> Result<PublishedBlock, Failure> {
        let mut bakery = self.bakery.lock().unwrap_or_else(PoisonError::into_inner);
        let mut prepared = Prepared::new(lesson, block, files, &mut bakery, &self.overrides)?;
        drop(bakery);
        lesson.check_publishable(&prepared.sketch)?;
        extend_unique(&mut site.diagnostics, prepared.scene.warnings.clone());
        let for_browsers = self.build_browser_scene(&mut prepared, size, client, site)?;
        if let Err(browser_failure) = for_browsers.check_browser_glsl() {
            // If the driver rejects the code too, its diagnostics are reported, as in `check`.
            client.load_scene(&prepared.scene)?;
            return Err(browser_failure);
        }

        let poster = format!("posters/{}.jpg", compute_image_hash(&prepared, size));
        self.file_cache.add_file(&mut site.contents, &poster, || {
            draw_poster(&prepared, size, client, &mut site.timings)
        })?;
        for texture in &prepared.scene.textures {
            self.file_cache.add_file(&mut site.contents, &texels::compute_path(texture), || {
                Ok(texels::encode_texture(texture).into())
            })?;
        }
        let sounds = super::sounds::publish_sounds(&for_browsers, &self.file_cache, &mut site.contents)?;
        let videos = super::videos::publish_videos(&for_browsers, &self.file_cache, &mut site.contents)?;
        Ok(PublishedBlock {
            scene: PlayerScene::new(&prepared, &for_browsers, sounds, videos),
            poster,
            prepared,
        })
    }

    /// Translates the scene for browsers. If the block visualizes a variable, both the result and `prepared.scene`
    /// get the probe.
    fn build_browser_scene(
        &self,
        prepared: &mut Prepared,
        size: Size,
        client: &mut Client,
        site: &mut Site,
    ) -> Result<Scene, Failure> {
        let sketch = &prepared.sketch;
        let for_browsers = prepared.scene.with_target(sketch, Target::Browser)?;
        let Some(variable) = &prepared.displayed else { return Ok(for_browsers) };
        let mut for_browsers = probe::visualize_variable(sketch, &for_browsers, variable, Target::Browser)?;
        prepared.scene = probe::visualize_variable(sketch, &prepared.scene, variable, Target::Native)?;

        // No page reads the `.range` file. It caches the value range, so that the next build skips a compile.
        let path = format!("posters/{}.range", compute_image_hash(prepared, size));
        let range = self.file_cache.add_file(&mut site.contents, &path, || {
            let value_range = client.measure_page_range(prepared, size)?;
            Ok(postcard::to_vec(&value_range).expect("the value range serializes with postcard"))
        })?;
        let value_range = postcard::from_bytes(&range).unwrap_or_default();
        probe::fit_color_range(&mut prepared.scene, value_range);
        probe::fit_color_range(&mut for_browsers, value_range);
        Ok(for_browsers)
    }
}

/// Computes a hash that is equal for steps that this release renders identically at `size`.
fn compute_image_hash(prepared: &Prepared, size: Size) -> String {
    // Texture paths are hashed too, because a scene's key contains only font names and does not change when a font
    // is replaced.
    let textures: Vec<String> =
        prepared.scene.textures.iter().map(|texture| texels::compute_path(texture)).collect();
    let inputs =
        (env!("CARGO_PKG_VERSION"), prepared.scene.compute_key(), textures, prepared.collect_values(), size);
    let bytes = postcard::to_vec(&inputs).expect("the hash inputs serialize with postcard");
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&bytes))
}

/// Renders the step's poster as JPEG, which also verifies that the step compiles.
fn draw_poster(
    prepared: &Prepared,
    size: Size,
    client: &mut Client,
    timings: &mut Vec<Timings>,
) -> Result<Vec<u8>, Failure> {
    timings.push(Timings { compile: client.load_scene(&prepared.scene)?, ..prepared.timings });
    let size = size.scale_by((MAX_POSTER_SIDE / size.width.max(size.height) as f64).min(1.0));
    // Many shaders are black at time 0, so the poster uses a later time.
    let time = prepared.scene.period.map_or(1.0, |period| (period / 8.0).min(1.5));
    let plan = FramePlan::from_time(size, prepared.collect_values(), prepared.scene.period, time);
    let samples = client.capture_frame(plan, |_| Ok(()))?.to_top_down(false).samples;
    let mut jpeg = Vec::new();
    image::codecs::jpeg::JpegEncoder::new_with_quality(&mut jpeg, 82)
        .encode(&samples, size.width as u32, size.height as u32, image::ExtendedColorType::Rgb8)
        .map_err(|error| Diagnostic::error(format!("cannot encode a poster: {error}")))?;
    Ok(jpeg)
}

/// Warns if `solution` needs an input that `exercise` lacks. A reader can add only code and controls in the page.
fn check_solvable(lesson: &Lesson, step: usize, exercise: &Prepared, solution: &Prepared) -> Vec<Diagnostic> {
    let is_given = |key: u64| exercise.scene.textures.iter().any(|texture| texture.key == key);
    let lacks_texture = !solution.scene.textures.iter().all(|texture| is_given(texture.key));
    let lacks_buffer = solution.scene.has_buffers() && !exercise.scene.has_buffers();
    let (given, required) = (&exercise.scene, &solution.scene);
    let missing_inputs = [
        (lacks_texture || lacks_buffer, "a texture or a buffer"),
        (required.reads_keyboard() && !given.reads_keyboard(), "a `@keyboard`"),
        (required.sounds.len() > given.sounds.len(), "an `@audio`"),
        (required.videos.len() > given.videos.len(), "a `@video`"),
        (!required.list_devices().is_subset(&given.list_devices()), "a camera or a microphone"),
        (!required.timeline.tracks.is_empty() && given.timeline.tracks.is_empty(), "a `@keyframe`"),
    ];
    let Some((_, input)) = missing_inputs.into_iter().find(|&(is_missing, _)| is_missing) else {
        return Vec::new();
    };
    let warning = Diagnostic::warning(format!("the solution reads {input} that this exercise lacks"))
        .help("a reader cannot add inputs in the page; add the solution's directive to the exercise");
    vec![warning.at(lesson.locate_block(step))]
}
