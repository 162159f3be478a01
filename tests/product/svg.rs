//! Compares SVG outlines with the geometry that the SVG specification defines.

use crate::support::*;

/// A sketch header whose `at` returns the distance at a position, both in the drawing's user units.
const HEAD: &str = "// @shape s svg=\"a b.svg\"
    float at(float x, float y) { return 100.0 * s(vec2(x - 50.0, 50.0 - y) / 100.0); }
    bool near(float a, float b) { return abs(a - b) < 0.01; }";

fn make_svg(body: &str) -> String {
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' xmlns:xlink='http://www.w3.org/1999/xlink'
         viewBox='0 0 100 100' width='3cm' height='100%'>\n{body}</svg>"
    )
}

#[test]
fn fills_strokes_and_transforms_produce_the_specified_outlines() {
    let nested = "d='M10 10H90V90H10ZM40 40H60V60H40Z'";
    let bend = "<path d='M20 20H60V60' fill='none' stroke='red' stroke-width='10'";
    for (body, condition) in [
        ("<circle cx='30' cy='20' r='10'/>".into(), "near(at(30., 20.), -10.) && near(at(30., 90.), 60.)"),
        (format!("<path {nested}/>"), "near(at(50., 50.), -40.)"),
        (format!("<path {nested} fill-rule='evenodd'/>"), "near(at(50., 50.), 10.)"),
        (
            "<defs><rect id='a' width='10' height='20'/></defs><use xlink:href='#a' transform='translate(50 50) rotate(90) scale(2)'/>".into(),
            "sParts == 1 && near(at(30., 60.), -10.) && near(sSize.x, 0.4)",
        ),
        (format!("{bend}/>"), "near(at(10., 20.), 10.) && near(at(65., 5.), 10.)"),
        (format!("{bend} stroke-linecap='square' stroke-linejoin='bevel'/>"), "near(at(10., 24.), 5.) && near(at(65., 15.), 3.536)"),
        (format!("{bend} stroke-linecap='round' stroke-linejoin='round'/>"), "near(at(14., 12.), 5.) && near(at(66., 12.), 5.)"),
        (format!("{bend} stroke-dasharray='10 6'/>"), "sParts == 1 && near(at(33., 20.), 3.)"),
        ("<rect x='-50' y='40' width='500' height='20'/>".into(), "near(sSize.x, 1.)"),
        ("<circle cx='50' cy='50' r='4' fill='none' stroke='red' stroke-width='20'/>".into(), "near(at(50., 50.), -14.)"),
        ("<path d='M50 50h1v1h-1z' stroke='red' stroke-width='20' stroke-linejoin='round'/>".into(), "near(at(50.5, 50.5), -10.5)"),
        ("<path d='M50 50v1h1v-1z' stroke='red' stroke-width='20' stroke-linejoin='bevel'/>".into(), "near(at(50.5, 50.5), -7.778)"),
        ("<rect width='50' height='100'/><rect x='50' width='50' height='100'/>".into(), "near(at(50., 50.), -50.)"),
        (
            "<clipPath id='frame'><rect width='100' height='100'/></clipPath><circle clip-path='url(#frame)' cx='50' cy='50' r='50'/>".into(),
            "near(sSize.x, 1.)",
        ),
        ("<style>.a, .b { display: none }</style><g class='b'><text>a</text></g><circle r='9'/>".into(), "sParts == 1"),
        (
            "<mask id='m' style='mask-type:alpha'><rect width='100' height='100' fill='gray'/></mask><circle mask='url(#m)' cx='50' cy='50' r='9'/>".into(),
            "near(at(50., 50.), -9.)",
        ),
        ("<text display='none'>a</text><rect width='9' height='9' fill='none'/>".into(), "sParts == 0 && at(0., 0.) > 1e6"),
    ] {
        TestDirectory::with_file("a b.svg", make_svg(&body)).assert_glsl(HEAD, condition);
    }
}

#[test]
fn css_clips_and_masks_change_the_outline() {
    let square = "<rect width='40' height='20'";
    for (body, condition) in [
        (format!("{square} style='transform:translate(20px,10%)'/>"), "near(at(30., 20.), -10.)"),
        (
            format!(
                "{square} style='transform-box:fill-box;transform-origin:center' transform='rotate(90)'/>"
            ),
            "near(at(50., 10.), 20.)",
        ),
        (format!("<style>rect {{ width: 60px }}</style>{square}/>"), "near(sSize.x, .6)"),
        (format!("{square} style='clip-path:inset(0 25% 0 0)'/>"), "near(sSize.x, .3)"),
        (
            format!("<style>g > :nth-child(2) {{ display: none }}</style><g>{square}/><circle r='90'/></g>"),
            "sParts == 1",
        ),
        (format!("<rect width='100' height='100' fill='None'/>{square}/>"), "sParts == 1"),
        (
            format!("<rect width='100' height='100' fill='white' fill-opacity='0.01'/>{square}/>"),
            "sParts == 1",
        ),
        (format!("{square} opacity='0.01'/>"), "sParts == 1"),
        (
            format!(
                "<symbol id='a'>{square} fill='var(--ink)'/></symbol><use href='#a' style='--ink:lime'/>"
            ),
            "sPart(0).color == vec4(0, 1, 0, 1)",
        ),
        (
            format!("<clipPath id='c'><circle r='10'/></clipPath>{square} clip-path='url(#c)'/>"),
            "near(at(30., 40.), 40.)",
        ),
        (
            format!(
                "<mask id='m'>{square} fill='white'/><circle cx='20' cy='10' r='5'/></mask>{square} mask='url(#m)'/>"
            ),
            "near(at(20., 10.), 5.)",
        ),
        (
            "<path d='M50 50z' stroke='red' stroke-width='10' stroke-linecap='round'/>".into(),
            "near(at(50., 50.), -5.)",
        ),
    ] {
        TestDirectory::with_file("a b.svg", make_svg(&body)).assert_glsl(HEAD, condition);
    }
    let stretched =
        make_svg(&format!("{square}/>")).replace("height='100%'", "height='1cm' preserveAspectRatio='none'");
    TestDirectory::with_file("a b.svg", stretched)
        .assert_glsl(HEAD, "near(sSize.x, 1.2) && near(sSize.y, .2)");
}

#[test]
fn editor_metadata_and_properties_without_effect_are_ignored() {
    let body = "<metadata><text>notes</text></metadata><title>a</title>
        <i:pgf xmlns:i='http://ns.adobe.com/AdobeIllustrator/10.0/'>data</i:pgf>
        <style>@font-face { font-family: A; src: url(data:font/woff;base64,AA) } .unused { zoom: 2 }
            a::before { font-weight: bold } rect:hover { transform: scale(2); transition: 1s }</style>
        <switch><foreignObject requiredExtensions='http://ns.adobe.com/AdobeIllustrator/10.0/'/>
        <rect xmlns:k='http://www.inkscape.org/namespaces/inkscape' k:transform='scale(9)' data-name='a' p-id='1'
            width='40' height='20' stroke='null' stroke-width='null' enable-background='new'
            style='font:bold 9px A;-inkscape-stroke:none;solid-color:#000;marker:none;vector-effect:none;
                   isolation:isolate;mix-blend-mode:multiply;text-indent:0;shape-padding:0'/></switch>";
    TestDirectory::with_file("a b.svg", make_svg(body)).assert_glsl(HEAD, "sParts == 1 && near(sSize.x, .4)");
}

/// Repeats `element` with `count` rotations about the center, `step_degrees` apart.
fn repeat_rotated_element(element: &str, count: u32, step_degrees: f64) -> String {
    (0..count)
        .map(|index| format!("<{element} transform='rotate({} 50 50)'/>", f64::from(index) * step_degrees))
        .collect()
}

#[test]
fn many_strokes_that_meet_and_circles_that_almost_coincide_are_united() {
    let ray = "path d='M50 50h45' stroke='red' stroke-width='.3' stroke-linecap='round'";
    // Adjacent rays separate at 0.15 / sin(180° / 200) from the center.
    let starburst = TestDirectory::with_file("a b.svg", make_svg(&repeat_rotated_element(ray, 200, 1.8)));
    starburst.assert_glsl(HEAD, "sParts == 200 && near(at(50., 50.), -9.55)");
    let circles = TestDirectory::with_file(
        "a b.svg",
        make_svg(&repeat_rotated_element("circle cx='50' cy='50' r='40'", 100, 7.0)),
    );
    circles
        .assert_glsl(HEAD, "sParts == 100 && abs(at(50., 50.) + 40.) < .02 && abs(at(50., 5.) - 5.) < .02");
}

#[test]
fn timeout_cancels_baking_in_every_command() {
    let directory = TestDirectory::with_file("a b.svg", make_svg("<circle r='9'/>"));
    directory.write_file("a.glsl", make_sketch(HEAD, "at(0., 0.)"));
    directory.write_file("a.md", format!("```glsl\n{}\n```\n", make_sketch(HEAD, "at(0., 0.)")));
    for command in ["bake a.glsl --uniform sCurves -o a.png", "export a.glsl -o -"] {
        directory.assert_fails(
            &format!("{command} --timeout 0.000001"),
            &["baking timed out after 0.000001 s", "@shape s"],
        );
    }
}

#[test]
fn parts_have_their_paint_in_paint_order() {
    let body = "<style>.a { fill: rebeccapurple; stroke: hsl(120, 100%, 50%); stroke-opacity: .5 }</style>
        <linearGradient id='g'><stop stop-color='#00f'/><stop offset='1' stop-color='red'/></linearGradient>
        <rect class='a' x='10' y='10' width='20' height='20'/><circle cx='70' cy='70' r='9' fill='url(#g)'/>";
    let condition = "sParts == 3 && distance(sPart(0).color, vec4(.4, .2, .6, 1)) < .01
        && distance(sPart(1).color, vec4(0, 1, 0, .5)) < .01 && sPart(2).color == vec4(0, 0, 1, 1)
        && distance(sPart(2).center, vec2(.2, -.2)) < 1e-5";
    TestDirectory::with_file("a b.svg", make_svg(body)).assert_glsl(HEAD, condition);
    let with_bom_and_crlf =
        format!("\u{feff}<?xml version='1.0'?>\n{}", make_svg(body)).replace('\n', "\r\n");
    TestDirectory::with_file("a b.svg", with_bom_and_crlf).assert_glsl(HEAD, condition);
}

#[test]
fn parses_css_color_level_4_syntax() {
    for paint in [
        "stroke='rgb(255 0 0 / 100%)'",
        "stroke='oklch(62.8% 0.2577 29.23)'",
        "stroke='var(--ink, red)'",
        "style='stroke:#f00;stroke:color(display-p3 0.9175 0.2 0.1386);stroke-opacity:1;'",
        "color='hwb(0 0% 0%)' stroke='currentColor'",
    ] {
        let directory =
            TestDirectory::with_file("a b.svg", make_svg(&format!("<path d='M9 9H90' {paint}/>")));
        directory.assert_glsl(HEAD, "sParts == 1 && distance(sPart(0).color, vec4(1, 0, 0, 1)) < .01");
    }
}

#[test]
fn texture_has_the_aspect_ratio_of_the_view_box() {
    let directory = TestDirectory::with_file(
        "a.svg",
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 20 10'><rect width='10' height='5'/></svg>",
    );
    let head = "// @glyph g svg=a.svg\n// @sdf f 8 svg=a.svg size=100";
    directory.assert_glsl(
        head,
        "gResolution == vec2(2048, 1024) && fResolution == vec2(200, 100) && fAspect == 2.0",
    );
    directory.assert_glsl(head, "texture(g, vec2(.25, .75)).r == 1.0 && texture(g, vec2(.25, .25)).r == 0.0");
    directory.assert_glsl(head, "abs(texture(f, vec2(.52, .75)).r - 0.25) < 0.001");
}

#[test]
fn rejects_unsupported_constructs_that_affect_the_outline() {
    let square = "<rect width='50' height='50'";
    for (body, expected) in [
        ("<text>Hi</text>".into(), ["<text>", "Object to Path"]),
        ("<image href='/etc/hostname' width='9' height='9'/>".into(), ["<image>", "@texture"]),
        (format!("{square} fill='var(--ink)'/>"), ["`var(--ink)`", "literal length or color"]),
        (format!("{square} stroke='red' vector-effect='non-scaling-stroke'/>"), ["non-scaling", "width"]),
        ("<path d='M10 10H90V90L1O 90Z'/>".into(), ["<path>", "`d` is invalid"]),
        (
            format!("<mask id='m'><rect width='9' height='9' fill='gray'/></mask>{square} mask='url(#m)'/>"),
            ["<mask>", "subtract"],
        ),
        ("<use href='other.svg#a'/>".into(), ["<use>", "external references are not loaded"]),
        (
            format!(
                "<mask id='m'><circle r='20' fill='white' opacity='.5'/></mask>{square} mask='url(#m)'/>"
            ),
            ["<mask>", "subtract"],
        ),
        (format!("{square} style='zoom:2'/>"), ["`zoom`", "<rect>"]),
        (format!("{square} style='transform:rotateY(9deg)'/>"), ["`transform`", "rotateY(9deg)"]),
        (format!("{square} style='stroke:red;clip-path:circle()'/>"), ["`clip-path`", "fill-box"]),
        (format!("{square} style='--a:var(--b);--b:var(--a);fill:var(--a)'/>"), ["`var(--a)`", "define"]),
        (format!("{square}><set attributeName='x' to='9'/></rect>"), ["<set>", "in the shader"]),
        ("<style>g:has(rect) { display: none }</style>".into(), ["`g:has(rect)`", "class or id"]),
        ("<style>g { rect { x: 1px } }</style>".into(), ["nested", "top-level"]),
        ("<style>@media (width > 9px) { g { x: 1px } }</style>".into(), ["`(width > 9px)`", "screen size"]),
        ("<style>@layer a { g { x: 1px } }</style>".into(), ["`@layer`", "plain rules"]),
        ("<blob/>".into(), ["<blob>", "remove the element"]),
        (
            format!("<filter id='f'><feGaussianBlur stdDeviation='2'/></filter>{square} filter='url(#f)'/>"),
            ["<filter>", "blur"],
        ),
    ] {
        let directory = TestDirectory::with_file("a b.svg", make_svg(&body));
        directory.write_file("a.glsl", make_sketch(HEAD, "0"));
        directory.assert_fails("check a.glsl", &["a.glsl:1", "a b.svg:3", expected[0], expected[1]]);
    }
}

#[test]
fn reports_a_compressed_or_empty_drawing() {
    let directory = TestDirectory::with_file("a b.svg", make_svg("<circle cx='500' r='9'/>"));
    directory.write_file("a.glsl", make_sketch(HEAD, "0"));
    assert_contains(&directory.run_ok("check a.glsl"), &["warning", "no visible outlines", "view box"]);
    directory.write_file("a b.svg", [0x1f, 0x8b, 8, 0]);
    directory.assert_fails("check a.glsl", &["a b.svg is gzip-compressed"]);
}

#[test]
fn rejects_malformed_and_oversized_drawings() {
    let doubling: String =
        (0..24).map(|n| format!("<g id='g{}'><use href='#g{n}'/><use href='#g{n}'/></g>", n + 1)).collect();
    for (text, expected) in [
        ("<svg".to_owned(), "not a valid SVG"),
        (make_svg("<circle r='1e38'/>"), "the number 1e38, whose magnitude exceeds 1e12"),
        (
            make_svg("<circle r='5' transform='translate(0 1e12)'/>"),
            "100,000 ems, or heights of the view box",
        ),
        (make_svg("<path d='M0 0H100' stroke='red' stroke-dasharray='0.00001'/>"), "200,000 curves"),
        (make_svg(&format!("<rect id='g0' width='9' height='9'/>{doubling}")), "a b.svg"),
        (make_svg(&format!("{}{}", "<g>".repeat(50_000), "</g>".repeat(50_000))), "a b.svg"),
    ] {
        let directory = TestDirectory::with_file("a b.svg", text);
        directory.write_file("a.glsl", make_sketch(HEAD, "0"));
        directory.assert_fails("check a.glsl", &[expected]);
    }
}
