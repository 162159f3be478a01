//! The exact Euclidean distance transform of a mask.
//!
//! P. Felzenszwalb and D. Huttenlocher, "Distance Transforms of Sampled Functions", 2012: find each
//! texel's distance along its column, then along each row take the lower envelope of the parabolas
//! that those distances define.

use rayon::prelude::*;

use super::canvas::Canvas;

/// Stores each texel's distance to the nearest texel of the other class.
pub fn draw_field(mask: &[bool], canvas: &mut Canvas) {
    let (width, encoding, deadline) = (canvas.size.width, canvas.encoding, canvas.deadline);
    if deadline.is_expired() {
        return;
    }
    let max_distance = encoding.spread.ceil() as u16;
    let columns = compute_column_distances(mask, width, max_distance);
    let rows = canvas.rows.par_iter_mut().zip(mask.par_chunks(width).zip(columns.par_chunks(width)));
    rows.filter(|_| !deadline.is_expired()).for_each_init(
        || (vec![0.0; width], Vec::new()),
        |(distances, envelope), (row, (mask, columns))| {
            compute_row_distances(mask, columns, max_distance, envelope, distances);
            encoding.store_distances(distances, row);
        },
    );
}

/// Returns each texel's vertical distance to the other class, clamped to `max_distance`.
pub fn compute_column_distances(mask: &[bool], width: usize, max_distance: u16) -> Vec<u16> {
    let height = mask.len() / width;
    let mut distances = vec![max_distance; mask.len()];
    let upwards = (1..height).map(|y| (y - 1, y));
    for (from, to) in upwards.clone().chain(upwards.rev().map(|(below, above)| (above, below))) {
        let (from, to) = (from * width..(from + 1) * width, to * width..(to + 1) * width);
        let classes = mask[from.clone()].iter().zip(&mask[to.clone()]);
        let [previous, row] =
            distances.get_disjoint_mut([from, to]).expect("the two row ranges are disjoint and in bounds");
        for ((distance, previous), (previous_class, class)) in row.iter_mut().zip(previous).zip(classes) {
            *distance = (*distance).min(if previous_class == class { *previous + 1 } else { 1 });
        }
    }
    distances
}

/// The squared distance (x - center)² + height, which is the envelope's minimum from `start_x` on.
pub struct Parabola {
    center: f64,
    height: f64,
    start_x: f64,
}

/// Computes one row's signed distances. They are exact up to `max_distance`, and at least that beyond it.
pub fn compute_row_distances(
    mask: &[bool],
    columns: &[u16],
    max_distance: u16,
    envelope: &mut Vec<Parabola>,
    distances: &mut [f32],
) {
    let mut start = 0;
    // Within a run of one class, no texel beyond the two that bound the run can be nearest.
    for run in mask.chunk_by(|a, b| a == b) {
        let end = start + run.len();
        envelope.clear();
        if start > 0 {
            push_parabola(envelope, start - 1, 0);
        }
        (start..end)
            .filter(|&x| columns[x] < max_distance)
            .for_each(|x| push_parabola(envelope, x, columns[x]));
        if end < mask.len() {
            push_parabola(envelope, end, 0);
        }

        let sign = if run[0] { 1.0 } else { -1.0 };
        distances[start..end].fill(sign * f32::from(max_distance));
        for (index, parabola) in envelope.iter().enumerate() {
            let end_x = envelope.get(index + 1).map_or(f64::INFINITY, |next| next.start_x);
            let from = parabola.start_x.max(parabola.center - f64::from(max_distance)).ceil() as usize;
            let to = end_x.min(parabola.center + f64::from(max_distance)).ceil() as usize;
            for (x, distance) in distances.iter_mut().enumerate().take(to.min(end)).skip(from.max(start)) {
                *distance = sign * (((x as f64 - parabola.center).powi(2) + parabola.height) as f32).sqrt();
            }
        }
        start = end;
    }
}

fn push_parabola(envelope: &mut Vec<Parabola>, x: usize, column_distance: u16) {
    let (center, height) = (x as f64, f64::from(column_distance).powi(2));
    let mut start_x = f64::NEG_INFINITY;
    while let Some(last) = envelope.last() {
        start_x = (height + center * center - last.height - last.center * last.center)
            / (2.0 * (center - last.center));
        if start_x > last.start_x {
            break;
        }
        envelope.pop();
    }
    envelope.push(Parabola { center, height, start_x });
}
