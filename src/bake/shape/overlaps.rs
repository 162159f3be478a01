//! Finds overlapping rectangles with a sweep line, avoiding an all-pairs comparison.

use kurbo::Rect;

use super::unite_bounds;

/// Returns each pair of indices of `rectangles` that overlap or touch, once.
///
/// The sweep runs from left to right in horizontal bands, so that lines of text are not compared with each other.
/// `band_height` affects only the speed, and is best at about a glyph's height.
pub fn find_overlapping_pairs(rectangles: &[Rect], band_height: f64) -> impl Iterator<Item = [usize; 2]> {
    let total_bounds = unite_bounds(rectangles.iter().copied()).unwrap_or_default();
    let band_count = ((total_bounds.height() / band_height) as usize).min(rectangles.len()).max(1);
    let bands_per_unit = band_count as f64 / total_bounds.height();
    let band_at = move |y: f64| (((y - total_bounds.y0) * bands_per_unit) as usize).min(band_count - 1);

    let mut entries = Vec::with_capacity(rectangles.len());
    for (index, rectangle) in rectangles.iter().enumerate() {
        for band in band_at(rectangle.y0)..=band_at(rectangle.y1) {
            entries.push(SweepEntry { band: band as u32, left: rectangle.x0 as f32, index: index as u32 });
        }
    }
    entries.sort_by(|a, b| a.band.cmp(&b.band).then(a.left.total_cmp(&b.left)));

    let (mut position, mut other_position) = (0, 0);
    std::iter::from_fn(move || {
        loop {
            let entry = entries.get(position)?;
            let first = rectangles[entry.index as usize];
            other_position += 1;
            let is_candidate =
                |other: &&SweepEntry| other.band == entry.band && other.left <= first.x1 as f32;
            let Some(other) = entries.get(other_position).filter(is_candidate) else {
                position += 1;
                other_position = position;
                continue;
            };
            let second = rectangles[other.index as usize];
            // A pair that shares several bands is reported only in the lowest.
            if first.overlaps(second) && band_at(first.y0.max(second.y0)) == entry.band as usize {
                return Some([entry.index as usize, other.index as usize]);
            }
        }
    })
}

/// Returns a band height for [`find_overlapping_pairs`]: twice the mean height of `rectangles`.
pub fn choose_band_height(rectangles: &[Rect]) -> f64 {
    2.0 * rectangles.iter().map(Rect::height).sum::<f64>() / rectangles.len() as f64
}

/// One rectangle in one band. The fields are 32-bit to make sorting fast.
struct SweepEntry {
    band: u32,
    left: f32,
    index: u32,
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::base::testing::make_seeded_config())]

    #[test]
    fn every_overlap_is_found_once(
        corners in proptest::collection::vec([0..30u8, 0..30, 0..6, 0..6], 0..40),
        band_height in 0.1..40.0,
    ) {
        let rectangle = |[x, y, width, height]: [f64; 4]| Rect::new(x, y, x + width, y + height);
        let rectangles: Vec<Rect> = corners.iter().map(|numbers| rectangle(numbers.map(f64::from))).collect();
        let mut found: Vec<_> = find_overlapping_pairs(&rectangles, band_height).map(|[a, b]| (a.min(b), a.max(b))).collect();
        found.sort_unstable();
        let pairs = (0..rectangles.len()).flat_map(|a| (a + 1..rectangles.len()).map(move |b| (a, b)));
        let expected: Vec<_> = pairs.filter(|&(a, b)| rectangles[a].overlaps(rectangles[b])).collect();
        proptest::prop_assert_eq!(found, expected);
    }
}
