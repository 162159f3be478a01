//! Synthesizes a four-bar loop of drums, bass and chords that covers the whole spectrum.

use std::f32::consts::TAU;

use rayon::prelude::*;

use super::noise::hash_to_unit;
use crate::sound::{self, RATE, Stereo};

/// Duration of one beat in seconds, at 120 BPM.
const BEAT: f32 = 0.5;
/// One chord per bar, in semitones relative to A at 220 Hz.
const CHORDS: [[f32; 3]; 4] = [[0.0, 3.0, 7.0], [-4.0, 0.0, 3.0], [3.0, 7.0, 10.0], [-2.0, 2.0, 5.0]];

/// Returns the sum of the first `harmonics` harmonics of a sawtooth wave at `time`.
fn synthesize_tone(semitones: f32, harmonics: u8, time: f32) -> f32 {
    let phase = (220.0 * (semitones / 12.0).exp2() * time).fract() * TAU;
    (1..=harmonics).map(|harmonic| (f32::from(harmonic) * phase).sin() / f32::from(harmonic)).sum()
}

/// Returns the gain of an envelope with a fast attack and exponential decay. It fades to 0 at `length` seconds to
/// avoid clicks.
fn compute_envelope(age: f32, decay: f32, length: f32) -> f32 {
    (age / 0.002).min(1.0) * (-age * decay).exp() * ((length - age) / 0.01).min(1.0)
}

fn synthesize_sample(index: u32) -> f32 {
    let time = index as f32 / RATE as f32;
    let hiss = |index: u32| hash_to_unit([index, 0, 0], 0) - 0.5;
    let chord = CHORDS[(time / (4.0 * BEAT)) as usize % CHORDS.len()];
    let [in_bar, in_beat, in_eighth, in_sixteenth] = [4.0, 1.0, 0.5, 0.25].map(|beats| time % (beats * BEAT));

    let kick_phase = TAU * (48.0 * in_beat + 3.5 * (1.0 - (-30.0 * in_beat).exp()));
    let kick = kick_phase.sin() * compute_envelope(in_beat, 9.0, BEAT);
    let snare =
        (hiss(index) + hiss(index + 1)) * compute_envelope((time + BEAT) % (2.0 * BEAT), 11.0, 2.0 * BEAT);
    let hat = (hiss(index) - hiss(index + 1)) * compute_envelope(in_eighth, 28.0, 0.5 * BEAT);
    let bass = synthesize_tone(chord[0] - 24.0, 8, in_eighth) * compute_envelope(in_eighth, 5.0, 0.5 * BEAT);
    let pad = chord.iter().map(|&note| synthesize_tone(note, 6, in_bar)).sum::<f32>()
        * compute_envelope(in_bar, 0.5, 4.0 * BEAT);
    let step = (time / (0.25 * BEAT)) as usize;
    let note = chord[step % 3] + 12.0 * (1 + step / 3 % 2) as f32;
    let lead = synthesize_tone(note, 6, in_sixteenth) * compute_envelope(in_sixteenth, 14.0, 0.25 * BEAT);
    (0.55 * kick + 0.4 * snare + 0.16 * hat + 0.14 * bass + 0.05 * pad + 0.07 * lead + 0.03 * hiss(index))
        .tanh()
}

pub fn generate_wav() -> Vec<u8> {
    let count = (4.0 * CHORDS.len() as f32 * BEAT) as u32 * RATE;
    let samples: Vec<Stereo> =
        (0..count).into_par_iter().map(|index| [0.9 * synthesize_sample(index); 2]).collect();
    let header = sound::wav::encode_header(samples.len()).expect("four bars fit in a WAV file");
    [header, sound::to_pcm(&samples)].concat()
}
