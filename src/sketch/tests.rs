use super::load::{PartialSketch, load_partial};
use super::*;
use crate::base::memory_assets::MemoryAssets;

const ENTRY: &str = "void mainImage(out vec4 c, vec2 p) {}\n";

fn load_assets(mut assets: MemoryAssets) -> PartialSketch {
    let source = assets.read_opened_text(limits::SKETCH_BYTES).unwrap();
    load_partial(&mut assets, source, &NoBlocks)
}

fn list_uniform_names(sketch: &Sketch) -> Vec<&str> {
    sketch.iter_inputs().flat_map(|input| &input.uniforms).map(|uniform| uniform.name.as_str()).collect()
}

#[test]
fn loading_recovers_and_reports_every_error_with_its_span() {
    let text = "#include \"lost\"\n// @slider bad 0 1 two\n// @slider good 0 1 0.5\n// @texture t gone.png\n// @buffer b lib/b.glsl\n// @loop 3\n";
    let assets = MemoryAssets::new("a.glsl").with_file("a.glsl", format!("{text}{ENTRY}"));
    let PartialSketch { sketch, errors } =
        load_assets(assets.with_file("lib/b.glsl", format!("// @sdf s A sise=9\n{ENTRY}")));
    let locations = errors.iter().map(|error| error.place.as_ref().unwrap());
    assert_eq!(
        locations.map(|location| &location.text[location.span.clone()]).collect::<Vec<_>>(),
        ["\"lost\"", "two", "gone.png", "sise"]
    );
    assert_eq!((sketch.controls[0].name.as_str(), sketch.period), ("good", Some(3.0)));
    assert_eq!(list_uniform_names(&sketch), ["b", "bResolution"]);
}

#[test]
fn omits_a_companion_uniform_whose_name_is_bound() {
    let text = "// @keyboard i\n// @keyboard k\n// @slider kResolution 0 1 0\n";
    let PartialSketch { sketch, errors } =
        load_assets(MemoryAssets::new("a.glsl").with_file("a.glsl", format!("{text}{ENTRY}")));
    assert_eq!((errors, list_uniform_names(&sketch)), (Vec::new(), vec!["i", "k"]));
}

#[test]
fn a_texture_is_baked_again_only_when_its_directive_changes() {
    let mut bakery = Bakery::default();
    let mut bake = |directive: &str| {
        let mut assets =
            MemoryAssets::new("a.glsl").with_file("a.glsl", format!("// {directive} size=64\n{ENTRY}"));
        bakery.texture(&Sketch::from_assets(&mut assets).unwrap(), "t").unwrap().0
    };
    let first = bake("@sdf t A 4");
    assert!(Arc::ptr_eq(&first, &bake("@sdf t \"A\" spread=4 filter=nearest")));
    for other in
        ["@sdf t B 4", "@sdf t A 5", "@glyph t A spread=4", "@sdf t A 4 flip=false", "@sdf t A 4 bits=8"]
    {
        assert_ne!(bake(other).key, first.key, "{other}");
    }
}

#[test]
fn changing_shape_text_does_not_change_the_shader() {
    let scene = |text: &str| {
        let source =
            format!("// @shape s {text}\nvoid mainImage(out vec4 c, vec2 p) {{ c = vec4(s(p, sParts)); }}");
        let sketch =
            Sketch::from_assets(&mut MemoryAssets::new("a.glsl").with_file("a.glsl", source)).unwrap();
        scene::Scene::new(&sketch, &mut Bakery::default()).unwrap()
    };
    let (one, other) = (scene("one"), scene("Something"));
    assert_eq!(one.passes[0].shader.compute_hash(), other.passes[0].shader.compute_hash());
    assert_ne!(one.passes[0].constants, other.passes[0].constants);
}

#[test]
fn rejects_a_shape_whose_generated_name_conflicts() {
    let cases = [
        ("length", "", "`length`, which is built into GLSL"),
        ("mainImage", "", "`mainImage`, which is the name of an entry point"),
        ("Shape", "", "`ShapePart`, which is already the name of a struct"),
        ("t", "@slider tSize 0 1 0", "`tSize`, which is also"),
        ("t", "@keyboard tCurves", "`tCurves`, which is also"),
        ("t", "@shape tNearest A", "`tNearest`, which is also"),
        ("t", "@slider ShapePart 0 1 0", "`ShapePart`, which is also"),
        ("t", "@buffer b b.glsl", "`tParts`, which is also"),
    ];
    for (name, other, expected) in cases {
        let assets = MemoryAssets::new("a.glsl")
            .with_file("a.glsl", format!("// @shape {name} A\n// {other}\n{ENTRY}"))
            .with_file("b.glsl", format!("// @slider tParts 0 1 0\n{ENTRY}"));
        let errors = load_assets(assets).errors;
        let [error] = &errors[..] else { panic!("{name} beside {other}: {errors:?}") };
        assert!(error.message.contains(expected), "{error:?}");
        assert_eq!(error.place.as_ref().unwrap().line, 1);
    }
}

#[test]
fn a_texture_of_two_passes_is_listed_once() {
    let mut assets = MemoryAssets::new("a.glsl")
        .with_file("a.glsl", format!("// @shape t A\n// @buffer b b.glsl\n{ENTRY}"))
        .with_file("b.glsl", format!("// @shape t A\n{ENTRY}"));
    let error = Bakery::default().texture(&Sketch::from_assets(&mut assets).unwrap(), "t").unwrap_err();
    assert_eq!(
        error,
        Diagnostic::error("the sketch has no texture named `t`").help("available textures: tCurves")
    );
}
