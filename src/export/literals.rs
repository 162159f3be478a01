//! Formats values as readable GLSL literals.

use crate::base::rgb::Rgb;

/// Formats the shortest literal that parses to the same `f32`.
pub fn format_float(value: f64) -> String {
    format!("{:?}", value as f32)
}

/// Formats a `vec2`, `vec3` or `vec4` with six decimals. In ems that is 0.1 pixels for a glyph 100 screens high.
pub fn format_vector(components: &[f64]) -> String {
    let mut texts = Vec::new();
    for component in components {
        // Adding zero drops the sign of -0.
        texts.push(((component * 1e6).round() / 1e6 + 0.0).to_string());
    }
    format!("vec{}({})", components.len(), texts.join(", "))
}

pub fn format_color(color: Rgb) -> String {
    let bytes = color.bytes();
    let is_near = |(a, b): (f32, f32)| (a - b).abs() < 1e-6;
    if Rgb::from_bytes(bytes).0.into_iter().zip(color.0).all(is_near) {
        format!("{} / 255.0", format_vector(&bytes.map(f64::from)))
    } else {
        format_vector(&color.0.map(f64::from))
    }
}

/// Formats a constant array declaration. GLSL has no empty arrays, so empty `items` produce one zero.
pub fn format_array(element: &str, name: &str, items: &[String], per_line: usize) -> String {
    let mut lines: Vec<String> = items.chunks(per_line).map(|line| line.join(", ")).collect();
    if lines.is_empty() {
        lines.push(format!("{element}(0)"));
    }
    format!("const {element} {name}[] = {element}[](\n  {}\n);\n", lines.join(",\n  "))
}

/// Sanitizes `text` so that it can neither end a `//` comment nor continue it on the next line.
pub fn sanitize_comment(text: &str) -> String {
    text.replace(char::is_control, " ").trim_end_matches(['\\', ' ']).to_owned()
}
