"""What completion and the language server's own diagnostics cost, next to a compile."""

import json
import statistics
import time
from pathlib import Path

from lsp_client import Editor
from measuring import GLYPHTOY, median_ms, row, run, table, written

REPEATS = 9


def sketch(lines: int) -> str:
    """Each function has ten lines. There are no loops, which would make the compile dearer."""
    count = lines // 11
    bodies = [
        f"// Ring {index}.\nvec3 ring{index}(vec2 p, float time) {{\n"
        f"  vec2 centre = 0.5 * vec2(cos(time + {index}.0), sin(time * 1.{index}));\n"
        f"  float radius = 0.2 + 0.1 * sin(time + {index}.5);\n"
        "  float d = abs(length(p - centre) - radius) - 0.01;\n"
        f"  vec3 tint = 0.5 + 0.5 * cos(vec3(0, 2, 4) + {index}.0);\n"
        "  if (d > 0.2) return vec3(0);\n  return tint * smoothstep(0.01, 0.0, d);\n}\n\n"
        for index in range(count)
    ]
    calls = "".join(f"  sum += ring{index}(p, iTime);\n" for index in range(count))
    entry = "void mainImage(out vec4 c, vec2 pixel) {\n  vec2 p = pixel / iResolution.y;\n  vec3 sum = vec3(0);\n"
    return f"// @slider gain 0 1 1\n{''.join(bodies)}{entry}{calls}  c = vec4(sum * gain, 1);\n}}\n"


def compile_ms(file: Path, repeats: int) -> float:
    command = ["env", "MESA_SHADER_CACHE_DISABLE=true", GLYPHTOY, "check", file, "--timings"]
    lines = [line for _ in range(repeats) for line in run(command).messages.splitlines() if line.startswith("{")]
    return statistics.median(json.loads(line)["compile_ms"] for line in lines)


def answers_ms(editor: Editor, file: Path, text: str) -> tuple[float, float]:
    """From a change to its diagnostics, and from a request for completion to its answer, as the editor sees them."""
    symbols = editor.request("textDocument/documentSymbol", textDocument={"uri": file.as_uri()})["result"]
    body_end = next(it for it in symbols if it["name"] == "mainImage")["range"]["end"]
    at = body_end | {"character": body_end["character"] - 1}
    diagnostics, completions = [], []
    for repeat in range(REPEATS):
        started = time.perf_counter()
        editor.type_in(file, text + "\n" * repeat)
        editor.diagnostics()
        diagnostics.append((time.perf_counter() - started) * 1000)
        editor.diagnostics()
        completions.append(median_ms(lambda: editor.ask("completion", at)["result"][0], 1))
    return statistics.median(diagnostics), statistics.median(completions)


def compare(sketches: dict[str, Path]) -> None:
    table("Sketch", "Lines", "Diagnostics, ms", "Completion, ms", "Compile, ms", "Both over a compile")
    editor = Editor(with_driver=False)
    for name, file in sketches.items():
        text = file.read_text(encoding="utf-8")
        costs, compiling = answers_ms(editor, file, text), compile_ms(file, 3)
        row(name, text.count("\n"), *costs, compiling, sum(costs) / compiling)
    editor.quit()


def measure(folder: Path) -> None:
    compare({f"{lines // 11} rings": written(folder / f"{lines}.glsl", sketch(lines)) for lines in [200, 2000, 20_000]})
