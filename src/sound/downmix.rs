//! Downmixes any channel layout to stereo.

use std::f32::consts::FRAC_1_SQRT_2;

use symphonia::core::audio::{Channels, Position};

use super::Stereo;

/// Returns each channel's left and right gains. For mono, quad and 5.1 they match Web Audio.
pub fn compute_weights(channels: &Channels) -> Vec<Stereo> {
    let count = channels.count();
    match channels {
        Channels::Positioned(positions) if count > 2 => {
            let is_quad = count == 4 && !positions.intersects(Position::FRONT_CENTER | Position::LFE1);
            let weight = |position| {
                if is_quad {
                    get_speaker_gains(position).map(|gain| 0.5 * gain.ceil())
                } else {
                    get_speaker_gains(position)
                }
            };
            positions.iter().map(weight).collect()
        }
        _ => compute_default_weights(count),
    }
}

/// Returns the gains for channels with no layout: mono, or a stereo pair followed by ignored channels.
pub fn compute_default_weights(count: usize) -> Vec<Stereo> {
    if count == 1 {
        return vec![[1.0, 1.0]];
    }
    (0..count).map(|index| [f32::from(index == 0), f32::from(index == 1)]).collect()
}

fn get_speaker_gains(position: Position) -> Stereo {
    let left =
        Position::REAR_LEFT | Position::SIDE_LEFT | Position::FRONT_LEFT_CENTER | Position::TOP_FRONT_LEFT;
    let right = Position::REAR_RIGHT
        | Position::SIDE_RIGHT
        | Position::FRONT_RIGHT_CENTER
        | Position::TOP_FRONT_RIGHT;
    if position == Position::FRONT_LEFT {
        [1.0, 0.0]
    } else if position == Position::FRONT_RIGHT {
        [0.0, 1.0]
    } else if position == Position::LFE1 {
        [0.0, 0.0]
    } else if left.contains(position) {
        [FRAC_1_SQRT_2, 0.0]
    } else if right.contains(position) {
        [0.0, FRAC_1_SQRT_2]
    } else {
        [FRAC_1_SQRT_2; 2]
    }
}
