"""Whole bakes on one core, beside OpenCV's and SciPy's transforms of a ready mask."""

import subprocess
from pathlib import Path

import cv2
import numpy as np
from measuring import SHADERS, bake, median_ms, row, table
from scipy.ndimage import distance_transform_edt

FAMILIES = ["DejaVu Sans:bold", "DejaVu Serif", "Inconsolata", "Noto Sans CJK JP"]
CHARACTERS = "AgQ&@8ß"


def texels(folder: Path, directive: str) -> np.ndarray:
    bake(folder, directive, 1)
    return cv2.imread(str(folder / "baked.png"), cv2.IMREAD_UNCHANGED)


def beside_peers(folder: Path, text: str) -> tuple[float, float, float]:
    """Our time, OpenCV's time, and the most that `method=fh` differs from SciPy."""
    inside = texels(folder, f"@glyph t {text}") >= 128
    masks = [inside.astype(np.uint8), (~inside).astype(np.uint8)]
    theirs = median_ms(lambda: [cv2.distanceTransform(it, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) for it in masks], 5)
    distance = distance_transform_edt(inside) - distance_transform_edt(~inside)
    exact = np.round(255 * np.clip(0.5 + distance / 48, 0, 1))
    error = np.abs(texels(folder, f"@sdf t {text} method=fh bits=8") - exact).max()
    return bake(folder, f"@sdf t {text}")[0], theirs, error


def measure(folder: Path) -> None:
    cv2.setNumThreads(1)
    installed = set(subprocess.check_output(["fc-list", "-f", "%{family[0]}\n"], text=True).splitlines())
    print(f"\n{len(installed)} font families are installed.")
    table("Font", "Bake, ms", "OpenCV, ms", "Times as fast", "Worst glyph", "`fh` differs from SciPy by, of 255")
    usual = 0.0
    fonts = {"embedded": ""}
    for family in FAMILIES:
        name, path = family.replace(":", " "), subprocess.check_output(["fc-match", "-f", "%{file}", family], text=True)
        fonts |= {f"{name}, by path": f'font="{path}"', f"{name}, by name": f'font="{name}"'}
    for font, option in fonts.items():
        ours, theirs, errors = np.array([beside_peers(folder, f'"{it}" {option}') for it in CHARACTERS]).T
        usual = usual or ours.mean()
        row(font, ours.mean(), theirs.mean(), theirs.mean() / ours.mean(), min(theirs / ours), int(max(errors)))

    def kanji(count: int) -> str:
        return f'@atlas t "{"".join(chr(0x4E00 + 5 * index) for index in range(count))}" font="Noto Sans CJK JP"'

    rain = next(line[3:] for line in (SHADERS / "rain.glsl").read_text().splitlines() if "@atlas" in line)
    table("Bake", "ms", "Times a default bake", "MiB")
    for name, directive in {
        "the rain's atlas": rain,
        "first glyph of Noto Sans CJK": '@sdf t "鬱" font="Noto Sans CJK JP"',
        "the same by fallback": '@sdf t "鬱"',
        "atlas of 256 kanji": kanji(256),
        "atlas of 4,096 kanji": kanji(4096),
        "`size=2048`": '@sdf t "g" size=2048',
        "`size=8192`": '@sdf t "g" size=8192',
        "`@glyph`": '@glyph t "g"',
        "`method=fh`": '@sdf t "g" method=fh',
        "`method=8ssedt`": '@sdf t "g" method=8ssedt',
    }.items():
        milliseconds, mebibytes = bake(folder, directive)
        row(name, milliseconds, milliseconds / usual, round(mebibytes))
