"""Each kind of recording, beside the plain script with the same encoder settings."""

import json
import re
import sys
from pathlib import Path
from typing import Any

from measuring import GLYPHTOY, ROOT, SHADERS, row, run, table, typical, written
from PIL import Image, ImageColor

SKETCHES = [ROOT / "benches/letter-zoom.glsl", SHADERS / "title.glsl", ROOT / "benches/plasma.glsl"]


def host_setup(sketch: Path, folder: Path, size: tuple[int, int]) -> dict[str, Any]:
    """What the plain script needs in place of the directives. It gets its textures ready made."""
    source = sketch.read_text()
    values: dict[str, Any] = {name: float(value) for name, value in re.findall(r"@slider (\w+) \S+ \S+ (\S+)", source)}
    for name, colour in re.findall(r"@color (\w+) (\S+)", source):
        values[name] = [channel / 255 for channel in ImageColor.getrgb(colour)]
    textures = {}
    for name, spread in re.findall(r'@sdf (\w+) ".*" ?(\d*)', source):
        textures[name] = str(folder / f"{name}.png")
        run([GLYPHTOY, "bake", sketch, "--uniform", name, "-o", textures[name]])
        width, height = Image.open(textures[name]).size
        values |= {f"{name}Spread": float(spread or 24), f"{name}Aspect": width / height}
    return {"source": source, "values": values, "textures": textures, "size": size}


def compare(folder: Path, sketch: Path, kind: str, output: str, size: tuple[int, int], rate: int, count: int) -> None:
    setup = written(
        folder / "setup.json", json.dumps(host_setup(sketch, folder, size) | {"frames": count, "rate": rate})
    )
    options = f"--size {size[0]}x{size[1]} --fps {rate} --duration {count / rate}".split()
    script = [sys.executable, ROOT / "benches/plain_host.py", setup, kind, output]
    ours, theirs = typical(
        [[GLYPHTOY, "record", sketch, "-o", output, *options], script], {"gif": 1, "png": 5}.get(kind, 3)
    )
    name = f"{count} frames, {'y4m to nowhere' if kind == 'null' else kind}"
    row(
        sketch.stem,
        name,
        ours.seconds,
        theirs.seconds,
        theirs.seconds / ours.seconds,
        round(ours.mebibytes),
        round(theirs.mebibytes),
    )


def heading() -> None:
    table("Sketch", "Recording", "s", "Script, s", "Times as fast", "MiB", "Script, MiB")


def measure(folder: Path) -> None:
    heading()
    for sketch in SKETCHES:
        period = int(re.findall(r"@loop (\d+)", sketch.read_text())[0])
        compare(folder, sketch, "mp4", str(folder / "out.mp4"), (1280, 720), 60, 60 * period)
        compare(folder, sketch, "png", str(folder / "%04d.png"), (1280, 720), 120 // period, 120)
        compare(folder, sketch, "gif", str(folder / "out.gif"), (1280, 720), 50, 50 * period)


def readback(folder: Path) -> None:
    """For a machine with a GPU. The script draws and does a blocking RGB read, and nothing else."""
    heading()
    for sketch in SKETCHES:
        compare(folder, sketch, "null", "-", (1920, 1080), 60, 14400)
