"""Every other subcommand, on a usual input and on one ten times as large."""

import json
import shutil
import subprocess
import time
import urllib.request
from pathlib import Path

from measuring import (
    ENTRY,
    GLYPHTOY,
    ROOT,
    Run,
    Words,
    row,
    run,
    table,
    typical,
    written,
)


def sketch(functions: int, salt: int = 0) -> str:
    bodies = [
        f"float f{index}(float x) {{\n  return sin(x * {index + salt * (index % 7 == 0)}.5);\n}}\n"
        for index in range(functions)
    ]
    return "".join(bodies) + (ROOT / "benches/letter-zoom.glsl").read_text()


def lesson(steps: int, last_edit: int = 0) -> str:
    def step(index: int) -> str:
        code = sketch(1).replace("7.0,", f"{index + last_edit * (index == steps - 1)}.5,")
        diff = f"diff=s{index - 1}" if index else ""
        return f"## Step {index}\n\nProse with $x^2$.\n\n```glsl name=s{index} {diff}\n{code}```\n"

    return "\n".join(map(step, range(steps)))


def commands(folder: Path, scale: int) -> dict[str, Words]:
    old, new = (written(folder / f"{salt}.glsl", sketch(50 * scale, salt)) for salt in (0, 1))
    book = written(folder / "book.md", lesson(5 * scale))
    text = written(folder / "text.glsl", f'// @sdf t "{"Wave " * scale}"\n{ENTRY}')
    letters = "".join(map(chr, range(ord("A"), ord("A") + 5 * scale))).replace("\\", "/")
    title = written(folder / "title.glsl", f'// @shape t "{letters}"\n{ENTRY.replace("p, 0", "t(p), 0, 0")}')
    shader = {"info": {"name": "a"}, "renderpass": [{"type": "image", "code": sketch(50)}]}
    export = written(folder / "export.json", json.dumps([shader] * scale))
    size, out = "1280x720" if scale == 1 else "4048x2277", folder / "out"
    commands: dict[str, Words] = {
        "`render`, 0.9 megapixels": ["render", old, "--size", size, "-o", out / "a.png"],
        "`bake`, 5 characters": ["bake", text, "--uniform", "t", "-o", out / "a.png"],
        "`check`, 180 lines": ["check", old],
        "`check`, 5 steps": ["check", book],
        "`build`, 5 steps": ["build", book, "-o", out],
        "`export`, 5 characters": ["export", title, "-o", out / "a.glsl"],
        "`diff`, 180 lines": ["diff", old, new],
        "`import`, 1 shader": ["import", export, "-o", out],
    }
    for kind in ["y4m", "apng", "webm"]:
        commands[f"`record`, 12 frames of {kind}"] = [
            "record",
            old,
            "--duration",
            str(scale / 5),
            "-o",
            out / f"a.{kind}",
        ]
    return commands


def timed(folder: Path, words: Words, one_core: bool = False) -> Run:
    def once() -> Run:
        for made in ("out", "cache"):
            shutil.rmtree(folder / made, ignore_errors=True)
        return run(["env", f"MESA_SHADER_CACHE_DIR={folder / 'cache'}", GLYPHTOY, *words], one_core)

    return sorted((once() for _ in range(3)), key=lambda it: it.seconds)[1]


def save_under_serve(folder: Path, steps: int) -> float:
    book = written(folder / "book.md", lesson(steps))
    command = [GLYPHTOY, "serve", book, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        changes = server.stdout.readline().strip() + "changes?"
        build = urllib.request.urlopen(changes).read().decode()
        started = time.perf_counter()
        written(book, lesson(steps, time.time_ns() % 10**6))
        urllib.request.urlopen(changes + build).read()
        server.terminate()
        return (time.perf_counter() - started) * 1000


def rebuilding(folder: Path) -> None:
    """`build` into an empty folder with no shader cache, on one core and on all, then again with nothing changed."""
    table("Steps", "On one core, ms", "On all, ms", "Again, ms", "Share of the first")
    for steps in (5, 50):
        words: Words = ["build", written(folder / "book.md", lesson(steps)), "-o", folder / "out"]
        alone, first = timed(folder, words, one_core=True).seconds, timed(folder, words).seconds
        again = typical([[GLYPHTOY, *words]], 5)[0].seconds
        row(steps, *(round(it * 1000) for it in (alone, first, again)), again / first)


def measure(folder: Path) -> None:
    table("Command, usual input", "ms", "Ten times the input, ms", "Ratio", "MiB", "Ten times, MiB")
    usual, large = (
        {name: timed(folder, words) for name, words in commands(folder, scale).items()} for scale in (1, 10)
    )
    for name, one in usual.items():
        ten = large[name]
        row(
            name,
            round(one.seconds * 1000),
            round(ten.seconds * 1000),
            ten.seconds / one.seconds,
            round(one.mebibytes),
            round(ten.mebibytes),
        )
    one, ten = (save_under_serve(folder, steps) for steps in (5, 50))
    row("a save under `serve`, 5 steps", round(one), round(ten), ten / one, "", "")
    for words in (["new", folder / "out/a.glsl"], ["doctor"], ["completions", "bash"]):
        fixed = timed(folder, words)
        row(f"`{words[0]}`", round(fixed.seconds * 1000), "", "", round(fixed.mebibytes), "")
    rebuilding(folder)
