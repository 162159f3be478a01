//! Splits curves into segments flat enough for a few Newton steps to find the nearest point on one.

use kurbo::{CubicBez, Line, ParamCurve, ParamCurveExtrema, PathSeg, Point, Vec2};

/// Maximum total turning angle of a segment's control polygon, in radians.
const MAX_TURN_ANGLE: f64 = 0.85;
/// Minimum length of each side of the control polygon, as a fraction of their sum. It keeps the speed nearly
/// uniform.
const MIN_SIDE_FRACTION: f64 = 0.18;
/// Deviation from the chord, in ems, below which a curve is treated as a line.
const LINE_TOLERANCE: f64 = 1e-7;
const MAX_BISECTION_DEPTH: u32 = 14;
const NEWTON_STEPS: usize = 3;

/// A cubic curve with a small turning angle, monotonic in x and y.
#[derive(Clone, Copy, Debug)]
pub struct CurveSegment {
    pub curve: CubicBez,
    /// Upper bound on the curve's distance from its chord.
    pub deviation: f64,
}

/// The point of a segment that is nearest to a query point.
#[derive(Clone, Copy)]
pub struct NearestPoint {
    /// Vector from the nearest point to the query point.
    pub offset: Vec2,
    /// The first and second derivatives of the curve at the nearest point.
    pub velocity: Vec2,
    pub acceleration: Vec2,
}

impl CurveSegment {
    pub fn new(curve: CubicBez) -> Self {
        let mut segment = Self { curve, deviation: 0.0 };
        // The Bernstein weights of the two inner control points sum to at most 3/4.
        segment.deviation =
            0.75 * segment.compute_chord_distance(curve.p1).max(segment.compute_chord_distance(curve.p2));
        segment
    }

    fn from_line(Line { p0, p1 }: Line) -> Self {
        Self { curve: CubicBez::new(p0, p0.lerp(p1, 1.0 / 3.0), p0.lerp(p1, 2.0 / 3.0), p1), deviation: 0.0 }
    }

    /// Splits `segment` and appends the results to `segments`, in order. Each ends exactly where the next starts.
    pub fn split_into(segment: PathSeg, segments: &mut Vec<Self>) {
        if let PathSeg::Line(line) = segment {
            return Self::push_line(line, segments);
        }
        let curve = segment.to_cubic();
        let mut start = 0.0;
        for end in curve.extrema().into_iter().filter(|t| (1e-6..1.0 - 1e-6).contains(t)).chain([1.0]) {
            Self::bisect_curve(curve.subsegment(start..end), MAX_BISECTION_DEPTH, segments);
            start = end;
        }
    }

    fn push_line(line: Line, segments: &mut Vec<Self>) {
        if line.p0 != line.p1 {
            segments.push(Self::from_line(line));
        }
    }

    fn bisect_curve(curve: CubicBez, depth_left: u32, segments: &mut Vec<Self>) {
        let segment = Self::new(curve);
        if segment.deviation < LINE_TOLERANCE || depth_left == 0 {
            Self::push_line(Line::new(curve.p0, curve.p3), segments);
        } else if segment.is_well_conditioned() {
            segments.push(segment);
        } else {
            let (first, second) = curve.subdivide();
            Self::bisect_curve(first, depth_left - 1, segments);
            Self::bisect_curve(second, depth_left - 1, segments);
        }
    }

    fn is_well_conditioned(&self) -> bool {
        let CubicBez { p0, p1, p2, p3 } = self.curve;
        let sides = [p1 - p0, p2 - p1, p3 - p2];
        let lengths = sides.map(Vec2::length);
        let min_length = MIN_SIDE_FRACTION * lengths.iter().sum::<f64>();
        let turn = |from: Vec2, to: Vec2| from.cross(to).atan2(from.dot(to)).abs();
        lengths.iter().all(|&length| length > min_length)
            && turn(sides[0], sides[1]) + turn(sides[1], sides[2]) < MAX_TURN_ANGLE
    }

    /// Returns the parameter, from 0 to 1, of the point on the chord that is nearest to `point`.
    #[inline]
    fn project_onto_chord(&self, point: Point) -> f64 {
        let chord = self.curve.p3 - self.curve.p0;
        ((point - self.curve.p0).dot(chord) / chord.hypot2().max(1e-300)).clamp(0.0, 1.0)
    }

    #[inline]
    pub fn compute_chord_distance(&self, point: Point) -> f64 {
        (point - self.curve.p0.lerp(self.curve.p3, self.project_onto_chord(point))).hypot2().sqrt()
    }

    /// Finds the point on the curve that is nearest to `point`. `curve.glsl` has the same algorithm.
    #[inline]
    pub fn find_nearest(&self, point: Point) -> NearestPoint {
        let CubicBez { p0, p1, p2, p3 } = self.curve;
        let linear = 3.0 * (p1 - p0);
        let square = 3.0 * (p2 - p1) - linear;
        let cube = (p3 - p0) - 3.0 * (p2 - p1);
        let evaluate = |t: f64| NearestPoint {
            offset: if t == 1.0 { point - p3 } else { (point - p0) - t * (linear + t * (square + t * cube)) },
            velocity: linear + t * (2.0 * square + 3.0 * t * cube),
            acceleration: 2.0 * square + 6.0 * t * cube,
        };
        let mut t = self.project_onto_chord(point);
        if self.deviation == 0.0 {
            return evaluate(t);
        }
        for _ in 0..NEWTON_STEPS {
            let NearestPoint { offset, velocity, acceleration } = evaluate(t);
            // Beyond the center of curvature, an unclamped Newton step would converge to the furthest point.
            let slope = (velocity.hypot2() - offset.dot(acceleration)).max(0.1 * velocity.hypot2());
            t = (t + offset.dot(velocity) / slope).clamp(0.0, 1.0);
        }
        let mut nearest = evaluate(t);
        for (end, t) in [(p0, 0.0), (p3, 1.0)] {
            if (point - end).hypot2() < nearest.offset.hypot2() {
                nearest = evaluate(t);
            }
        }
        nearest
    }
}
