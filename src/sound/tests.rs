use std::f64::consts::TAU;
use std::path::Path;

use super::analyzer::TICK_SAMPLES;
use super::resample::Resampler;
use super::*;
use crate::base::assets::Assets;
use crate::base::diagnostic::Result;
use crate::base::memory_assets::MemoryAssets;

/// A source in which each sample's value is its 1-based position.
struct CountingSource;

impl BlockSource for CountingSource {
    fn get_block_length(&self) -> usize {
        4
    }

    fn read_block(&mut self, index: usize) -> Result<Vec<Stereo>> {
        Ok((1..=4).map(|offset| [(4 * index + offset) as f32; 2]).collect())
    }
}

fn read_samples(length: i64, repeats: bool, period: Option<i64>, position: i64) -> [u8; 12] {
    let mut samples = [[9.0; 2]; 12];
    let timeline = Timeline { length, repeats, period };
    BlockCache::default().read_samples(&mut CountingSource, timeline, position, &mut samples).unwrap();
    samples.map(|[left, _]| left as u8)
}

#[test]
fn timeline_ends_repeats_and_wraps_negative_positions() {
    assert_eq!(read_samples(5, false, None, -2), [0, 0, 1, 2, 3, 4, 5, 0, 0, 0, 0, 0]);
    assert_eq!(read_samples(5, true, None, -2), [0, 0, 1, 2, 3, 4, 5, 1, 2, 3, 4, 5]);
    assert_eq!(read_samples(5, false, Some(3), -2), [2, 3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1]);
    assert_eq!(read_samples(5, false, Some(7), 3), [4, 5, 0, 0, 1, 2, 3, 4, 5, 0, 0, 1]);
    assert_eq!(read_samples(5, true, Some(7), 3), [4, 5, 1, 2, 1, 2, 3, 4, 5, 1, 2, 1]);
}

fn sample_sine(hertz: f64, rate: u32, position: i64) -> f32 {
    (TAU * hertz * position as f64 / f64::from(rate)).sin() as f32
}

/// Returns the maximum difference between a resampled tone and a reference tone of amplitude `level`.
fn measure_resampling_error(hertz: f64, rate: u32, level: f32) -> f32 {
    let resampler = Resampler::new(rate);
    let output = 300_000_000..300_000_500;
    let input: Vec<f32> =
        resampler.compute_input_range(&output).map(|position| sample_sine(hertz, rate, position)).collect();
    let converted = resampler.resample_range(&[input.clone(), input], output.clone());
    let errors =
        output.zip(converted).map(|(position, [left, _])| left - level * sample_sine(hertz, RATE, position));
    errors.map(f32::abs).fold(0.0, f32::max)
}

#[test]
fn resampling_preserves_phase_after_two_hours_and_removes_aliasing() {
    for rate in [8000, 22050, 32000, 48000, 96000, 192_000] {
        assert!(measure_resampling_error(3000.0, rate, 1.0) < 2e-4, "{rate}");
    }
    assert!(measure_resampling_error(3000.0, 44056, 1.0) < 1e-3);
    assert!(measure_resampling_error(18000.0, 48000, 1.0) < 2e-4);
    assert!(measure_resampling_error(23000.0, 48000, 0.0) < 2e-4);
    assert!(measure_resampling_error(40000.0, 96000, 0.0) < 2e-4);
}

#[test]
fn audio_texture_is_independent_of_read_order() {
    let read = |start: i64, window: &mut [Stereo]| {
        for (position, sample) in (start..).zip(window) {
            *sample = [sample_sine(200.0 + position as f64 / 100.0, RATE, position); 2];
        }
        Ok(())
    };
    let mut analyzer = Analyzer::default();
    for tick in [500, 98, 99, 101] {
        analyzer.compute_texels(tick * TICK_SAMPLES, read).unwrap();
    }
    let fresh = Analyzer::default().compute_texels(100 * TICK_SAMPLES, read).unwrap();
    assert_eq!(analyzer.compute_texels(100 * TICK_SAMPLES + 700, read).unwrap(), fresh);
    assert_ne!(analyzer.compute_texels(101 * TICK_SAMPLES, read).unwrap(), fresh);
}

fn read_metadata(bytes: &[u8]) -> Result<SoundMetadata> {
    SoundMetadata::from_asset(
        &MemoryAssets::new("a.glsl").with_file("a.wav", bytes).find_file(Path::new("a.glsl"), "a.wav")?,
    )
}

#[test]
fn rejects_a_header_that_exceeds_two_hours() {
    let message = read_metadata(&wav::encode_header(7300 * RATE as usize).unwrap()).unwrap_err().message;
    assert_eq!(message, "a.wav, of 122 minutes, exceeds the limit of 2 hours for a sound");
    assert!(wav::encode_header(1 << 30).is_err());
}

#[test]
fn corrupt_headers_do_not_panic() {
    let valid = [wav::encode_header(300).unwrap(), to_pcm(&[[0.5, -0.5]; 300])].concat();
    assert_eq!(read_metadata(&valid).unwrap().length, 300);
    for offset in 0..44 {
        for byte in [0, 1, 3, 0x80, 0xff] {
            let mut changed = valid.clone();
            changed[offset] = byte;
            let _ = read_metadata(&changed);
        }
        assert!(read_metadata(&valid[..offset]).is_err());
    }
}

fn make_mp4_box(name: &str, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&(body.len() as u32 + 8).to_be_bytes(), name.as_bytes(), &body].concat()
}

#[test]
fn reads_the_audible_range_from_the_itunes_tag() {
    let header = make_mp4_box("mdhd", &[&[0; 12], &1000u32.to_be_bytes()]);
    let track = make_mp4_box(
        "trak",
        &[&make_mp4_box("mdia", &[&header, &make_mp4_box("hdlr", &[&[0; 8], b"soun"])])],
    );
    let value = make_mp4_box("data", &[&[0; 8], b" 00000000 00000840 000001C0 0000000000000BB8 00000000"]);
    let tag = make_mp4_box("----", &[&make_mp4_box("name", &[&[0; 4], b"iTunSMPB"]), &value]);
    let tags = make_mp4_box("udta", &[&make_mp4_box("meta", &[&[0; 4], &make_mp4_box("ilst", &[&tag])])]);
    let file = [
        make_mp4_box("ftyp", &[b"M4A "]),
        make_mp4_box("mdat", &[&[7; 99]]),
        make_mp4_box("moov", &[&track, &tags]),
    ]
    .concat();
    let actual = mp4::read_audible_part(&mut std::io::Cursor::new(&file));
    assert_eq!(actual, Some(mp4::AudiblePart { start_seconds: 2.112, seconds: Some(3.0) }));
    for length in 0..file.len() {
        assert_eq!(mp4::read_audible_part(&mut std::io::Cursor::new(&file[..length])), None);
    }
}
