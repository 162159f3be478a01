//! The values computed for one pixel, and the selection of a variable to draw instead of the image.

use std::path::PathBuf;

use super::loaded::SketchVariant;
use crate::glsl::PassKind;
use crate::glsl::Target;
use crate::glsl::probe::{PassInspection, ProbePoint};
use crate::lesson::prepared::Prepared;
use crate::probe::{self, DisplayedVariable, Inspection};
use crate::sketch::Sketch;

pub struct PixelValues {
    /// The variant that computed the values.
    pub variant: SketchVariant,
    /// Pixel coordinates, with the origin at the bottom left.
    pub pixel: [usize; 2],
    pub inspection: Inspection,
}

/// The probe points of a pass, with their readings.
pub struct ProbedPass<'a> {
    pub points: &'a [ProbePoint],
    pub inspection: &'a PassInspection,
}

impl PixelValues {
    /// Returns the probed passes in execution order.
    pub fn collect_probed_passes(&self) -> Vec<ProbedPass<'_>> {
        let mut passes = Vec::new();
        for (pass, inspection) in self.variant.get_scene().passes.iter().zip(&self.inspection.passes) {
            if let Some(probe) =
                pass.probe.as_ref().filter(|probe| probe.points.len() == inspection.readings.len())
            {
                passes.push(ProbedPass { points: &probe.points, inspection });
            } else if pass.kind == PassKind::Sound {
                // A sound pass has no pixels, but is included so that later passes retain their indices.
                passes.push(ProbedPass { points: &[], inspection });
            }
        }
        passes
    }

    /// Returns the output of the pass named `buffer`, or of the image pass if it is `None`.
    pub fn get_pass_output(&self, buffer: Option<&str>) -> Option<&PassInspection> {
        let passes = &self.variant.get_scene().passes;
        let index = match buffer {
            Some(name) => passes.iter().position(|pass| pass.name == name)?,
            None => passes.len() - 1,
        };
        self.inspection.passes.get(index)
    }

    /// Formats the name and value of the displayed variable.
    pub fn format_displayed_value(&self) -> Option<String> {
        let displayed = self.variant.sketch.displayed_variable.as_ref()?;
        let passes = self.collect_probed_passes();
        let reading = passes.get(displayed.pass)?.inspection.readings.get(displayed.index)?;
        let value = if reading.times == 0 {
            "not reached".into()
        } else {
            displayed.point.format_value(&reading.value)
        };
        Some(format!("{}  {value}", displayed.point.name))
    }
}

/// Selects whether the window draws the image or a variable.
#[derive(Clone, Default)]
pub enum ImageSelection {
    /// The image, unless the lesson block specifies a variable.
    #[default]
    Default,
    Image,
    Variable(VariableSelection),
}

/// A variable reference that is stable across edits: it resolves to the variable named `name` nearest to `line`.
#[derive(Clone)]
pub struct VariableSelection {
    pub name: String,
    pub file: PathBuf,
    /// 1-based line number.
    pub line: usize,
}

impl VariableSelection {
    pub fn from_point(point: &ProbePoint, sketch: &Sketch) -> Self {
        let file = sketch.sources[point.span.source as usize].file.clone();
        Self { name: point.name.clone(), file, line: point.line }
    }
}

impl ImageSelection {
    /// Returns the variable to draw, and updates the selection's line so that it tracks further edits.
    pub fn resolve_variable(&mut self, prepared: &Prepared) -> Option<DisplayedVariable> {
        let selection = match self {
            Self::Default => return prepared.displayed.clone(),
            Self::Image => return None,
            Self::Variable(selection) => selection,
        };
        let probed = probe::with_probes(&prepared.sketch, &prepared.scene, Target::Native).ok()?;
        let mut candidates = Vec::new();
        for (pass, probe) in probed.passes.into_iter().filter_map(|pass| pass.probe).enumerate() {
            for (index, point) in probe.points.into_iter().enumerate() {
                let is_in_file = prepared.sketch.sources[point.span.source as usize].file == selection.file;
                if point.can_be_shown && point.name == selection.name && is_in_file {
                    candidates.push(DisplayedVariable { pass, index, point });
                }
            }
        }
        // Ties resolve to the last point on the line in the last pass, whose value the Source panel displays.
        let nearest = candidates
            .into_iter()
            .rev()
            .min_by_key(|candidate| candidate.point.line.abs_diff(selection.line))?;
        selection.line = nearest.point.line;
        Some(nearest)
    }
}
