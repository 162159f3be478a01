//! Splits a slow draw into scissored tiles. An operating system resets a GPU that spends too long on one submission:
//! Windows after 2 seconds. A scissor changes no input of the shader, so the pixels equal those of a single draw.

use std::cell::Cell;
use std::time::{Duration, Instant};

use glow::HasContext;

use super::Gpu;
use crate::base::picture::Size;

/// The target duration of one submission. It leaves a margin of 10x for regions that are slower than estimated.
const TILE_DURATION: Duration = Duration::from_millis(200);
/// Tile edges are multiples of this many pixels, so no 2x2 derivative quad is shaded twice.
const GRID_SIDE: usize = 128;
/// Minimum tile area in pixels. A smaller tile would leave most of a GPU idle.
const MIN_TILE_AREA: usize = 2 * GRID_SIDE * GRID_SIDE;
/// The maximum ratio of a tile's area to the preceding tile's area.
const MAX_GROWTH: f64 = 4.0;
/// Minimum tile count before the first measurement, because a fast region may precede a slow region.
const UNMEASURED_TILE_COUNT: usize = 8;

/// The timing history of one program.
#[derive(Default)]
pub struct TiledDrawer {
    /// The area in pixels that takes [`TILE_DURATION`], at the mean speed of the latest measured draw.
    estimated_area: Cell<Option<usize>>,
    previous_start: Cell<Option<Instant>>,
}

impl TiledDrawer {
    /// Calls `draw` once for each tile of the bound target, which has `size`.
    pub fn draw_tiled(&self, gpu: &Gpu, size: Size, draw: impl Fn()) {
        // A software driver has no watchdog, and tiles would limit its parallelism.
        if gpu.driver().is_software() {
            return draw();
        }
        let gl = gpu.gl();
        // Only a few frames can be queued, so a short interval shows that draws are still fast, with no synchronization.
        let previous_start = self.previous_start.replace(Some(Instant::now()));
        let is_recent = previous_start.is_some_and(|start| start.elapsed() < TILE_DURATION);
        let estimated_area = self.estimated_area.get();
        if is_recent && estimated_area.is_some_and(|area| area >= size.area()) {
            draw();
            // The watchdog times a whole submission, so draws must not accumulate in one.
            return unsafe { gl.flush() };
        }
        gpu.wait_until_idle();
        unsafe { gl.enable(glow::SCISSOR_TEST) };
        let measured_area = draw_tiles(size, estimated_area, |tile| {
            let [x, y, width, height] = tile.map(|pixels| pixels as i32);
            let started = Instant::now();
            unsafe { gl.scissor(x, y, width, height) };
            draw();
            gpu.wait_until_idle();
            started.elapsed()
        });
        unsafe { gl.disable(glow::SCISSOR_TEST) };
        self.estimated_area.set(Some(measured_area));
    }
}

/// Returns the area that takes [`TILE_DURATION`], if `area` pixels took `duration`.
fn estimate_area(area: usize, duration: Duration) -> usize {
    (area as f64 * TILE_DURATION.div_duration_f64(duration)) as usize
}

/// Covers `size` with tiles, and returns a new `estimated_area`. `draw_tile` takes x, y, width and height, and returns
/// the time that the tile took.
fn draw_tiles(
    size: Size,
    estimated_area: Option<usize>,
    mut draw_tile: impl FnMut([usize; 4]) -> Duration,
) -> usize {
    let max_area = estimated_area.unwrap_or(size.area() / UNMEASURED_TILE_COUNT).max(MIN_TILE_AREA);
    let mut area = if estimated_area.is_some() { max_area } else { MIN_TILE_AREA };
    // Returns `remaining` if it fits in `length`, or else `length` rounded down to a nonzero multiple of
    // `GRID_SIDE`.
    let fit_length = |length: usize, remaining: usize| {
        if length >= remaining { remaining } else { ((length / GRID_SIDE).max(1) * GRID_SIDE).min(remaining) }
    };
    let mut total_duration = Duration::ZERO;
    let mut y = 0;
    while y < size.height {
        let height = fit_length(area / size.width, size.height - y);
        let mut x = 0;
        while x < size.width {
            let width = fit_length(area / height, size.width - x);
            let duration = draw_tile([x, y, width, height]);
            let grown_area = (area as f64 * MAX_GROWTH) as usize;
            area = estimate_area(width * height, duration).min(grown_area).clamp(MIN_TILE_AREA, max_area);
            total_duration += duration;
            x += width;
        }
        y += height;
    }
    estimate_area(size.area(), total_duration)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Simulates a frame whose row `y` takes `row_seconds(y)`. Checks that each pixel is drawn once, and returns the
    /// tiles' durations in seconds and the new estimate.
    fn simulate_frame(
        size: Size,
        estimate: Option<usize>,
        row_seconds: impl Fn(usize) -> f64,
    ) -> (Vec<f64>, usize) {
        let mut draw_counts = vec![0u8; size.area()];
        let mut durations = Vec::new();
        let estimate = draw_tiles(size, estimate, |[x, y, width, height]| {
            for row in draw_counts.chunks_mut(size.width).skip(y).take(height) {
                row[x..x + width].iter_mut().for_each(|count| *count += 1);
            }
            let seconds = (y..y + height).map(&row_seconds).sum::<f64>() * width as f64 / size.width as f64;
            durations.push(seconds);
            Duration::from_secs_f64(seconds)
        });
        assert!(draw_counts.iter().all(|&count| count == 1));
        (durations, estimate)
    }

    #[test]
    fn no_tile_of_a_ten_second_frame_reaches_the_watchdog_timeout() {
        let size = Size::new(1921, 1081);
        for first_slow_row in [0, 540] {
            let row_seconds = |y| if y >= first_slow_row { 10.0 / 1081.0 } else { 1e-7 };
            let (first, estimate) = simulate_frame(size, None, row_seconds);
            let (second, _) = simulate_frame(size, Some(estimate), row_seconds);
            assert!(first.iter().all(|&seconds| seconds < 2.0), "{first:?}");
            assert!(second.iter().all(|&seconds| seconds < 0.5), "{second:?}");
        }
    }

    #[test]
    fn fast_frame_uses_one_tile_after_measurement() {
        for size in [Size::new(1, 1), Size::new(1280, 720), Size::new(5, 4000)] {
            let (_, estimate) = simulate_frame(size, None, |_| 1e-5);
            assert_eq!(simulate_frame(size, Some(estimate), |_| 1e-5).0.len(), 1);
        }
    }
}
