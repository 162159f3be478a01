"""`@shape` of strangers' SVG files against resvg's coverage. `ICONS` names a folder with one set in each subfolder."""

import contextlib
import io
import itertools
import os
import random
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import resvg_py
from measuring import GLYPHTOY, row, table, written
from PIL import Image

FILES_A_SET = int(os.environ.get("FILES_A_SET", "40"))
HEIGHT = 400
SKETCH = """// @shape s svg="icon.svg"
void mainImage(out vec4 c, in vec2 p) {
  c = vec4(0.5 - s((p - iResolution.xy / 2.0) / iResolution.y) * iResolution.y / 8.0);
}
"""


def coverages(icons: Path) -> Iterator[tuple[Path, np.ndarray]]:
    """In a random order, less the files that resvg does not draw, such as sprite sheets."""
    paths = sorted(icons.rglob("*.svg"))
    random.Random(os.environ.get("SEED", "1")).shuffle(paths)
    for path in paths:
        with contextlib.suppress(ValueError):
            png = resvg_py.svg_to_bytes(svg_path=str(path), height=HEIGHT, skip_system_fonts=True)
            yield path, np.asarray(Image.open(io.BytesIO(bytes(png))).convert("RGBA"))[..., 3]


def verdict(folder: Path, icon: Path, alpha: np.ndarray) -> str:
    """It matches if every pixel that is more than one pixel from our outline is on the same side in both."""
    (folder / "icon.svg").write_bytes(icon.read_bytes())
    size = f"{alpha.shape[1]}x{alpha.shape[0]}"
    command = [GLYPHTOY, "render", written(folder / "icon.glsl", SKETCH), "--size", size, "-o", "-"]
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode != 0:
        return "refused by name" if b"which is not supported" in done.stderr else "wrong"
    depth = (np.asarray(Image.open(io.BytesIO(done.stdout)))[..., 0] / 255 - 0.5) * 8
    wrong = ((depth > 1) & (alpha == 0)) | ((depth < -1) & (alpha > 64))
    return "wrong" if wrong.any() else "match"


def measure(folder: Path) -> None:
    verdicts = ["match", "refused by name", "wrong"]
    table("Set", *(it.capitalize() for it in verdicts))
    notes = []
    for icons in sorted(it for it in Path(os.environ["ICONS"]).iterdir() if it.is_dir()):
        chosen = itertools.islice(coverages(icons), FILES_A_SET)
        results = {icon: verdict(folder, icon, alpha) for icon, alpha in chosen}
        counts = Counter(results.values())
        row(icons.name, *(counts[it] for it in verdicts))
        notes += [f"{result}: {icon}" for icon, result in results.items() if result != "match"]
    print("", *notes, sep="\n")
