//! Converts text, drawings and image files to texels.
//!
//! [`text`] lays out glyphs, [`shape`] processes their curves, and [`field`] converts those to coverage or
//! distances.

pub mod field;
pub mod images;
pub mod shape;
pub mod text;
pub mod volume;
