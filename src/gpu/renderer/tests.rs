use crate::base::picture::Size;
use crate::glsl::Target;
use crate::glsl::probe::Component;
use crate::gpu::{Gpu, Renderer};
use crate::probe::with_probes;
use crate::sketch::moment::{Moment, Overrides, Values};
use crate::sketch::scene::Scene;
use crate::sketch::{Bakery, Sketch};
use crate::system::files::Files;

struct DrawnSketch {
    renderer: Renderer,
    scene: Scene,
    moment: Moment,
}

fn draw_sketch(code: &str, has_probes: bool) -> DrawnSketch {
    let sketch = Sketch::read(&mut Files::in_memory("a.glsl", code)).unwrap();
    let mut scene = Scene::new(&sketch, &mut Bakery::default()).unwrap();
    if has_probes {
        scene = with_probes(&sketch, &scene, Target::Native).unwrap();
    }
    let mut renderer = Renderer::new(&Gpu::headless().unwrap());
    renderer.load(&scene).unwrap();
    let moment = Moment::new(Size::new(9, 9), None, Values::new(&sketch, &Overrides::default()).unwrap());
    renderer.draw(&moment).unwrap();
    DrawnSketch { renderer, scene, moment }
}

#[test]
fn inspects_unclamped_floats_without_probes() {
    let code = "void mainImage(out vec4 c, vec2 p) { c = vec4(-p, dFdx(p.x * p.x), 5.5); }";
    let DrawnSketch { mut renderer, moment, .. } = draw_sketch(code, false);
    let mut color_at = |pixel| renderer.inspect_pixel(&moment, pixel).unwrap().passes[0].color;
    assert_eq!(color_at([3, 0]), [-3.5, -0.5, 6.0, 5.5].map(Component));
    assert_eq!(color_at([8, 99]), [-8.5, -8.5, 18.0, 5.5].map(Component));
}

#[test]
fn history_samples_iterations_from_first_to_last() {
    let code =
        "void mainImage(out vec4 c, vec2 p) { for (float i = 0.0; i < p.x * 38.0; i++) c.xy += vec2(3, 4); }";
    let DrawnSketch { mut renderer, scene, moment } = draw_sketch(code, true);
    let points = &scene.passes[0].probe.as_ref().unwrap().points;
    let index = points.iter().position(|point| point.name == "c").unwrap();
    let mut history_at =
        |pixel| renderer.inspect_pixel(&moment, pixel).unwrap().passes[0].readings[index].history.clone();
    let lengths =
        |runs: Vec<u32>| runs.into_iter().map(|run| Component(f64::from(5 * run))).collect::<Vec<_>>();
    assert_eq!(history_at([0, 0]), lengths((1..=19).collect()));
    assert_eq!(history_at([2, 0]), lengths((1..=95).step_by(2).collect()));
}

#[test]
fn inspection_does_not_compile_or_modify_buffers() {
    let code = "// @buffer last \"a.glsl\"
                void mainImage(out vec4 c, vec2 p) { c = texelFetch(last, ivec2(p), 0) + 0.2; }";
    let DrawnSketch { mut renderer, moment, .. } = draw_sketch(code, true);
    let programs = renderer.list_program_keys();
    for pixel in [[0, 0], [4, 5], [8, 8]] {
        assert_eq!(
            renderer.inspect_pixel(&moment, pixel).unwrap().passes[0].color[0],
            Component(0.2_f32.into())
        );
    }
    assert_eq!(renderer.list_program_keys(), programs);
    assert_eq!(renderer.draw(&moment).unwrap().pixel(4, 5), [102, 102, 102, 255]);
}

#[test]
fn inspecting_a_feedback_image_pass_applies_the_camera() {
    let code = "// @buffer last \"a.glsl\"
                // @keyframe 0 iCamera=0,0,2
                void mainImage(out vec4 c, vec2 p) { c = vec4(p.x - iResolution.x / 2.0); }";
    let DrawnSketch { mut renderer, moment, .. } = draw_sketch(code, true);
    let expected = (0.5 - moment.size.width as f64 / 2.0) / 2.0;
    assert_eq!(renderer.inspect_pixel(&moment, [0, 0]).unwrap().passes[0].color[0], Component(expected));
}
