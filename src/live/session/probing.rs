//! The inspected pixel, its values, and the translation of the probe shaders that compute them.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use super::events::SessionEvent;
use crate::live::loaded::LoadedSketch;
use crate::live::pool::InspectionTarget;
use crate::live::values::PixelValues;
use crate::system::threads::spawn_parser;

#[derive(Default)]
pub struct Probing {
    pub(super) target: InspectionTarget,
    /// The output of each pass for the most recently inspected pixel.
    pub pixel_outputs: Option<Arc<PixelValues>>,
    /// The latest values from probes, used as a placeholder while a new version's probes compile.
    latest_probed: Option<Arc<PixelValues>>,
    /// Whether a thread is translating probe shaders.
    pub(super) is_translating: bool,
}

impl Probing {
    /// Returns the per-line values of the inspected pixel, which may be from an earlier version.
    pub fn get_pixel_values(&self) -> Option<&Arc<PixelValues>> {
        self.latest_probed.as_ref().filter(|_| self.target.pixel.is_some())
    }

    /// Stores `values`. Returns whether their pixel differs from the previous one.
    pub(super) fn set_values(&mut self, values: PixelValues) -> bool {
        let values = Arc::new(values);
        if values.variant.is_probed() {
            self.latest_probed = Some(Arc::clone(&values));
        }
        let pixel = values.pixel;
        self.pixel_outputs.replace(values).is_none_or(|previous| previous.pixel != pixel)
    }

    /// Translates the probes of the displayed `sketch` if needed. Translation runs on a thread, because it takes as
    /// long as a load.
    pub(super) fn start_probe_translation(
        &mut self,
        sketch: &Arc<LoadedSketch>,
        events: &Sender<SessionEvent>,
    ) {
        if !self.target.needs_probes || self.is_translating || sketch.has_tried_probes() {
            return;
        }
        let (sketch, events) = (Arc::clone(sketch), events.clone());
        let translate = move || {
            sketch.translate_probes();
            let _ = events.send(SessionEvent::ProbesTranslated);
        };
        self.is_translating = spawn_parser(translate).is_ok();
    }
}
