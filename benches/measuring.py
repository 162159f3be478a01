"""What all the benchmarks share: running commands, timing them and printing ratios."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHADERS = ROOT / "shaders"
GLYPHTOY = os.environ.get("GLYPHTOY", str(ROOT / "target/release/glyphtoy"))
ENTRY = "void mainImage(out vec4 c, in vec2 p) { c = vec4(p, 0, 1); }\n"

Words = Sequence[str | Path]


@dataclass
class Run:
    seconds: float
    mebibytes: float
    messages: str


def run(command: Words, one_core: bool = False) -> Run:
    """Its memory is the peak of its largest process. GNU time keeps our own out of that."""
    pinning = ["taskset", "-c", str(min(os.sched_getaffinity(0)))] if one_core else []
    started = time.perf_counter()
    done = subprocess.run(
        [*pinning, "time", "-f", "%M", *command],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        check=False,
    )
    seconds = time.perf_counter() - started
    if done.returncode != 0:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    messages, _, kibibytes = done.stderr.rstrip().rpartition("\n")
    return Run(seconds, int(kibibytes) / 1024, messages)


def typical(commands: Sequence[Words], repeats: int) -> list[Run]:
    """The median run of each command. They take turns, so that a slow spell hits them alike."""
    rounds = [[run(command) for command in commands] for _ in range(repeats)]
    return [sorted(runs, key=lambda it: it.seconds)[repeats // 2] for runs in zip(*rounds)]


def median_ms(action: Callable[[], object], repeats: int) -> float:
    def once() -> float:
        started = time.perf_counter()
        action()
        return (time.perf_counter() - started) * 1000

    return statistics.median(once() for _ in range(repeats))


def bake(folder: Path, directive: str, repeats: int = 5, uniform: str = "") -> tuple[float, float]:
    """The median bake_ms, and the peak MiB. The texture is left in baked.png."""
    sketch = written(folder / "baked.glsl", f"// {directive}\n{ENTRY}")
    uniform = uniform or directive.split()[1]
    command = [GLYPHTOY, "bake", sketch, "--uniform", uniform, "-o", folder / "baked.png", "--timings"]
    runs = [run(command, one_core=True) for _ in range(repeats)]
    return statistics.median(json.loads(it.messages)["bake_ms"] for it in runs), runs[0].mebibytes


def written(path: Path, text: str) -> Path:
    path.write_text(text, encoding="utf-8")
    return path


def table(*columns: str) -> None:
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(f"{it:.2f}" if isinstance(it, float) else str(it) for it in cells) + " |", flush=True)
