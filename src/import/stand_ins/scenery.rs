//! Procedural scenes: a street for image filters, test clips, sprites, and environment maps.

use std::f32::consts::TAU;

use image::RgbaImage;

use super::noise::{hash_to_unit, sample_noise};
use super::{render_image, to_opaque};
use crate::base::picture::{Picture, Size};
use crate::base::yuv;
use crate::record::y4m;

type Color = [f32; 3];

const CLIP_SIZE: Size = Size::new(320, 180);
const CLIP_RATE: u64 = 20;
const CLIP_FRAMES: usize = 40;
/// The antialiasing width, as a fraction of the image height.
const EDGE_WIDTH: f32 = 0.004;

fn mix_colors(from: Color, to: Color, amount: f32) -> Color {
    let amount = amount.clamp(0.0, 1.0);
    std::array::from_fn(|index| from[index] + (to[index] - from[index]) * amount)
}

/// Composites `fill` over `background` where `distance` is negative.
fn fill_shape(background: Color, fill: Color, distance: f32) -> Color {
    mix_colors(background, fill, 0.5 - distance / EDGE_WIDTH)
}

fn scale_color(color: Color, light: f32) -> Color {
    color.map(|channel| channel * light)
}

/// Returns the distance from a point to the segment between `from` and `to`.
fn compute_segment_distance([x, y]: [f32; 2], from: [f32; 2], to: [f32; 2]) -> f32 {
    let (x, y, right, down) = (x - from[0], y - from[1], to[0] - from[0], to[1] - from[1]);
    let along = ((x * right + y * down) / (right * right + down * down)).clamp(0.0, 1.0);
    (x - along * right).hypot(y - along * down)
}

/// Returns the color of a street scene with a ball that bounces past once as `phase` goes from 0 to 1. `x` is in
/// image heights from the center, and `y` points down.
pub fn sample_street(x: f32, y: f32, phase: f32) -> Color {
    const WALLS: [Color; 5] =
        [[0.72, 0.33, 0.25], [0.86, 0.78, 0.62], [0.3, 0.45, 0.52], [0.85, 0.62, 0.25], [0.5, 0.42, 0.4]];
    const KERB: f32 = 0.72;
    let across = (0.5 * x + 1.5).fract();
    let cloud = sample_noise(across, y, [8, 10], 1) + 0.5 * sample_noise(across, y, [24, 24], 1);
    let mut color =
        mix_colors(mix_colors([0.35, 0.58, 0.88], [0.95, 0.9, 0.82], 1.6 * y), [1.0; 3], 2.5 * cloud);
    color = fill_shape(color, [1.0, 0.96, 0.75], (x - 0.27).hypot(y - 0.13) - 0.06);

    let plot = 5.0 * x + 20.4;
    let roof = 0.22 + 0.22 * hash_to_unit([plot as u32, 0, 0], 7);
    let (column, floor) = (3.0 * plot, (y - roof) * 11.0);
    let window =
        ((column.fract() - 0.5).abs() / 15.0 - 0.016).max((floor.fract() - 0.55).abs() / 11.0 - 0.024);
    let is_lit = hash_to_unit([column as u32, floor as u32, 0], 8) > 0.75;
    let wall = scale_color(WALLS[plot as usize % WALLS.len()], 1.05 - 0.25 * plot.fract());
    let house = fill_shape(wall, if is_lit { [1.0, 0.9, 0.55] } else { [0.08, 0.11, 0.17] }, window);
    color = fill_shape(color, house, roof - y);

    let dash = ((4.0 * x / (y - 0.2) + 20.0).fract() - 0.5).abs() / 6.0 - 0.04;
    let road = fill_shape(
        scale_color([0.36, 0.35, 0.36], 0.4 + 0.8 * y),
        [0.95; 3],
        dash.max((y - 0.89).abs() - 0.007),
    );
    color = fill_shape(color, fill_shape(road, [0.66, 0.63, 0.58], y - KERB - 0.035), KERB - y);

    let (ball_x, ball_y) = (0.45 * (TAU * phase).cos(), 0.8 - 0.3 * (TAU * phase).sin().abs());
    let shadow = (x - ball_x).hypot(4.0 * (y - 0.89));
    color = scale_color(color, 0.55 + 0.45 * (shadow / 0.13).min(1.0).powi(3));
    let light = 1.15 - 4.5 * (x - ball_x - 0.03).hypot(y - ball_y + 0.04);
    color = fill_shape(color, scale_color([0.95, 0.15, 0.2], light), (x - ball_x).hypot(y - ball_y) - 0.09);
    scale_color(color, 1.0 + 0.07 * sample_noise(across, y, [400, 200], 2))
}

/// Returns the color of a waving figure in front of a green screen.
pub fn sample_dancer(x: f32, y: f32, phase: f32) -> Color {
    const SKIN: Color = [0.9, 0.66, 0.52];
    let (sway, wave) = ((TAU * phase).sin(), (2.0 * TAU * phase).sin());
    let (hips, chest) = ([0.1 * sway, 0.6], [0.15 * sway, 0.37]);
    let mut color = [0.05, 0.64, 0.145];
    let mut limb = |from: [f32; 2], to: [f32; 2], radius: f32, fill: Color| {
        let distance = compute_segment_distance([x, y], from, to);
        color =
            fill_shape(color, scale_color(fill, 1.05 - 0.4 * (distance / radius).powi(2)), distance - radius);
    };
    for side in [-1.0, 1.0] {
        limb([hips[0] + 0.04 * side, hips[1]], [0.13 * side, 0.94], 0.045, [0.15, 0.2, 0.5]);
        let elbow = [chest[0] + 0.2 * side, 0.4 + 0.05 * side * wave];
        limb(chest, elbow, 0.033, SKIN);
        limb(elbow, [elbow[0] + 0.07 * side, elbow[1] - 0.16 * (0.5 - side * wave)], 0.028, SKIN);
    }
    limb(hips, chest, 0.09, [0.85, 0.15, 0.25]);
    let head = 0.17 * sway;
    limb([head, 0.18], [head, 0.2], 0.07, SKIN);
    for side in [-1.0, 1.0] {
        limb([head + 0.026 * side, 0.175], [head + 0.026 * side, 0.185], 0.009, [0.1; 3]);
    }
    color
}

/// Encodes one loop of `scene` as a YUV4MPEG2 file, which needs no ffmpeg to write or read.
pub fn encode_clip(scene: fn(f32, f32, f32) -> Color) -> Vec<u8> {
    let Size { width, height } = CLIP_SIZE;
    let mut file = y4m::format_header(CLIP_SIZE, (CLIP_RATE, 1)).into_bytes();
    let aspect = width as f32 / height as f32;
    let mut planes = Vec::new();
    for frame in 0..CLIP_FRAMES {
        let phase = frame as f32 / CLIP_FRAMES as f32;
        // `Picture` stores the bottom row first.
        let pixels = render_image(width as u32, height as u32, |x, y| {
            to_opaque(scene((x - 0.5) * aspect, 1.0 - y, phase))
        });
        yuv::convert_frame(&Picture { size: CLIP_SIZE, pixels: &pixels }, CLIP_SIZE, &mut planes);
        file.extend(b"FRAME\n");
        file.extend(&planes);
    }
    file
}

/// Generates a sprite sheet of six 40-texel frames of a hopping creature on a transparent background.
pub fn generate_sprites() -> RgbaImage {
    render_image(256, 32, |x, y| {
        let frame = (x * 256.0 / 40.0).floor();
        let hop = (2.0 * (TAU * frame / 6.0).sin()).round();
        let (x, y) = (x * 256.0 - 40.0 * frame, y * 32.0 + hop);
        let body = compute_segment_distance([x, y], [15.0, 15.0], [25.0, 15.0]) - 8.0;
        let eye = (x - 27.0).hypot(y - 13.0) - 2.0;
        let foot = |at: f32| compute_segment_distance([x, y], [at, 22.0], [at + hop, 26.0]) - 1.5;
        if frame > 5.0 || body.min(foot(14.0)).min(foot(25.0)) > 0.0 {
            [1.0, 1.0, 1.0, 0.0]
        } else if body > -1.2 || eye < 0.0 {
            [0.1, 0.1, 0.1, 1.0]
        } else {
            [1.0, 0.6, 0.85, 1.0]
        }
    })
}

/// A procedural environment map with a sky, a ground, and walls or trees around the horizon.
pub struct Environment {
    light: Color,
    walls: Color,
    ground: Color,
    /// The height of the walls, from 0 at the horizon to 1 at the zenith.
    height: f32,
    /// The irregularity of the walls, from 0 for columns to 1 for trees.
    irregularity: f32,
}

impl Environment {
    pub const WOOD: Self = Self {
        light: [0.85, 0.92, 1.0],
        walls: [0.22, 0.29, 0.15],
        ground: [0.33, 0.26, 0.18],
        height: 0.5,
        irregularity: 1.0,
    };
    pub const HALL: Self = Self {
        light: [1.0, 0.85, 0.68],
        walls: [0.56, 0.35, 0.28],
        ground: [0.4, 0.27, 0.25],
        height: 0.85,
        irregularity: 0.0,
    };
    pub const COURT: Self = Self {
        light: [0.96, 0.97, 1.0],
        walls: [0.46, 0.43, 0.43],
        ground: [0.3, 0.29, 0.31],
        height: 0.7,
        irregularity: 0.0,
    };

    /// Renders cubemap face `face`. Colors depend only on direction, so the faces are seamless.
    pub fn render_face(&self, face: usize, side: u32, is_blurred: bool) -> RgbaImage {
        render_image(side, side, |x, y| {
            let (s, t) = (2.0 * x - 1.0, 2.0 * y - 1.0);
            let directions =
                [[1.0, -t, -s], [-1.0, -t, s], [s, 1.0, t], [s, -1.0, -t], [s, -t, 1.0], [-s, -t, -1.0]];
            to_opaque(self.sample_direction(directions[face], is_blurred))
        })
    }

    fn sample_direction(&self, [x, y, z]: [f32; 3], is_blurred: bool) -> Color {
        let length = (x * x + y * y + z * z).sqrt();
        let (up, turn) = (y / length, (z.atan2(x) / TAU + 1.0).fract());
        let (softness, detail) = if is_blurred { (0.6, 0.0) } else { (0.02, 1.0) };
        let speckle = |cells| detail * sample_noise(turn, 0.499 + 0.499 * up, cells, 3);
        let leaves = speckle([40, 24]) + 0.7 * speckle([130, 70]);

        let (bay, storey) = (20.0 * turn, 4.5 * up + 9.0);
        let opening = ((bay.fract() - 0.5).abs() - 0.22).max((storey.fract() - 0.5).abs() - 0.3);
        let is_lit = hash_to_unit([bay as u32, storey as u32, 0], 4) > 0.7;
        let inside = if is_lit { self.light } else { scale_color(self.walls, 0.3) };
        let mut wall =
            scale_color(self.walls, 1.0 + (0.15 + self.irregularity) * (speckle([90, 2]) + leaves));
        wall = mix_colors(wall, inside, (-opening / 0.03).min(1.0) * detail * (1.0 - self.irregularity));
        wall = scale_color(wall, 1.0 + 0.35 * (TAU * turn).cos() * (1.0 - up * up));

        let skyline = self.height
            + 0.2 * (2.0 * TAU * turn).sin() * (1.0 - up * up)
            + 0.45 * self.irregularity * leaves;
        let above = mix_colors(wall, self.light, 0.5 + (up - skyline) / softness);
        let floor = |axis: f32| (0.1 * axis / (y.abs() + 0.05)).rem_euclid(0.9999);
        let ground =
            scale_color(self.ground, 1.0 + 0.5 * detail * sample_noise(floor(x), floor(z), [64, 64], 5));
        mix_colors(ground, above, 0.5 + (up + 0.12) / softness)
    }
}
