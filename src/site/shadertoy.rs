//! Builds a step's Shadertoy export as a script that the page loads on demand.

use std::collections::BTreeMap;

use serde::Serialize;

use super::step_code::is_hidden;
use super::texels;
use crate::base::assets::InstalledFonts;
use crate::base::deadline::BakeTimeout;
use crate::base::key::compute_key;
use crate::export::{self, ExportOptions, ExportedTab, TabFrame, TabName};
use crate::glsl::translate::BROWSER_HEADER;
use crate::lesson::Lesson;
use crate::lesson::prepared::Prepared;

/// The format version of [`PageExport`]. It is hashed into the script's path, so that a build never reuses a script
/// of another version.
const EXPORT_FORMAT: u32 = 2;

/// The JSON payload that `web/editor/shadertoy.js` reads.
#[derive(Default, Serialize)]
struct PageExport {
    /// The names and texts of the step as published.
    tabs: Vec<PageTab>,
    frames: Option<Vec<TabFrame>>,
    /// The error message, if the export failed.
    refusal: Option<String>,
}

#[derive(Serialize)]
struct PageTab {
    name: String,
    text: String,
    /// The declarations that Shadertoy adds to this tab. The page compiles the tab with these declarations to
    /// validate it.
    wrapper: String,
}

impl PageTab {
    fn new(tab: ExportedTab) -> Self {
        let mut wrapper = format!(
            "{BROWSER_HEADER}#define HW_PERFORMANCE 1\nout vec4 shadertoy_out_color;\n\
             uniform vec3 iChannelResolution[4]; uniform float iSampleRate, iChannelTime[4]; uniform vec4 iDate;\n\
             void st_assert(bool a) {{}} void st_assert(bool a, int b) {{}}\n"
        );
        if tab.name != TabName::Sound {
            wrapper += "uniform vec3 iResolution; uniform float iTime, iTimeDelta, iFrameRate;\n\
                        uniform int iFrame; uniform vec4 iMouse;\n";
        }
        for index in 0..4 {
            let reads = |source| {
                tab.channel_setup.iter().any(|line| line.starts_with(&format!("iChannel{index}: {source}")))
            };
            let dimension =
                [("Cube", "Cube"), ("Volume", "3D")].into_iter().find(|(source, _)| reads(*source));
            wrapper += &format!("uniform sampler{} iChannel{index};\n", dimension.map_or("2D", |row| row.1));
        }
        wrapper += match tab.name {
            TabName::Common => "void main() {}\n",
            TabName::Image | TabName::Buffer(_) => {
                "void mainImage(out vec4 c, vec2 p); void main() { mainImage(shadertoy_out_color, vec2(0)); }\n"
            }
            TabName::Cube => {
                "void mainCubemap(out vec4 c, vec2 p, vec3 o, vec3 d);\n\
                 void main() { mainCubemap(shadertoy_out_color, vec2(0), vec3(0), vec3(0)); }\n"
            }
            TabName::Sound => "vec2 mainSound(int i, float t); void main() { mainSound(0, 0.0); }\n",
        };
        Self { name: tab.name.to_string(), text: tab.text, wrapper }
    }
}

pub struct StepExport<'a> {
    prepared: &'a Prepared,
    /// Indices of the sources that belong to hidden blocks.
    secret_sources: Vec<usize>,
}

impl<'a> StepExport<'a> {
    pub fn new(lesson: &Lesson, prepared: &'a Prepared) -> Self {
        let sources = &prepared.sketch.sources;
        let secret_sources = (1..sources.len()).filter(|&index| is_hidden(lesson, &sources[index])).collect();
        Self { prepared, secret_sources }
    }

    /// Returns the script's path, which hashes its inputs. The `poster` path represents the step's textures and
    /// values.
    pub fn compute_path(&self, poster: &str) -> String {
        let sources = &self.prepared.sketch.sources;
        let texts: Vec<[&str; 2]> = sources.iter().map(|source| [&source.name, &*source.text]).collect();
        format!("shadertoy/{:016x}.js", compute_key((EXPORT_FORMAT, poster, texts, &self.secret_sources)))
    }

    pub fn generate_script(&self, fonts: &dyn InstalledFonts) -> String {
        let Prepared { sketch, controls, .. } = self.prepared;
        let options = ExportOptions {
            controls,
            fonts,
            numbers: &BTreeMap::new(),
            secret_sources: &self.secret_sources,
            // No timeout is needed, because the sketch has already been baked within its timeout.
            timeout: BakeTimeout::default(),
        };
        let mut page = PageExport::default();
        match export::export_sketch(sketch, &options) {
            Ok(exported) => {
                page.tabs = exported.tabs.into_iter().map(PageTab::new).collect();
                // Only `export` can apply the camera and the keyframed controls to edited code.
                if sketch.timeline.tracks.is_empty() {
                    page.frames = export::build_frames(sketch, &options);
                }
            }
            Err(failure) => page.refusal = failure.0.into_iter().next().map(|error| error.message),
        }
        texels::encode_compressed(&serde_json::to_vec(&page).expect("`PageExport` serializes to JSON"))
    }
}
