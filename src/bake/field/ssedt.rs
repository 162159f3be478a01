//! 8SSEDT, the eight-point signed sequential Euclidean distance transform.
//!
//! Each texel stores the offset to the nearest source found so far. One sweep from the top left and one from the
//! bottom right propagate offsets from the four neighbors already visited. The result is close to exact, and never
//! an underestimate.

use super::canvas::Canvas;
use crate::base::deadline::Deadline;

/// Sentinel offset that exceeds any texture side, so that every real offset is shorter.
const UNKNOWN: [i16; 2] = [i16::MAX; 2];

pub fn draw_field(mask: &[bool], canvas: &mut Canvas) {
    let width = canvas.size.width;
    let distances = compute_signed_distances(mask, width, canvas.deadline);
    for (row, distances) in canvas.rows.iter_mut().zip(distances.chunks(width)) {
        canvas.encoding.store_distances(distances, row);
    }
}

/// Returns each texel's distance to the other class, positive inside.
pub fn compute_signed_distances(mask: &[bool], width: usize, deadline: Deadline) -> Vec<f32> {
    let (to_outside, to_inside) = rayon::join(
        || compute_offsets(mask, width, false, deadline),
        || compute_offsets(mask, width, true, deadline),
    );
    let length = |offset| (compute_squared_length(offset) as f32).sqrt();
    to_outside.into_iter().zip(to_inside).map(|(outside, inside)| length(outside) - length(inside)).collect()
}

fn compute_squared_length([x, y]: [i16; 2]) -> i32 {
    i32::from(x).pow(2) + i32::from(y).pow(2)
}

fn compute_offsets(mask: &[bool], width: usize, source: bool, deadline: Deadline) -> Vec<[i16; 2]> {
    let mut offsets: Vec<_> =
        mask.iter().map(|&class| if class == source { [0, 0] } else { UNKNOWN }).collect();
    // Rows are stored bottom to top, so the first sweep iterates over them in reverse.
    sweep_rows(offsets.rchunks_mut(width).take_while(|_| !deadline.is_expired()), 1, 0..width, -1);
    sweep_rows(offsets.chunks_mut(width).take_while(|_| !deadline.is_expired()), -1, (0..width).rev(), 1);
    offsets
}

/// Propagates offsets across `rows`. `back_y` and `back_x` are the steps to the previously visited row and column.
fn sweep_rows<'a>(
    rows: impl Iterator<Item = &'a mut [[i16; 2]]>,
    back_y: i16,
    columns: impl Iterator<Item = usize> + Clone,
    back_x: i16,
) {
    let mut previous: &[[i16; 2]] = &[];
    for row in rows {
        for x in columns.clone() {
            let mut best = row[x];
            if best == [0, 0] {
                continue;
            }
            for (line, step_x, step_y) in
                [(&*row, back_x, 0), (previous, 0, back_y), (previous, -1, back_y), (previous, 1, back_y)]
            {
                if let Some(&[offset_x, offset_y]) =
                    line.get(x.wrapping_add_signed(step_x.into())).filter(|&&offset| offset != UNKNOWN)
                {
                    let candidate = [offset_x + step_x, offset_y + step_y];
                    best = if compute_squared_length(candidate) < compute_squared_length(best) {
                        candidate
                    } else {
                        best
                    };
                }
            }
            row[x] = best;
        }
        previous = row;
    }
}
