//! Draws one frame of a sketch to a PNG file, with no window.
//!
//! `cargo run --example render_frame -- shaders/title.glsl title.png`

use glyphtoy::{Bakery, Gpu, Moment, Overrides, Renderer, Scene, Size, Sketch, Values};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, input, output] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: render_frame SKETCH OUT.png".into());
    };
    let sketch = Sketch::open(input)?;
    let scene = Scene::new(&sketch, &mut Bakery::default())?;
    let mut renderer = Renderer::new(&Gpu::headless()?);
    renderer.load(&scene)?;

    let mut moment = Moment::new(Size::default(), scene.period, Values::new(&sketch, &Overrides::default())?);
    moment.time = 1.5;
    std::fs::write(output, renderer.draw(&moment)?.to_png(false))?;
    Ok(())
}
