//! Computes Shadertoy's audio texture, which is the output of a default Web Audio `AnalyserNode`.
//! `web/sound/analyzer.js` implements the same algorithm.

use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::sync::LazyLock;

use super::{RATE, SILENCE, Stereo};
use crate::base::diagnostic::Result;
use crate::base::texture::{Extent, Format, Kind};

const WIDTH: usize = 512;
/// The audio texture's extent. Row 0 is the spectrum and row 1 is the waveform.
pub const TEXTURE_EXTENT: Extent =
    Extent { width: WIDTH, height: 2, layers: 1, kind: Kind::Flat, format: Format::Red8 };

/// Number of samples per tick. The analyzer is updated 60 times per second.
pub const TICK_SAMPLES: i64 = RATE as i64 / 60;
pub const WINDOW: usize = 2048;
const SMOOTHING: f32 = 0.8;
/// Number of ticks after which smoothing decays the maximum level to under 1% of the minimum level.
const HISTORY_TICKS: i64 = 72;
const MIN_DECIBELS: f32 = -100.0;
const MAX_DECIBELS: f32 = -30.0;

static BLACKMAN: LazyLock<[f32; WINDOW]> = LazyLock::new(|| {
    std::array::from_fn(|index| {
        let angle = TAU * index as f64 / WINDOW as f64;
        (0.42 - 0.5 * angle.cos() + 0.08 * (2.0 * angle).cos()) as f32
    })
});

/// Caches the spectra of recent ticks, so that the next tick needs only one FFT.
#[derive(Default)]
pub struct Analyzer {
    spectra: BTreeMap<i64, Vec<f32>>,
}

impl Analyzer {
    /// Computes the texture at the last tick at or before `position`. `read` fills a buffer with the samples from a
    /// position.
    pub fn compute_texels(
        &mut self,
        position: i64,
        mut read: impl FnMut(i64, &mut [Stereo]) -> Result<()>,
    ) -> Result<Vec<u8>> {
        let latest = position.div_euclid(TICK_SAMPLES);
        let ticks = latest - HISTORY_TICKS..=latest;
        self.spectra.retain(|tick, _| ticks.contains(tick));
        let mut window_before = |tick: i64| {
            let mut samples = [SILENCE; WINDOW];
            read(tick * TICK_SAMPLES - WINDOW as i64, &mut samples)?;
            Result::<_>::Ok(samples.map(|[left, right]| 0.5 * (left + right)))
        };
        let mut smoothed = [0.0; WIDTH];
        for tick in ticks {
            if let std::collections::btree_map::Entry::Vacant(slot) = self.spectra.entry(tick) {
                slot.insert(compute_spectrum(window_before(tick)?));
            }
            for (level, magnitude) in smoothed.iter_mut().zip(&self.spectra[&tick]) {
                *level = SMOOTHING * *level + (1.0 - SMOOTHING) * magnitude;
            }
        }

        let mut texels = Vec::with_capacity(2 * WIDTH);
        for level in smoothed {
            let decibels = 20.0 * level.log10();
            texels.push((255.0 * (decibels - MIN_DECIBELS) / (MAX_DECIBELS - MIN_DECIBELS)) as u8);
        }
        for level in &window_before(latest)?[..WIDTH] {
            texels.push((128.0 * (1.0 + level)) as u8);
        }
        Ok(texels)
    }
}

fn compute_spectrum(mut samples: [f32; WINDOW]) -> Vec<f32> {
    for (sample, weight) in samples.iter_mut().zip(&*BLACKMAN) {
        *sample *= weight;
    }
    let bins = microfft::real::rfft_2048(&mut samples);
    // The FFT packs the Nyquist bin into this component.
    bins[0].im = 0.0;
    bins[..WIDTH].iter().map(|bin| (bin.re * bin.re + bin.im * bin.im).sqrt() / WINDOW as f32).collect()
}
