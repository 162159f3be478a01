//! The allowlist of CSS properties. An unlisted property is an error.

use super::syntax::is_listed;

const INHERITED: &str =
    "clip-rule color fill fill-opacity fill-rule font-size marker-end marker-mid marker-start
    paint-order stroke stroke-dasharray stroke-dashoffset stroke-linecap stroke-linejoin stroke-miterlimit
    stroke-opacity stroke-width visibility";
const NOT_INHERITED: &str = "clip-path display filter mask mask-type opacity overflow stop-color stop-opacity
    transform transform-origin vector-effect";
const GEOMETRY: &str = "cx cy d height r rx ry width x y";
/// Properties that have no presentation attribute.
const CSS_ONLY: &str = "background background-color transform-box";

/// Properties that affect only text, filters, color blending, interaction or the layout of an enclosing page.
const IGNORED: &str = "align-content align-items align-self alignment-baseline backface-visibility baseline-shift
    block-progression bottom box-sizing buffered-rendering caret-color clear clip cursor direction
    dominant-baseline enable-background flex float forced-color-adjust gap inline-size isolation
    justify-content kerning left letter-spacing lighting-color line-break line-height margin max-height max-width
    min-height min-width mix-blend-mode object-fit order outline padding pointer-events position
    print-color-adjust right tab-size tap-highlight-color top touch-action transition unicode-bidi user-drag
    user-select vertical-align white-space will-change writing-mode z-index image-rendering";
const IGNORED_PREFIXES: &str = "-inkscape- -moz- -ms- -o- animation- background-position background-repeat
    background-size color- flex- flood- font- glyph- grid- margin- outline- padding- shape- solid- text-
    transition- white-space- word-";
/// Values for which any unimplemented property has no effect.
const NEUTRAL_VALUES: &str = "none normal auto";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PropertySupport {
    Implemented,
    /// The property cannot change the outline.
    Ignored,
    Unsupported,
}

/// Classifies a declaration by its lowercase `name` and its `value`.
pub fn classify_declaration(name: &str, value: &str) -> PropertySupport {
    if name.starts_with("--")
        || is_presentation_attribute(name)
        || is_listed(name, GEOMETRY)
        || is_listed(name, CSS_ONLY)
    {
        return PropertySupport::Implemented;
    }
    let has_ignored_prefix = IGNORED_PREFIXES.split_ascii_whitespace().any(|prefix| name.starts_with(prefix));
    let is_ignored = is_listed(name, IGNORED) || has_ignored_prefix && name != "animation-name";
    let is_zero_border = name.starts_with("border") && value == "0";
    if is_ignored || is_zero_border || is_listed(value, NEUTRAL_VALUES) {
        PropertySupport::Ignored
    } else {
        PropertySupport::Unsupported
    }
}

/// Whether the attribute `name` sets the property of the same name on every element.
pub fn is_presentation_attribute(name: &str) -> bool {
    [INHERITED, NOT_INHERITED].into_iter().flat_map(str::split_ascii_whitespace).any(|known| known == name)
}
