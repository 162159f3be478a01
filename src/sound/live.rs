//! Computes the audio texture from a real-time sample stream.

use super::analyzer::{Analyzer, TICK_SAMPLES, WINDOW};
use super::{SILENCE, Stereo};

#[derive(Default)]
pub struct LiveAnalyzer {
    analyzer: Analyzer,
    /// The latest samples, which future ticks need.
    recent: Vec<Stereo>,
    /// Total number of samples received.
    position: i64,
}

impl LiveAnalyzer {
    /// Appends `samples` and returns the new texels if they complete a tick.
    pub fn push_samples(&mut self, samples: &[Stereo]) -> Option<Vec<u8>> {
        let last_tick = self.position / TICK_SAMPLES;
        self.recent.extend(samples);
        self.position += samples.len() as i64;
        if self.position / TICK_SAMPLES == last_tick {
            return None;
        }
        let oldest = self.position - self.recent.len() as i64;
        let texels = self.analyzer.compute_texels(self.position, |start, window| {
            for (sample, position) in window.iter_mut().zip(start..) {
                *sample = usize::try_from(position - oldest).map_or(SILENCE, |index| self.recent[index]);
            }
            Ok(())
        });
        self.recent.drain(..self.recent.len().saturating_sub(WINDOW));
        texels.ok()
    }
}

#[test]
fn live_analysis_matches_file_analysis_for_any_chunk_size() {
    let level =
        |position: i64| if position < 0 { SILENCE } else { [(position.pow(2) as f32 * 1e-5).sin(); 2] };
    let mut live = LiveAnalyzer::default();
    let mut file_analyzer = Analyzer::default();
    let mut position = 0;
    for count in [100, 635, 1, 5000, 441, 441, 441] {
        let samples: Vec<Stereo> = (position..position + count).map(level).collect();
        let has_ticked = (position + count) / TICK_SAMPLES > position / TICK_SAMPLES;
        position += count;
        let expected = file_analyzer.compute_texels(position, |start, window| {
            window.iter_mut().zip(start..).for_each(|(sample, position)| *sample = level(position));
            Ok(())
        });
        assert_eq!(live.push_samples(&samples), expected.ok().filter(|_| has_ticked), "at {position}");
    }
}
