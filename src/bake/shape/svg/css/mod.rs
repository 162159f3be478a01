//! The subset of CSS that affects an SVG's outline: `sheet` parses rules, `selector` matches elements, `cascade`
//! resolves each property's value, and `values` and `transform` parse values. `properties` is the allowlist.

pub mod cascade;
pub mod properties;
mod selector;
pub mod sheet;
pub mod syntax;
pub mod transform;
pub mod values;
