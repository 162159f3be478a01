"""What a pixel of a shape costs, beside a field and beside a loop over every curve; and what preparing one costs."""

import statistics
from pathlib import Path

from fontTools.pens.basePen import decomposeQuadraticSegment
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.recordingPen import RecordingPen
from fontTools.pens.transformPen import TransformPen
from fontTools.ttLib import TTFont
from measuring import GLYPHTOY, ROOT, bake, row, run, table, written

TITLE = "Sphinx of black quartz go"
PARAGRAPH = (
    r"When the last train had gone, the old porter\nswept the platform, counted the mailbags twice,\n"
    r"and sat down by the quiet stove to puzzle over\na faded box of letters which nobody had claimed\n"
    r"in just over sixty-five long years."
)
PLACE = "vec2 p = (pixel - iResolution.xy / 2.0) * 1.1 * max({0}.x / iResolution.x, {0}.y / iResolution.y);"

# The usual way: the nearest point of each quadratic curve by Newton's method, and the winding for the sign.
EVERY_CURVE = """
float everyCurve(vec2 p) {
  float least = 1e9, winding = 0.0;
  for (int i = 0; i < CURVES.length(); i += 3) {
    vec2 a = CURVES[i] - p, b = 2.0 * (CURVES[i + 1] - CURVES[i]), c = CURVES[i + 2] - CURVES[i] - b;
    float t = clamp(-dot(a, b + c) / dot(b + c, b + c), 0.0, 1.0);
    for (int n = 0; n < 3; n++) {
      vec2 q = a + t * (b + t * c), v = b + 2.0 * t * c;
      t = clamp(t - dot(q, v) / max(dot(v, v) + 2.0 * dot(q, c), 1e-9), 0.0, 1.0);
    }
    vec2 q = a + t * (b + t * c), end = a + b + c;
    least = min(least, dot(q, q));
    if ((a.y > 0.0) != (end.y > 0.0) && a.x * end.y > a.y * end.x == end.y > 0.0) winding += sign(end.y - a.y);
  }
  return winding != 0.0 ? -sqrt(least) : sqrt(least);
}
"""


def quadratics(text: str) -> tuple[list[tuple[float, float]], float]:
    """Three points a curve, in ems and to a thousandth of one, and the text's width."""
    font = TTFont(ROOT / "assets/fonts/Inter-Bold.otf")
    glyphs, scale, width, recording = font.getGlyphSet(), 1 / font["head"].unitsPerEm, 0.0, RecordingPen()
    for character in text:
        glyph = glyphs[font.getBestCmap()[ord(character)]]
        glyph.draw(TransformPen(Cu2QuPen(recording, 0.001), (scale, 0, 0, scale, width, -0.3)))
        width += glyph.width * scale
    points, start, pen = [], (0.0, 0.0), (0.0, 0.0)
    for command, arguments in recording.value:
        end = arguments[-1] if arguments else start
        if command == "moveTo":
            start = end
        elif command == "qCurveTo":
            for control, to in decomposeQuadraticSegment(arguments):
                points += [pen, control, to]
                pen = to
        elif end != pen:
            points += [pen, ((pen[0] + end[0]) / 2, (pen[1] + end[1]) / 2), end]
        pen = end
    return points, width


def sketches() -> dict[str, str]:
    def drawing(head: str, size: str, distance: str) -> str:
        return (
            f"{head}\nvoid mainImage(out vec4 c, in vec2 pixel) {{ {PLACE.format(size)} c = vec4({distance} * 20.0); }}"
        )

    points, width = quadratics(TITLE)
    curves = ", ".join(f"vec2({x - width / 2:.5f}, {y:.5f})" for x, y in points)
    return {
        "two words": drawing('// @shape s "Make waves"', "sSize", "s(p)"),
        "20 letters": drawing(f'// @shape s "{TITLE}"', "sSize", "s(p)"),
        "180 letters": drawing(f'// @shape s "{PARAGRAPH}"', "sSize", "s(p)"),
        "20 letters, `@sdf`": drawing(
            f'// @sdf s "{TITLE}"', "vec2(sAspect, 1)", "texture(s, 0.5 + p / vec2(sAspect, 1)).r"
        ),
        f"20 letters, all {len(points) // 3} curves": drawing(
            f"const vec2 CURVES[] = vec2[]({curves});\n{EVERY_CURVE}", f"vec2({width}, 1)", "everyCurve(p)"
        ),
    }


def frame_ms(sketch: Path, size: str) -> float:
    """Motion blur draws a frame many times and reads it back once, so the difference is drawing alone."""

    def seconds(samples: int) -> float:
        command = [GLYPHTOY, "render", sketch, "--size", size, "--motion-blur", str(samples), "--timeout", "300"]
        return min(run([*command, "-o", "-"]).seconds for _ in range(3))

    base, samples = seconds(2), 4
    while (extra := seconds(samples) - base) < 0.5 and samples < 256:
        samples *= 4
    return 1000 * extra / (samples - 2)


def measure(folder: Path, size: str = "1280x720") -> None:
    table("Text", f"ms a frame at {size}", "Times two words")
    usual = 0.0
    for name, text in sketches().items():
        milliseconds = frame_ms(written(folder / "drawn.glsl", text), size)
        usual = usual or milliseconds
        row(name, milliseconds, milliseconds / usual)

    def preparing_ms(arguments: str) -> float:
        return bake(folder, f"@shape t {arguments}", uniform="tCurves")[0]

    default = statistics.mean(bake(folder, f'@sdf t "{it}"')[0] for it in "AgQ&@8ß")
    table("Shape", "ms to prepare", "Times a default bake")
    kanji = "".join(chr(0x4E00 + 5 * index) + r"\n" * (index % 20 == 19) for index in range(400))
    for name, arguments in {
        "20 letters": f'"{TITLE}"',
        "180 letters": f'"{PARAGRAPH}"',
        "1,800 letters": '"' + r"\n".join([PARAGRAPH] * 10) + '"',
        "400 kanji": f'"{kanji}" font="Noto Sans CJK JP"',
    }.items():
        milliseconds = preparing_ms(arguments)
        row(name, milliseconds, milliseconds / default)
