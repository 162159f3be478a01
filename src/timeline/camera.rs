//! The camera, which pans, zooms and rotates any sketch by transforming the pixel positions of its image pass.

use std::str::FromStr;

use kurbo::Vec2;
use serde::{Deserialize, Serialize};

use super::interpolate_linearly;
use crate::base::picture::Size;

/// The camera's name in `@keyframe`, in `--set` and as a uniform.
pub const CAMERA: &str = "iCamera";

/// The value of `iCamera`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Camera {
    /// The center of the view, in image heights right of the image's center.
    pub x: f64,
    /// The center of the view, in image heights above the image's center.
    pub y: f64,
    /// The magnification factor, greater than 0.
    pub zoom: f64,
    /// The counter-clockwise rotation of the camera, in degrees.
    pub degrees: f64,
}

/// A similarity transform of pixel positions: multiplication by the complex number `scale`, then `translation`.
#[derive(Clone, Copy, Debug)]
pub struct ViewTransform {
    scale: Vec2,
    translation: Vec2,
}

impl Default for Camera {
    fn default() -> Self {
        Self { x: 0.0, y: 0.0, zoom: 1.0, degrees: 0.0 }
    }
}

impl Camera {
    /// Returns the transform from a pixel of an image of `size` to the position that the image pass receives. The
    /// default camera's transform is exactly the identity.
    pub fn to_transform(self, size: Size) -> ViewTransform {
        let center = Vec2::new(size.width as f64, size.height as f64) / 2.0;
        let scale = Vec2::from_angle(self.degrees.to_radians()) / self.zoom;
        let translation = center + Vec2::new(self.x, self.y) * size.height as f64;
        ViewTransform { scale, translation }.with_offset([-center.x, -center.y])
    }

    /// Returns a camera with `zoom` that maps the view position `to` to the scene point that `self` displays at
    /// `from`. Both positions are in image heights from the center of the view.
    pub fn move_point(self, from: [f64; 2], to: [f64; 2], zoom: f64) -> Self {
        let rotation = Vec2::from_angle(self.degrees.to_radians());
        let rotate = |[x, y]: [f64; 2]| rotation * x + rotation.turn_90() * y;
        let offset = rotate(from) / self.zoom - rotate(to) / zoom;
        Self { x: self.x + offset.x, y: self.y + offset.y, zoom, ..self }
    }

    fn compute_distance(self, target: Self) -> f64 {
        (target.x - self.x).hypot(target.y - self.y)
    }

    /// Returns r0 and r1 of the path to `target`, from equation 9 of van Wijk and Nuij's "Smooth and efficient
    /// zooming and panning" (2003), with rho = sqrt(2) and a view width of 1 / zoom. `None` for a pure zoom.
    pub fn compute_path_range(self, target: Self) -> Option<[f64; 2]> {
        /// The distance in image heights below which a path is a pure zoom.
        const MIN_DISTANCE: f64 = 1e-6;
        let distance = self.compute_distance(target);
        let (widening, panning) = (target.zoom.powi(-2) - self.zoom.powi(-2), 4.0 * distance * distance);
        let start = -((widening + panning) * self.zoom / (4.0 * distance)).asinh();
        let end = -((widening - panning) * target.zoom / (4.0 * distance)).asinh();
        (distance >= MIN_DISTANCE).then_some([start, end])
    }

    /// Returns the camera at fraction `t` of the path to `target`. The rotation is interpolated linearly.
    pub(super) fn interpolate_camera(self, target: Self, t: f64) -> Self {
        let (traveled, zoom) = match self.compute_path_range(target) {
            None => (t, self.zoom * (target.zoom / self.zoom).powf(t)),
            Some([start, end]) => {
                let current = interpolate_linearly(start, end, t);
                // The paper's cosh(r0) tanh(r) - sinh(r0), in a form that does not cancel in a deep zoom.
                let position = (current - start).sinh() / current.cosh() / (2.0 * self.zoom);
                (position / self.compute_distance(target), self.zoom * current.cosh() / start.cosh())
            }
        };
        Self {
            x: interpolate_linearly(self.x, target.x, traveled),
            y: interpolate_linearly(self.y, target.y, traveled),
            zoom,
            degrees: interpolate_linearly(self.degrees, target.degrees, t),
        }
    }
}

impl ViewTransform {
    pub const IDENTITY: Self = Self { scale: Vec2::new(1.0, 0.0), translation: Vec2::ZERO };

    pub fn transform_point(self, [x, y]: [f64; 2]) -> [f64; 2] {
        let position = self.scale * x + self.scale.turn_90() * y + self.translation;
        [position.x, position.y]
    }

    /// Returns the transform that adds `offset` to a pixel position before applying `self`.
    pub fn with_offset(self, offset: [f64; 2]) -> Self {
        let [x, y] = self.transform_point(offset);
        Self { translation: Vec2::new(x, y), ..self }
    }

    /// Returns the components of the shader's `vec4` uniform: the scale, then the translation.
    pub fn to_uniform(self) -> [f64; 4] {
        [self.scale.x, self.scale.y, self.translation.x, self.translation.y]
    }
}

impl From<[f64; 4]> for Camera {
    fn from([x, y, zoom, degrees]: [f64; 4]) -> Self {
        Self { x, y, zoom, degrees }
    }
}

impl From<Camera> for [f64; 4] {
    fn from(Camera { x, y, zoom, degrees }: Camera) -> Self {
        [x, y, zoom, degrees]
    }
}

/// Parses `X,Y,ZOOM[,DEGREES]`.
impl FromStr for Camera {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let camera = match super::parse_numbers(text).as_deref() {
            Some(&[x, y, zoom]) => Self { x, y, zoom, degrees: 0.0 },
            Some(&[x, y, zoom, degrees]) => Self { x, y, zoom, degrees },
            _ => {
                return Err(format!(
                    "`{CAMERA}` takes X,Y,ZOOM or X,Y,ZOOM,DEGREES with no spaces, not `{text}`"
                ));
            }
        };
        if camera.zoom > 0.0 && (camera.zoom.recip() as f32).is_finite() {
            Ok(camera)
        } else {
            Err(format!("the ZOOM of `{CAMERA}` must be greater than 0, got `{text}`"))
        }
    }
}
