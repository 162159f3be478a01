//! Warns about GLSL that compiles natively but not in browsers.

use super::Sketch;
use super::scene::Scene;
use crate::base::diagnostic::{Diagnostic, Result, Severity};
use crate::glsl::Target;

impl Scene {
    /// Returns a warning for each error that browsers would report for this scene of `sketch`.
    pub(crate) fn collect_browser_warnings(&self, sketch: &Sketch) -> Result<Vec<Diagnostic>> {
        let rejection = self.with_target(sketch, Target::Browser)?.check_browser_glsl().err();
        let errors = rejection.into_iter().flat_map(|failure| failure.0);
        Ok(errors.map(|error| Diagnostic { severity: Severity::Warning, ..error }).collect())
    }
}
