//! Maps playback positions to track samples and caches decoded blocks.

use std::collections::VecDeque;

use super::{SILENCE, Stereo};
use crate::base::diagnostic::Result;

/// Cache capacity, about 12 seconds. It covers the analyzer's history at both ends of a loop and a recording's
/// read-ahead.
const MAX_CACHED_SAMPLES: usize = 1 << 19;

/// Produces a track's samples in blocks. The same index always returns the same block.
pub trait BlockSource {
    fn get_block_length(&self) -> usize;
    fn read_block(&mut self, index: usize) -> Result<Vec<Stereo>>;
}

/// Maps playback positions to a track's samples.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Timeline {
    /// The track's length in samples.
    pub length: i64,
    /// Whether the track restarts when it ends.
    pub repeats: bool,
    /// The `@loop` period in samples. Negative positions wrap to the loop's end, so that it has no seam.
    pub period: Option<i64>,
}

/// A run of playback positions that is contiguous in the track.
struct SampleRun {
    /// The start position in the track, or `None` for silence.
    start: Option<i64>,
    length: i64,
}

impl Timeline {
    /// Maps a playback `position` to a track position, clamped to the end unless the track repeats.
    pub fn to_track_position(self, position: i64) -> i64 {
        let position = self.period.map_or(position.max(0), |period| position.rem_euclid(period));
        if self.repeats { position % self.length } else { position.min(self.length) }
    }

    fn find_run(self, position: i64) -> SampleRun {
        let until_period = match self.period {
            Some(period) => period - position.rem_euclid(period),
            None if position < 0 => return SampleRun { start: None, length: -position },
            None => i64::MAX,
        };
        let start = self.to_track_position(position);
        if start == self.length {
            return SampleRun { start: None, length: until_period };
        }
        SampleRun { start: Some(start), length: until_period.min(self.length - start) }
    }
}

struct CachedBlock {
    index: usize,
    samples: Vec<Stereo>,
}

#[derive(Default)]
pub struct BlockCache {
    /// The cached blocks, most recently used first.
    blocks: VecDeque<CachedBlock>,
}

impl BlockCache {
    /// Fills `samples` with the audio that starts at playback `position`.
    pub fn read_samples(
        &mut self,
        source: &mut dyn BlockSource,
        timeline: Timeline,
        mut position: i64,
        mut samples: &mut [Stereo],
    ) -> Result<()> {
        let block_length = source.get_block_length();
        while !samples.is_empty() {
            let run = timeline.find_run(position);
            let mut count = run.length.min(samples.len() as i64) as usize;
            if let Some(start) = run.start {
                let offset = start as usize % block_length;
                count = count.min(block_length - offset);
                let block = self.get_or_read_block(source, start as usize / block_length)?;
                samples[..count].copy_from_slice(&block[offset..offset + count]);
            } else {
                samples[..count].fill(SILENCE);
            }
            position += count as i64;
            samples = &mut samples[count..];
        }
        Ok(())
    }

    fn get_or_read_block(&mut self, source: &mut dyn BlockSource, index: usize) -> Result<&[Stereo]> {
        let cache_index = self.blocks.iter().position(|cached| cached.index == index);
        let block = match cache_index.and_then(|cache_index| self.blocks.remove(cache_index)) {
            Some(cached) => cached,
            None => CachedBlock { index, samples: source.read_block(index)? },
        };
        self.blocks.push_front(block);
        self.blocks.truncate(MAX_CACHED_SAMPLES / source.get_block_length());
        Ok(&self.blocks[0].samples)
    }
}
