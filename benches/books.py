"""Books: building prose against mdBook, and how soon a save shows under `serve`."""

import re
import shutil
import statistics
import subprocess
import time
import urllib.request
from pathlib import Path

from measuring import GLYPHTOY, ROOT, row, table, typical, written

STEP = """
```glsl name={name} {options}
// @slider iSize 0 1 0.3
void mainImage(out vec4 color, in vec2 pixel) {{
  vec2 p = (pixel - iResolution.xy / 2.0) / iResolution.y;
  float d = length(p) - iSize * {number}.0 / 100.0;
  color = vec4(vec3(smoothstep(0.01, 0.0, d)), 1.0 + 0.000);
}}
```
"""


def prose(number: int) -> str:
    """A page of our own docs, with its shaders and links made plain."""
    pages = sorted((ROOT / "docs").glob("*.md"))
    text = pages[number % len(pages)].read_text(encoding="utf-8")
    text = re.sub(r"(?m)^(```+)\w.*", r"\1text run=false", text)
    return re.sub(r"!?\[([^\]]*)\]\([^)]*\)", r"\1", text) + f"\nPage {number}, version 0.000.\n"


def book(folder: Path, pages: int, has_steps: bool) -> Path:
    source = folder / "src"
    source.mkdir(parents=True)
    written(folder / "book.toml", '[book]\ntitle = "A book"\n')
    written(source / "SUMMARY.md", "".join(f"- [Page {number}]({number}.md)\n" for number in range(pages)))
    for number in range(pages):
        first = STEP.format(name="a", options="", number=2 * number)
        second = STEP.format(name="b", options="diff=a", number=2 * number + 1)
        written(source / f"{number}.md", prose(number) + (first + second if has_steps else ""))
    return folder


def measure_build(folder: Path) -> None:
    mdbook = shutil.which("mdbook") or shutil.which("mdbook", path=ROOT / "target/baselines/bin")
    if not mdbook:
        raise SystemExit("this benchmark needs mdbook on the PATH")
    table("Pages of prose", "mdBook (ms)", "`build` (ms)", "Ratio", "mdBook (MiB)", "`build` (MiB)")
    for pages in (10, 100, 1000):
        top = book(folder / f"prose-{pages}", pages, has_steps=False)
        # Each run writes into a new folder.
        fresh = ["sh", "-c", 'exec "$@" "$0/$$"', top / "out"]
        theirs, ours = typical([[*fresh, mdbook, "build", top, "-d"], [*fresh, GLYPHTOY, "build", top, "-o"]], 5)
        milliseconds = [round(it.seconds * 1000) for it in (theirs, ours)]
        row(pages, *milliseconds, theirs.seconds / ours.seconds, round(theirs.mebibytes), round(ours.mebibytes))


def save_ms(url: str, page: Path, address: str, pattern: str, version: int) -> float:
    """From a save until the server has told of it and given the new page."""

    def get(path: str) -> str:
        with urllib.request.urlopen(url + path) as answer:
            return answer.read().decode()

    build = get("changes?")
    text = re.sub(pattern, lambda found: f"{found[1]}{version:03}", page.read_text(encoding="utf-8"), count=1)
    started = time.perf_counter()
    written(page, text)
    while get(f"changes?{build}") == build:
        pass
    get(address)
    return (time.perf_counter() - started) * 1000


def measure_saves(folder: Path) -> None:
    lone, whole = book(folder / "lone", 1, True) / "src/0.md", book(folder / "whole", 100, True)
    servers = [
        subprocess.Popen([GLYPHTOY, "serve", it, "--port", "0"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        for it in (lone, whole)
    ]
    try:
        urls = [server.stdout.readline().decode().strip() for server in servers]
        table("A save of", "1 page, 2 steps (ms)", "100 pages, 200 steps (ms)", "Ratio")
        for name, pattern in {"a step": r"(1\.0 \+ 0\.)\d+", "prose": r"(version 0\.)\d+"}.items():
            pages = list(zip(urls, (lone, whole / "src/0.md")))
            rounds = [[save_ms(url, page, "", pattern, version) for url, page in pages] for version in range(1, 16)]
            one, many = (statistics.median(times) for times in zip(*rounds))
            row(name, round(one), round(many), many / one)
    finally:
        for server in servers:
            server.kill()


def measure(folder: Path) -> None:
    measure_build(folder)
    measure_saves(folder)
