//! Bakes a small distance field with no OpenGL, and prints it as text.
//!
//! `cargo run --example print_field`

use glyphtoy::{Bakery, Files, Sketch};

const SHADER: &str = r#"
// @sdf iWord "Hi!" size=40 spread=4
void mainImage(out vec4 color, in vec2 pixel) {}
"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let sketch = Sketch::read(&mut Files::in_memory("word.glsl", SHADER))?;
    let (field, _warnings) = Bakery::default().texture(&sketch, "iWord")?;
    let shades = [' ', '.', ':', '-', '#', '#', '@', '@'];
    // Row 0 is the bottom one, and a terminal's cells are twice as high as they are wide.
    for y in (0..field.extent.height).rev().step_by(2) {
        let shade = |x| shades[(field.texel(x, y, 0)[0] * 7.99) as usize];
        println!("{}", (0..field.extent.width).map(shade).collect::<String>());
    }
    Ok(())
}
