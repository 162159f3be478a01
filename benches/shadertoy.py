"""Reproduces the figures about real shaders from a folder of Shadertoy exports, one shader a JSON file.

    python3 benches/shadertoy.py FOLDER [--count 1000] [--seed 1] [--jobs N] [MEASURE...]

| Measure | Counts the shaders that |
| --- | --- |
| render (the default) | import with `--stand-ins` and render |
| probe | give, when probed, the pixel that they draw |
| browser | look the same here as their unmodified source does in Chromium |
| export | go back out with `export`, and look in Chromium as the original does |

Every shader drawn counts. `render` needs only Python, and `probe` Pillow. The other two need `npm ci`, and Chromium,
which they run on the system's EGL.
"""

import argparse
import io
import json
import os
import random
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from measuring import GLYPHTOY, ROOT, Words, row, table

WIDTH, HEIGHT = 128, 72
SECONDS = 0.05
DRAWING = ["--size", f"{WIDTH}x{HEIGHT}", "--time", str(SECONDS)]


@dataclass
class Outcome:
    name: str
    verdict: str
    detail: str = ""


class StepFailed(Exception):
    def __init__(self, command: str, messages: str) -> None:
        self.command = command
        self.first_error = next((it for it in messages.splitlines() if it.startswith("error")), messages.strip())


def glyphtoy(command: str, *words: str | Path) -> bytes:
    done = subprocess.run([GLYPHTOY, command, *words], capture_output=True, check=False)
    if done.returncode != 0:
        raise StepFailed(command, done.stderr.decode(errors="replace"))
    return done.stdout


def imported(export: Path, folder: Path) -> Path:
    glyphtoy("import", export, "-o", folder, "--stand-ins")
    return folder / "image.glsl"


def render(export: Path, folder: Path) -> Outcome:
    glyphtoy("render", imported(export, folder), *DRAWING, "-o", folder / "picture.png")
    return Outcome(export.name, "renders")


def probe(export: Path, folder: Path) -> Outcome:
    """Wraps the entry point, so that the colour is a variable whatever the author called it."""
    from PIL import Image

    sketch = imported(export, folder)
    wrapper = (
        "\nvoid main() { vec4 probedColour; mainImage(probedColour, gl_FragCoord.xy); probedColour = probedColour;"
    )
    sketch.write_bytes(sketch.read_bytes() + f"{wrapper} gl_FragColor = probedColour; }}\n".encode())
    png = glyphtoy("render", sketch, *DRAWING, "-o", "-")
    x, y = WIDTH // 2, HEIGHT // 3
    values = json.loads(glyphtoy("probe", sketch, *DRAWING, "--at", f"{x},{y}", "--json"))["values"]
    colours = [it["value"] for it in values if it["name"] == "probedColour"]
    if not colours:
        return Outcome(export.name, "discards that pixel")
    probed = [0 if it == "NaN" else min(max(float(it), 0), 1) * 255 for it in colours[-1][:3]]
    drawn = Image.open(io.BytesIO(png)).getpixel((x, HEIGHT - 1 - y))
    if all(abs(one - other) <= 1 for one, other in zip(probed, drawn)):
        return Outcome(export.name, "gives the drawn pixel")
    return Outcome(export.name, "gives another pixel", f"{probed} for {drawn}")


def original_tabs(export: Path) -> list[str]:
    """The site's own passes, with their wiring written as `export` writes it."""
    shader = json.loads(export.read_bytes())
    passes = shader.get("Shader", shader)["renderpass"]
    buffers = [it for it in passes if it["type"] == "buffer"]
    letters = {it["outputs"][0]["id"]: f"Buffer {letter}" for it, letter in zip(buffers, "ABCD") if it["outputs"]}
    tabs = []
    for each in passes:
        name = each["type"].capitalize().replace("Cubemap", "Cube A")
        if each["type"] == "buffer":
            name = f"Buffer {'ABCD'[buffers.index(each)]}"
        lines = [f"// Shadertoy's {name} tab"]
        for channel in each["inputs"]:
            kind = channel.get("type", channel.get("ctype"))
            source = letters.get(channel["id"], {"cubemap": "Cubemaps", "volume": "Volumes"}.get(kind, kind))
            sampler = channel["sampler"]
            lines.append(f"//   iChannel{channel['channel']}: {source}; {sampler['filter']} {sampler['wrap']}")
        tabs.append("\n".join([*lines, each["code"]]))
    return tabs


def job_for_browser(export: Path, folder: Path, **job: object) -> Outcome:
    (folder / "job.json").write_text(json.dumps({"width": WIDTH, "height": HEIGHT, "time": SECONDS, **job}))
    return Outcome(export.name, "")


def browser(export: Path, folder: Path) -> Outcome:
    """The page has no media and draws no cubemap pass, so a shader that reads those is only compiled."""
    sketch, picture = imported(export, folder), folder / "picture.png"
    sources = "".join(it.read_text(errors="replace") for it in folder.glob("*.glsl"))
    if any(f"// @{it} iChannel" in sources for it in ["texture", "cubemap", "volume", "video", "audio"]):
        return job_for_browser(export, folder, texts=original_tabs(export))
    glyphtoy("render", sketch, *DRAWING, "-o", picture)
    return job_for_browser(export, folder, texts=original_tabs(export), picture=str(picture))


def round_trip(export: Path, folder: Path) -> Outcome:
    """Media read 0 on both sides."""
    glyphtoy("export", imported(export, folder), "-o", f"{folder}/tabs/")
    texts = [it.read_text() for it in (folder / "tabs").iterdir()]
    return job_for_browser(export, folder, texts=texts, original=original_tabs(export))


def run_browser_jobs(outcomes: list[Outcome], scratch: Path) -> None:
    waiting = [it for it in outcomes if not it.verdict]
    command: Words = [
        "node",
        ROOT / "benches/shadertoy-browser.js",
        *(scratch / it.name / "job.json" for it in waiting),
    ]
    replies = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines() if waiting else []
    for outcome, reply in zip(waiting, map(json.loads, replies), strict=True):
        if "error" in reply:
            outcome.verdict, outcome.detail = "fails in Chromium", reply["error"]
        elif "difference" not in reply:
            outcome.verdict = "compiles in Chromium, with nothing to compare"
        elif reply["difference"] < 1:
            outcome.verdict = "is within 1 of 255 in Chromium"
        else:
            outcome.verdict, outcome.detail = "differs in Chromium", f"by {reply['difference']:.1f}"


MEASURES = {"render": render, "probe": probe, "browser": browser, "export": round_trip}


def count(measure: str, exports: list[Path], jobs: int) -> None:
    def attempt(export: Path) -> Outcome:
        try:
            return MEASURES[measure](export, scratch / export.name)
        except StepFailed as failure:
            return Outcome(export.name, f"`{failure.command}` fails", failure.first_error)

    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(jobs) as pool:
        scratch = Path(name)
        outcomes = list(pool.map(attempt, exports))
        run_browser_jobs(outcomes, scratch)
    table(f"{measure}, in {time.perf_counter() - started:.0f} s", "Shaders", "Share")
    for verdict, number in Counter(it.verdict for it in outcomes).most_common():
        row(verdict, number, f"{number / len(outcomes):.1%}")
    print()
    for outcome in outcomes:
        if outcome.detail:
            print(f"{outcome.name}: {outcome.verdict}: {outcome.detail[:200]}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("measures", nargs="*", metavar="MEASURE")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_intermixed_args()
    exports = sorted(arguments.folder.glob("*.json"))
    if not exports or not set(arguments.measures) <= set(MEASURES):
        parser.error(f"give a folder of .json files, and any of {', '.join(MEASURES)}")
    random.Random(arguments.seed).shuffle(exports)
    for measure in arguments.measures or ["render"]:
        count(measure, exports[: arguments.count], arguments.jobs)


if __name__ == "__main__":
    main()
