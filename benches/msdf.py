"""`method=msdf` beside msdfgen's `mtsdf`, which has to be on the PATH: time on one core, and wrongly filled area."""

import functools
import logging
import statistics
import subprocess
from pathlib import Path

import cv2
import numpy as np
from fontTools.pens.boundsPen import BoundsPen
from fontTools.ttLib import TTFont
from measuring import ENTRY, GLYPHTOY, row, run, table, written

FAMILIES = ["DejaVu Sans:bold", "DejaVu Serif", "Inconsolata", "Noto Sans CJK JP"]
LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789&@"
MAGNIFIED = 16


def ours(folder: Path, directive: str) -> list[str | Path]:
    sketch = written(folder / "baked.glsl", f"// {directive}\n{ENTRY}")
    return [GLYPHTOY, "bake", sketch, "--uniform", "t", "-o", folder / "baked.png"]


@functools.cache
def opened(font: str) -> TTFont:
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    return TTFont(font, fontNumber=0, lazy=True)


def theirs(folder: Path, font: str, character: str, size: int, spread: int) -> list[str | Path]:
    """The same glyph at the same place and scale."""
    face = opened(font)
    glyphs, em = face.getGlyphSet(), face["head"].unitsPerEm
    pen = BoundsPen(glyphs)
    glyphs[face.getBestCmap()[ord(character)]].draw(pen)
    left, bottom, right, top = (it / em for it in pen.bounds)
    place = f"-scale {0.75 * size} -translate {2 / 3 - (left + right) / 2} {2 / 3 - (bottom + top) / 2}"
    options = f"-emnormalize -dimensions {size} {size} -pxrange {2 * spread} {place} -overlap -scanline"
    return ["msdfgen", "mtsdf", "-font", font, str(ord(character)), *options.split(), "-o", folder / "baked.png"]


def seconds(command: list[str | Path], repeats: int) -> float:
    return statistics.median(run(command, one_core=True).seconds for _ in range(repeats))


def ink(folder: Path, command: list[str | Path], magnified: int) -> np.ndarray:
    run(command)
    texels = cv2.imread(str(folder / "baked.png"), cv2.IMREAD_UNCHANGED)
    levels = texels.astype(np.float32) / np.iinfo(texels.dtype).max
    if levels.ndim == 3:
        levels = np.median(cv2.resize(levels, None, fx=magnified, fy=magnified)[..., :3], axis=2)
    return levels > 0.5


def measure(folder: Path) -> None:
    fonts = {it: subprocess.check_output(["fc-match", "-f", "%{file}", it], text=True) for it in FAMILIES}
    table(
        "Font",
        "1024 square, ms",
        "msdfgen, ms",
        "Times as fast, worst",
        "In an atlas, ms a glyph",
        "msdfgen, ms",
        "Times as fast",
    )
    for family, font in fonts.items():
        large = np.array(
            [
                [
                    seconds(ours(folder, f'@sdf t "{it}" method=msdf font="{font}"'), 5),
                    seconds(theirs(folder, font, it, 1024, 24), 1),
                ]
                for it in "Ag&"
            ]
        )
        atlas = seconds(ours(folder, f'@atlas t "{LETTERS}" method=msdf font="{font}"'), 5) / len(LETTERS)
        # Its start and its font loading do not count against it.
        start = statistics.mean(seconds(theirs(folder, font, it, 2, 1), 1) for it in LETTERS)
        each = statistics.mean(seconds(theirs(folder, font, it, 64, 8), 1) for it in LETTERS) - start
        row(
            family.replace(":", " "),
            *(1000 * large.mean(axis=0)),
            min(large[:, 1] / large[:, 0]),
            1000 * atlas,
            1000 * each,
            each / atlas,
        )

    table("Font", "Wrongly filled at 32 texels", "msdfgen", "At 64", "msdfgen")
    for family, font in fonts.items():
        areas = []
        for size in [32, 64]:
            wrong = np.zeros(2)
            for character in "AgRW&@k8" if "CJK" not in family else "永鬱あ語龍g":
                text = f'"{character}" font="{font}" spread=2'
                truth = ink(folder, ours(folder, f"@sdf t {text} size={size * MAGNIFIED}"), 1)
                field = ink(folder, ours(folder, f"@sdf t {text} size={size} method=msdf bits=8"), MAGNIFIED)
                peer = ink(folder, theirs(folder, font, character, size, 2), MAGNIFIED)
                wrong += [(it != truth).sum() / MAGNIFIED**2 for it in (field, peer)]
            areas += list(wrong)
        row(family.replace(":", " "), *areas)
