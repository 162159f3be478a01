//! Fuzzes drawings with extreme numbers. Each must produce a shape or an error, and never a panic or a hang.

use std::path::Path;

use proptest::prelude::*;

use crate::bake::shape::table::ShapeTable;
use crate::base::assets::Assets;
use crate::base::deadline::Deadline;
use crate::base::memory_assets::MemoryAssets;
use crate::base::testing::make_seeded_config;

/// Element templates, in which `?` is a placeholder for a number.
const SHAPES: &[&str] = &[
    r#"path d="M? ?L? ?L? ?Z""#,
    r#"path d="M? ?C? ? ? ? ? ?S? ? ? ?""#,
    r#"path d="M? ?Q? ? ? ?T? ?zm? ?h?v?""#,
    r#"path d="M? ?A? ? ? 1 0 ? ?a? ? ? 0 1 ? ?z""#,
    r#"circle cx="?" r="?""#,
    r#"ellipse cy="?" rx="?" ry="?""#,
    r#"rect x="?" width="?" height="?" rx="?""#,
    r#"polyline points="? ? ? ? ? ? ? ?""#,
    r##"use href="#symbol" x="?" width="?""##,
];
const STYLES: &[&str] = &[
    r#"stroke="red""#,
    r#"stroke-width="?""#,
    r#"stroke-linecap="round" stroke-linejoin="round""#,
    r#"stroke-miterlimit="?""#,
    r#"stroke-dasharray="? ?" stroke-dashoffset="?""#,
    r#"fill-rule="evenodd""#,
    r#"fill="oklch(? ? ? / ?)""#,
    r#"transform="matrix(? ? ? ? ? ?)""#,
    r#"clip-path="url(#clip)""#,
    r#"marker-mid="url(#marker)""#,
];
const DEFINITIONS: &str = r#"<symbol id="symbol" viewBox="0 0 ? ?"><circle r="?"/></symbol>
    <clipPath id="clip"><rect width="?" height="?"/></clipPath><marker id="marker"><circle r="?"/></marker>"#;
const NUMBERS: &[&str] = &[
    "0", "0", "1", "1", "2", "3", "5", "5", "8", "10", "-1", "0.5", "5.000001", "1e-4", "1e-30", "1e5",
    "1e12", "1e38",
];

fn generate_drawing() -> impl Strategy<Value = String> {
    let element = (prop::sample::select(SHAPES), prop::sample::subsequence(STYLES, 0..7))
        .prop_map(|(shape, styles)| format!("<{shape} {}/>", styles.join(" ")));
    let numbers = prop::collection::vec(prop::sample::select(NUMBERS), 100);
    (prop::collection::vec(element, 1..4), numbers).prop_map(|(elements, numbers)| {
        let template = format!("{DEFINITIONS}{}", elements.concat());
        let body = numbers.iter().fold(template, |text, number| text.replacen('?', number, 1));
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 10 10">{}</svg>"#, body)
    })
}

proptest! {
    #![proptest_config(make_seeded_config())]

    #[test]
    fn drawing_produces_finite_texels_or_is_rejected(text in generate_drawing()) {
        let file = MemoryAssets::new("a.glsl").with_file("a.svg", text).find_file(Path::new(""), "a.svg").unwrap();
        if let Ok(table) = super::read_drawing(&file, Deadline::default()).and_then(|drawing| ShapeTable::new(&drawing.artwork, Deadline::default())) {
            prop_assert!(table.texels.as_flattened().iter().all(|number| number.is_finite()));
        }
    }
}
