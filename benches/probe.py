"""What seeing values costs next to drawing, on a usual sketch and on one ten times as long."""

import json
import os
from pathlib import Path

from measuring import GLYPHTOY, row, table, typical, written


def sketch(functions: int) -> str:
    """Each function has five lines, and a loop of eight rounds."""
    bodies = [
        f"float f{index}(vec2 p) {{\n  float d = {index}.5;\n"
        f"  for (int i = 0; i < 8; i++) d = min(d, length(p - float(i)) - 0.{index + 1});\n"
        "  return d;\n}\n"
        for index in range(functions)
    ]
    calls = "".join(f"  d += f{index}(p);\n" for index in range(functions))
    return "".join(bodies) + f"void mainImage(out vec4 c, vec2 p) {{\n  float d;\n{calls}  c = vec4(d);\n}}\n"


def measure(folder: Path) -> None:
    os.environ["MESA_SHADER_CACHE_DISABLE"] = "true"
    table("Lines", "Parsing and translating, ms", "`render`, s", "`render --show`, s", "`probe`, s")
    for functions in [3, 33]:
        text = sketch(functions)
        file = written(folder / "a.glsl", text)
        render = [GLYPHTOY, "render", file, "--size", "640x360", "-o", folder / "a.png"]
        probe = [GLYPHTOY, "probe", file, "--at", "9,9"]
        runs = typical([[*render, "--timings"], [*render, "--show", "d"], probe], 3)
        row(text.count("\n"), json.loads(runs[0].messages)["parse_ms"], *(run.seconds for run in runs))
    del os.environ["MESA_SHADER_CACHE_DISABLE"]
