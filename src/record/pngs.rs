//! Numbered PNG files.

use std::path::{Path, PathBuf};

use png::text_metadata::{EncodableTextChunk, TEXtChunk};
use serde::{Deserialize, Serialize};

use super::ordered::OrderedJobs;
use super::{Destination, Encoder, FramePlan};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::picture::Picture;

/// A file name with a `%d` placeholder for the frame number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pattern {
    prefix: String,
    digits: usize,
    suffix: String,
}

impl Pattern {
    pub fn from_path(output: &Path) -> Result<Self> {
        let name = output.file_name().unwrap_or_default().to_string_lossy();
        let placeholder = regex::Regex::new(r"^(.*)%([0-9]{0,2})d(.*)$").expect("the pattern is valid");
        let (_, [prefix, digits, suffix]) = placeholder.captures(&name).map(|captures| captures.extract()).ok_or_else(|| {
            Diagnostic::error(format!("{name} has no `%d` placeholder for the frame number"))
                .help("write frames/%04d.png; use .apng for one animated file, or `glyphtoy render` for one frame")
        })?;
        Ok(Self { prefix: prefix.into(), digits: digits.parse().unwrap_or(1), suffix: suffix.into() })
    }

    pub fn format_name(&self, number: usize) -> String {
        let Self { prefix, digits, suffix } = self;
        format!("{prefix}{number:0digits$}{suffix}")
    }

    /// Lists the consecutively numbered files after frame `last` in the directory of `output`. Returns none unless
    /// frame `last` also exists.
    pub fn list_frames_after(&self, output: &Path, last: usize) -> Vec<PathBuf> {
        let paths = (last..).map(|number| output.with_file_name(self.format_name(number)));
        paths.take_while(|path| path.is_file()).skip(1).collect()
    }
}

/// Length in bytes of the `IEND` chunk, which ends every PNG file.
const END_CHUNK_BYTES: usize = 12;

/// Encodes the text chunk that marks a frame as the output of `record`. It has a fixed length and holds a hash of
/// the `preceding` bytes of the file, so it no longer matches if an editor copies it into a changed image.
fn encode_signature(preceding: &[u8]) -> Vec<u8> {
    let text = format!("Glyphtoy record, xxh3 {:016x}", xxhash_rust::xxh3::xxh3_64(preceding));
    let mut chunk = Vec::new();
    TEXtChunk::new("Software", text).encode(&mut chunk).expect("the text is ASCII");
    chunk
}

fn insert_signature(mut png: Vec<u8>) -> Vec<u8> {
    let offset = png.len() - END_CHUNK_BYTES;
    let signature = encode_signature(&png[..offset]);
    png.splice(offset..offset, signature);
    png
}

/// Returns whether `path` is a regular file that `record` wrote as a frame and that has not been modified since.
pub fn is_recorded_frame(path: &Path) -> bool {
    let Ok(png) = std::fs::read(path) else { return false };
    let Some(offset) = png.len().checked_sub(encode_signature(&[]).len() + END_CHUNK_BYTES) else {
        return false;
    };
    !path.is_symlink() && png[offset..].starts_with(&encode_signature(&png[..offset]))
}

pub struct Pngs<'a> {
    plan: &'a FramePlan,
    destination: &'a Destination,
    pattern: &'a Pattern,
    next: usize,
    jobs: OrderedJobs<std::io::Result<()>>,
}

impl<'a> Pngs<'a> {
    pub fn new(plan: &'a FramePlan, destination: &'a Destination, pattern: &'a Pattern) -> Self {
        Self { plan, destination, pattern, next: plan.slice.start, jobs: OrderedJobs::new(plan.size) }
    }
}

impl Encoder for Pngs<'_> {
    fn write_frame(&mut self, frame: &[u8]) -> Result<()> {
        let path =
            self.destination.path.clone().unwrap_or_default().join(self.pattern.format_name(self.next));
        self.next += 1;
        let top_down = Picture { size: self.plan.size, pixels: frame }.to_top_down(self.plan.quality.alpha);
        let result = self.jobs.push(move || std::fs::write(path, insert_signature(top_down.to_png())));
        result.unwrap_or(Ok(())).map_err(|error| self.destination.make_write_error(error))
    }

    fn finish_output(mut self: Box<Self>) -> Result<()> {
        std::iter::from_fn(|| self.jobs.pop())
            .collect::<std::io::Result<()>>()
            .map_err(|error| self.destination.make_write_error(error))
    }
}
