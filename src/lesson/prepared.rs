//! Parses, bakes and translates a step without a GPU, and times each stage.

use std::time::Duration;

use super::Lesson;
use crate::base::assets::Assets;
use crate::base::diagnostic::{Failure, Result};
use crate::base::source::Span;
use crate::inputs::control::Control;
use crate::probe::{DisplayedVariable, VariableSelector};
use crate::sketch::moment::{Overrides, Values};
use crate::sketch::scene::Scene;
use crate::sketch::{Bakery, Sketch};

pub struct Prepared {
    pub sketch: Sketch,
    pub scene: Scene,
    /// The sketch's controls, accent and background, with the user's overrides as defaults.
    pub controls: Vec<Control>,
    /// The variable that the block's `show` option selects. `scene` still draws the image.
    pub displayed: Option<DisplayedVariable>,
    pub timings: Timings,
}

impl Prepared {
    /// Parses, bakes and translates `step`. `timings` are measured with the clock of `bakery.timeout`.
    pub fn new(
        lesson: &Lesson,
        step: usize,
        assets: &mut dyn Assets,
        bakery: &mut Bakery,
        overrides: &Overrides,
    ) -> Result<Self, Failure> {
        let started = bakery.timeout.start_deadline();
        let mut sketch = lesson.load_with_texts(step, assets, overrides)?;
        sketch.override_tracks(overrides)?;
        let controls = overrides.resolve_controls(&sketch)?;
        let displayed = match &lesson.document.blocks[step].show {
            Some(text) => Some(resolve_displayed_variable(text, &sketch)?),
            None => None,
        };
        // Bake first, to measure the bake time separately; `Scene::new` then only translates.
        let baking_started = bakery.timeout.start_deadline();
        bakery.bake_inputs(&sketch, sketch.iter_inputs())?;
        let bake = baking_started.get_elapsed_time();
        let scene = Scene::new(&sketch, bakery)?;
        let timings = Timings { parse: started.get_elapsed_time() - bake, bake, compile: Duration::ZERO };
        Ok(Self { sketch, scene, controls, displayed, timings })
    }

    pub fn with_warnings(&self, Failure(errors): Failure) -> Failure {
        Failure([errors, self.scene.warnings.clone()].concat())
    }

    pub fn collect_values(&self) -> Values {
        Values::from_defaults(&self.controls, |name| self.sketch.timeline.find_control_track(name).is_some())
    }
}

fn resolve_displayed_variable(text: &str, sketch: &Sketch) -> Result<DisplayedVariable> {
    let resolved = text.parse().and_then(|variable: VariableSelector| variable.resolve_variable(sketch));
    resolved.map_err(|error| error.at(Span::default().to_location(&sketch.sources)))
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Timings {
    pub parse: Duration,
    pub bake: Duration,
    pub compile: Duration,
}

impl Timings {
    /// Formats the line that `--timings` prints.
    pub fn to_json(self) -> String {
        let [parse, bake, compile] =
            [self.parse, self.bake, self.compile].map(|time| time.as_secs_f64() * 1000.0);
        format!(r#"{{"parse_ms":{parse:.3},"bake_ms":{bake:.3},"compile_ms":{compile:.3}}}"#)
    }
}
