//! Queries a probe shader about one pixel, and decodes the results.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::layout::{PLACEHOLDER, SLOT_FLOATS};
use super::recorder::{Query, QueryResult};
use super::{PointKind, ProbePoint, ProbeShader};
use crate::base::diagnostic::Result;
use crate::glsl::types::Scalar;

/// The maximum number of a point's executions that are sampled for its graph.
const HISTORY_LENGTH: u32 = 48;
/// The query limit when searching for the execution that produced a NaN. Each query reruns the pixel.
const MAX_NAN_QUERIES: usize = 4096;

/// One scalar of a value. It is serialized as bits, because JSON has no NaN or infinity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "u64", into = "u64")]
pub struct Component(pub f64);

impl From<u64> for Component {
    fn from(bits: u64) -> Self {
        Self(f64::from_bits(bits))
    }
}

impl From<Component> for u64 {
    fn from(component: Component) -> Self {
        component.0.to_bits()
    }
}

/// The values recorded at one probe point for one pixel.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PointReading {
    /// The number of executions.
    pub times: u32,
    /// The components at the last execution. Empty if the point never executed.
    pub value: Vec<Component>,
    /// Evenly spaced samples from the first to the last execution, if the point executed more than once. A vector
    /// is sampled as its length.
    pub history: Vec<Component>,
    /// The value at the execution that produced the first NaN, if this point has the same execution count (2 or
    /// more) as the NaN's point.
    pub at_nan: Option<RunValue>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunValue {
    /// The 1-based execution index.
    pub run: u32,
    pub value: Vec<Component>,
}

impl PointReading {
    /// Returns the value to display beside the point's source line. The execution that produced the NaN takes
    /// precedence, since a later value may be finite.
    pub fn get_display_value(&self) -> &[Component] {
        self.at_nan.as_ref().map_or(&self.value, |at_nan| &at_nan.value)
    }
}

/// The values recorded in one pass for one pixel.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PassInspection {
    /// The shader's output color, before clamping.
    pub color: [Component; 4],
    pub discarded: bool,
    /// The reading of each probe point; empty if the pass has no probe shader.
    pub readings: Vec<PointReading>,
    /// The index of the point that produced the first NaN.
    pub first_nan: Option<usize>,
}

impl PassInspection {
    pub fn from_color(color: [f32; 4]) -> Self {
        Self { color: color.map(|component| Component(component.into())), ..Self::default() }
    }
}

impl ProbeShader {
    /// Inspects one pixel. `run_queries` runs the shader for the pixel, and returns one texel for each query.
    pub fn inspect_pixel(
        &self,
        mut run_queries: impl FnMut(&[Query]) -> Result<Vec<[f32; 4]>>,
    ) -> Result<PassInspection> {
        let mut queries = vec![Query::Color, Query::FirstNan];
        for point in &self.points {
            queries.extend(point.build_float_queries(u32::MAX));
        }
        let texels = run_queries(&queries)?;
        let mut inspection = PassInspection::from_color(texels[0]);

        let nan = QueryResult::from_texel(texels[1]);
        inspection.discarded = nan.is_discarded;
        if nan.run_count > 0 {
            inspection.first_nan = self.points.iter().rposition(|point| point.first_slot as f32 <= nan.value);
        }

        for (point, point_texels) in split_by_point(&self.points, &texels[2..]) {
            let run_count = QueryResult::from_texel(point_texels[0]).run_count;
            let value = if run_count == 0 { Vec::new() } else { point.decode_components(point_texels) };
            inspection.readings.push(PointReading { times: run_count, value, ..PointReading::default() });
        }
        if let Some(index) = inspection.first_nan {
            self.add_nan_run(index, &mut inspection.readings, &mut run_queries)?;
        }
        self.add_histories(&mut inspection.readings, run_queries)?;
        Ok(inspection)
    }

    /// Finds the execution in which the point at `nan_index` produced its first NaN, and records that execution's
    /// values in `readings`.
    fn add_nan_run(
        &self,
        nan_index: usize,
        readings: &mut [PointReading],
        mut run_queries: impl FnMut(&[Query]) -> Result<Vec<[f32; 4]>>,
    ) -> Result<()> {
        let (point, run_count) = (&self.points[nan_index], readings[nan_index].times);
        if run_count < 2 {
            return Ok(());
        }
        let runs = (1..=run_count).flat_map(|run| point.build_float_queries(run));
        let floats = decode_values(&run_queries(&runs.take(MAX_NAN_QUERIES).collect::<Vec<_>>())?);
        let Some(position) = floats.iter().position(|float| float.is_nan()) else { return Ok(()) };
        let run = 1 + (position / point.layout.count_floats()) as u32;

        let (points, readings): (Vec<_>, Vec<_>) =
            self.points.iter().zip(readings).filter(|(_, reading)| reading.times == run_count).unzip();
        let texels =
            run_queries(&points.iter().flat_map(|point| point.build_float_queries(run)).collect::<Vec<_>>())?;
        for ((point, point_texels), reading) in split_by_point(points, &texels).zip(readings) {
            reading.at_nan = Some(RunValue { run, value: point.decode_components(point_texels) });
        }
        Ok(())
    }

    fn add_histories(
        &self,
        readings: &mut [PointReading],
        mut run_queries: impl FnMut(&[Query]) -> Result<Vec<[f32; 4]>>,
    ) -> Result<()> {
        let mut queries = Vec::new();
        let mut samples = Vec::new();
        for (index, (point, reading)) in self.points.iter().zip(&*readings).enumerate() {
            if reading.times < 2 || !point.can_be_shown || point.layout.count_floats() > SLOT_FLOATS {
                continue;
            }
            let count = reading.times.min(HISTORY_LENGTH);
            for sample in 0..count {
                let run = 1 + u64::from(reading.times - 1) * u64::from(sample) / u64::from(count - 1);
                let first_query = queries.len();
                if point.is_float_vector() {
                    queries.push(Query::SquaredLength { slot: point.first_slot, run: run as u32 });
                } else {
                    queries.extend(point.build_float_queries(run as u32));
                }
                samples.push(HistorySample { point: index, queries: first_query..queries.len() });
            }
        }
        if queries.is_empty() {
            return Ok(());
        }
        let results = decode_values(&run_queries(&queries)?);
        for sample in samples {
            let height = self.points[sample.point].compute_graph_value(&results[sample.queries]);
            readings[sample.point].history.push(Component(height));
        }
        Ok(())
    }
}

/// One sampled execution of a point, for its graph.
struct HistorySample {
    point: usize,
    queries: Range<usize>,
}

/// Pairs each of `points` with the results of its [`ProbePoint::build_float_queries`].
fn split_by_point<'a>(
    points: impl IntoIterator<Item = &'a ProbePoint>,
    mut texels: &[[f32; 4]],
) -> impl Iterator<Item = (&'a ProbePoint, &[[f32; 4]])> {
    points.into_iter().map_while(move |point| Some((point, texels.split_off(..point.layout.count_floats())?)))
}

fn decode_values(texels: &[[f32; 4]]) -> Vec<f32> {
    texels.iter().map(|&texel| QueryResult::from_texel(texel).value).collect()
}

impl ProbePoint {
    fn build_float_queries(&self, run: u32) -> impl Iterator<Item = Query> {
        let query = move |float: usize| Query::Float {
            slot: self.first_slot + float / SLOT_FLOATS,
            index: float % SLOT_FLOATS,
            run,
        };
        (0..self.layout.count_floats()).map(query)
    }

    fn decode_components(&self, texels: &[[f32; 4]]) -> Vec<Component> {
        self.layout.decode_components(&decode_values(texels)).into_iter().map(Component).collect()
    }

    fn is_float_vector(&self) -> bool {
        matches!(self.get_component_types(), [Scalar::Float, _, ..])
    }

    /// Returns a scalar's value or a vector's length.
    fn compute_graph_value(&self, results: &[f32]) -> f64 {
        if self.is_float_vector() {
            return f64::from(results[0]).sqrt();
        }
        match self.layout.decode_components(results).as_slice() {
            &[scalar] => scalar,
            vector => vector.iter().map(|component| component * component).sum::<f64>().sqrt(),
        }
    }

    /// Returns the scalar type of each component.
    pub fn get_component_types(&self) -> &[Scalar] {
        &self.layout.components
    }

    /// Formats `value` for display, such as `(0.25, 1.0)` or `12 rounds`.
    pub fn format_value(&self, value: &[Component]) -> String {
        if let (PointKind::Loop, [Component(rounds)]) = (self.kind, value) {
            return format!("{rounds} round{}", if *rounds == 1.0 { "" } else { "s" });
        }
        let mut components = self.get_component_types().iter().zip(value.iter().skip(self.first_component));
        let mut text = String::new();
        for character in self.layout.template.chars() {
            if character != PLACEHOLDER {
                text.push(character);
                continue;
            }
            match components.next() {
                Some((Scalar::Bool, component)) => text += &(component.0 != 0.0).to_string(),
                Some((Scalar::Int | Scalar::Uint, component)) => text += &component.0.to_string(),
                Some((Scalar::Float, component)) => text += &format_number(component.0),
                None => return String::new(),
            }
        }
        text
    }
}

/// Formats `value` with four significant digits or one decimal, whichever is more precise.
pub fn format_number(value: f64) -> String {
    let magnitude = value.abs();
    if !magnitude.is_finite() {
        return value.to_string();
    }
    if magnitude != 0.0 && !(1e-4..1e7).contains(&magnitude) {
        let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
        return format!("{rounded:e}");
    }
    let decimals = if magnitude == 0.0 { 1 } else { (3.0 - magnitude.log10().floor()).max(1.0) as usize };
    let mut text = format!("{value:.decimals$}");
    while text.ends_with('0') && !text.ends_with(".0") {
        text.pop();
    }
    text
}
