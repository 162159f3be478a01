"""The window, from outside: from a start, a save, a key or a move of the pointer to new pixels in Xvfb."""

import ctypes
import itertools
import mmap
import os
import random
import shutil
import statistics
import struct
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from measuring import (
    ENTRY,
    GLYPHTOY,
    ROOT,
    Words,
    median_ms,
    row,
    run,
    table,
    written,
)
from plain_host import Host
from recording import host_setup

LETTER_ZOOM = ROOT / "benches/letter-zoom.glsl"
SIZE = (960, 540)
REPEATS = 15
SERIALS = itertools.count(1)
# glslViewer has no directives, so it gets these and a ready texture.
PEER_HEAD = """uniform vec2 u_resolution; uniform float u_time; uniform sampler2D u_tex0;
#define iResolution vec3(u_resolution, 1.0)
#define iTime u_time
#define iGlyph u_tex0
#define texture texture2D
const float iGlyphSpread = 24.0; const vec3 iAccent = vec3(0.87, 0.64, 0.17), iBackground = vec3(0.04);
"""


def marked(serial: int, level: int, padding: int = 0) -> str:
    """The sketch with `level` as its blue. Each `serial` makes code that no shader cache has seen."""
    extra = "".join(f"ink += sin(ink * {index}.5 + p.x) / 999.0;\n" for index in range(padding))
    blue = f"fragColor.b = {level}.0 / 255.0 + ink * float({serial}) / 1e9;\n}}\n"
    return LETTER_ZOOM.read_text().replace("  fragColor =", extra + "  fragColor =").rstrip().removesuffix("}") + blue


class Screen:
    def __init__(self, folder: Path) -> None:
        command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-nocursor", "-noreset", "-fbdir", folder]
        self.server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        self.display = ":" + self.server.stdout.readline().strip()
        with open(folder / "Xvfb_screen0", "rb") as file:
            self.bytes = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        header = struct.unpack(">25I", self.bytes[:100])
        self.origin, self.stride = header[0] + 12 * header[19], header[12]
        self.blue = self.origin + 400 * self.stride + 4 * 500

    def panel_changes_after(self, action: Callable[[], object]) -> float:
        """The ms until the top of the panel's text looks different."""
        rows = [self.origin + y * self.stride + 4 * 640 for y in range(84, 240, 3)]
        before = [self.bytes[start : start + 4 * 300] for start in rows]
        started = time.perf_counter()
        action()
        while before == [self.bytes[start : start + 4 * 300] for start in rows]:
            time.sleep(0.0005)
            if time.perf_counter() - started > 60:
                raise TimeoutError("the panel never changed")
        return (time.perf_counter() - started) * 1000

    def wait_for(self, level: int, started: float) -> float:
        while self.bytes[self.blue] != level:
            time.sleep(0.0005)
            if time.perf_counter() - started > 20:
                raise TimeoutError(f"the window never showed {level}")
        return (time.perf_counter() - started) * 1000

    @contextmanager
    def opened(self, command: Words) -> Iterator[subprocess.Popen]:
        environment = os.environ | {"DISPLAY": self.display, "WAYLAND_DISPLAY": ""}
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet) as process:
            try:
                yield process
            finally:
                process.kill()
        self.wait_for(0, time.perf_counter())


@contextmanager
def desktop(folder: Path) -> Iterator[tuple[Screen, Words, Path]]:
    """A screen, the command that opens a window on it, and that window's sketch."""
    os.environ |= {"MESA_SHADER_CACHE_DIR": str(folder / "cache"), "XDG_DATA_HOME": str(folder / "data")}
    random.seed(1)
    screen, sketch = Screen(folder), folder / "live.frag"
    try:
        yield screen, [GLYPHTOY, sketch, "--size", "x".join(map(str, SIZE))], sketch
    finally:
        screen.server.terminate()
        screen.server.wait()


class Hands:
    """Presses keys and moves the pointer through XTest. Starting xdotool would take longer than what is measured."""

    def __init__(self, screen: Screen) -> None:
        self.xlib, self.xtest = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXtst.so.6")
        self.xlib.XOpenDisplay.restype = ctypes.c_void_p
        self.display = ctypes.c_void_p(self.xlib.XOpenDisplay(screen.display.encode()))
        focus = "xdotool search --sync --onlyvisible --name Glyphtoy windowfocus --sync"
        subprocess.run(focus.split(), env=os.environ | {"DISPLAY": screen.display}, check=True)

    def press(self, *names: str) -> None:
        """Holds the keys down together."""
        symbols = [self.xlib.XStringToKeysym(name.encode()) for name in names]
        codes = [self.xlib.XKeysymToKeycode(self.display, symbol) & 255 for symbol in symbols]
        for is_down, order in ((True, codes), (False, codes[::-1])):
            for code in order:
                self.xtest.XTestFakeKeyEvent(self.display, code, is_down, 0)
        self.xlib.XFlush(self.display)

    def point(self, x: int, y: int) -> None:
        self.xtest.XTestFakeMotionEvent(self.display, 0, x, y, 0)
        self.xlib.XFlush(self.display)


def long_sketch(lines: int, level: int, time_term: str = "0.0") -> str:
    """Its blue is `level`. Up to 200 lines run, and the rest are functions that are never called."""
    running = "".join(f"  x = sin(x + p.x / {index + 9}.0);\n" for index in range(min(lines, 200) - 5))
    spare = "".join(f"float f{index}(float x) {{ return x * x + float({index}); }}\n" for index in range(lines - 200))
    colour = f"  c = vec4(x, {time_term}, float(LEVEL) / 255.0, 1);"
    head = f"#define LEVEL {level}\nvoid mainImage(out vec4 c, in vec2 p) {{\n  float x = p.y;\n"
    return f"{head}{running}{colour}\n}}\n{spare}"


def typing(folder: Path) -> None:
    with desktop(folder) as (screen, command, sketch):
        table("Lines", "An arrow shows, ms", "A character shows, ms", "It reaches the picture, ms", "A save does, ms")
        for lines in (200, 5000):
            # A name of its own keeps the last run's unsaved text away.
            own = written(sketch.with_stem(f"typed-{lines}"), long_sketch(lines, 200))
            with screen.opened([own if word == sketch else word for word in command]):
                screen.wait_for(200, time.perf_counter())
                hands = Hands(screen)
                hands.point(1279, 719)
                time.sleep(1)
                hands.press("e")
                saves, arrows, characters, pictures = [], [], [], []
                for level in range(100, 200, 10):
                    time.sleep(3)
                    started = time.perf_counter()
                    written(own, long_sketch(lines, level))
                    saves.append(screen.wait_for(level, started))
                    hands.press("End")
                    time.sleep(3)
                    arrows.append(screen.panel_changes_after(lambda it=hands: it.press("Shift_L", "Left")))
                    time.sleep(0.2)
                    started = time.perf_counter()
                    characters.append(screen.panel_changes_after(lambda it=hands: it.press("5")))
                    pictures.append(screen.wait_for(level + 5, started))
                    hands.press("Control_L", "s")
                row(lines, *(round(statistics.median(it)) for it in (arrows, characters, pictures, saves)))


def pointing(folder: Path) -> None:
    with desktop(folder) as (screen, command, sketch):
        table("200 lines", "First values, ms", "Values follow the pointer, ms", "A frame, ms")
        for name, time_term in (("still", "0.0"), ("playing", "fract(iTime * 3.0)")):
            written(sketch, long_sketch(200, 200, time_term))
            with screen.opened(command):
                screen.wait_for(200, time.perf_counter())
                hands = Hands(screen)
                hands.point(1279, 719)
                time.sleep(3)
                first = screen.panel_changes_after(lambda hands=hands: hands.point(20, 50))
                time.sleep(3)
                follows = []
                for x in range(30, 60):
                    time.sleep(random.uniform(0.1, 0.2))
                    follows.append(screen.panel_changes_after(lambda it=hands, x=x: it.point(x, 50 + x)))
                hands.point(1279, 719)
                row(
                    name, round(first), round(statistics.median(follows)), frame_ms(screen) if name == "playing" else ""
                )


def frame_ms(screen: Screen) -> int:
    """The time between frames of a sketch whose green keeps changing."""
    greens = []
    started = time.perf_counter()
    while time.perf_counter() - started < 3:
        greens.append(screen.bytes[screen.blue + 1])
        time.sleep(0.001)
    return round(3000 / len(list(itertools.groupby(greens))))


def family_usage(process: subprocess.Popen) -> tuple[float, float]:
    """The CPU seconds and the proportional MiB of a process and its workers."""
    children = [
        pid for task in Path(f"/proc/{process.pid}/task").iterdir() for pid in (task / "children").read_text().split()
    ]
    folders = [Path(f"/proc/{pid}") for pid in [process.pid, *children]]
    ticks = sum(int(field) for it in folders for field in (it / "stat").read_text().split()[13:15])
    memory = sum(int((it / "smaps_rollup").read_text().split("Pss:")[1].split()[0]) for it in folders)
    return ticks / os.sysconf("SC_CLK_TCK"), memory / 1024


def saved(sketch: Path, wrap: str, serial: int, level: int, padding: int) -> float:
    """Gives the time of the save."""
    text = wrap.replace("SKETCH", marked(serial, level, padding))
    started = time.perf_counter()
    written(sketch, text)
    return started


@dataclass
class Case:
    name: str
    command: Words
    wrap: str = "SKETCH"
    padding: int = 0


def cases(folder: Path, ours: Words, sketch: Path) -> list[Case]:
    found = [
        Case("`--bare`", [*ours, "--bare"]),
        Case("with panels", ours),
        Case("with panels, ten times the code", ours, padding=80),
    ]
    if shutil.which("glslViewer"):
        texture = host_setup(LETTER_ZOOM, folder, SIZE)["textures"]["iGlyph"]
        peer = ["glslViewer", sketch, texture, *f"-x 0 -y 0 -w {SIZE[0]} -h {SIZE[1]} --noncurses".split()]
        found.append(
            Case("glslViewer", peer, PEER_HEAD + "SKETCH void main() { mainImage(gl_FragColor, gl_FragCoord.xy); }")
        )
    return found


def starting(folder: Path) -> None:
    table("Window", "First frame, ms", "`render`, ms", "Ratio")
    with desktop(folder) as (screen, ours, sketch):
        for case in cases(folder, ours, sketch):
            starts, renders = [], []
            for _ in range(REPEATS):
                started = saved(sketch, case.wrap, next(SERIALS), 200, case.padding)
                with screen.opened(case.command):
                    starts.append(screen.wait_for(200, started))
                saved(sketch, "SKETCH", next(SERIALS), 200, case.padding)
                renders.append(1000 * run([GLYPHTOY, "render", *ours[1:], "-o", folder / "a.png"]).seconds)
            start, render = statistics.median(starts), statistics.median(renders)
            row(case.name, round(start), round(render), start / render)


def saving(folder: Path) -> None:
    def compile_and_draw(padding: int) -> None:
        host.compile(marked(next(SERIALS), 1, padding)).render(vertices=3)
        host.context.finish()

    def edit(case: Case, serial: int, level: int) -> float:
        # People pause between saves, and glslViewer loses one that comes within a second.
        time.sleep(random.uniform(1.1, 1.2))
        return screen.wait_for(level, saved(sketch, case.wrap, serial, level, case.padding))

    table("Window", "Code edit, ms", "Number edit, ms", "Bare compile and draw, ms", "Code ratio", "Number ratio")
    with desktop(folder) as (screen, ours, sketch):
        host = Host(host_setup(LETTER_ZOOM, folder, SIZE))
        for case in cases(folder, ours, sketch):
            floor = median_ms(lambda case=case: compile_and_draw(case.padding), REPEATS)
            saved(sketch, case.wrap, next(SERIALS), 200, case.padding)
            with screen.opened(case.command):
                screen.wait_for(200, time.perf_counter())
                code = statistics.median(edit(case, serial := next(SERIALS), 50 + index) for index in range(REPEATS))
                number = statistics.median(edit(case, serial, 100 + index) for index in range(REPEATS))
            row(case.name, round(code), round(number), round(floor), code / floor, number / floor)


def idling(folder: Path) -> None:
    with desktop(folder) as (screen, ours, sketch):
        written(sketch, marked(0, 77).replace("iTime", "1.0"))
        with screen.opened(ours) as process:
            time.sleep(3)
            before = family_usage(process)[0]
            time.sleep(10)
            print(f"\nA still sketch uses {(family_usage(process)[0] - before) * 10:.1f}% of a core.")


def endurance(folder: Path) -> None:
    with desktop(folder) as (screen, command, sketch):
        written(sketch, marked(0, 30))
        calls = "".join(f"float f{depth + 1}(float x) {{ return f{depth}(f{depth}(x)); }}\n" for depth in range(17))
        crashing = f"float f0(float x) {{ return sin(x); }}\n{calls}{ENTRY.replace('p, 0', 'f17(p.x), 0, 0')}"
        table("Mixed saves", "MiB of the window and its workers", "Ends on the right picture")
        with screen.opened(command) as process:
            for hundreds in range(1, 11):
                for _ in range(99):
                    good = marked(next(SERIALS), 30)
                    written(sketch, random.choices([good, good.replace("ink;", "inc;") + "x", crashing], [6, 3, 1])[0])
                    time.sleep(random.uniform(0, 0.1))
                written(sketch, marked(next(SERIALS), 200 + hundreds))
                screen.wait_for(200 + hundreds, time.perf_counter())
                time.sleep(2)
                if hundreds in (1, 5, 10):
                    row(100 * hundreds, round(family_usage(process)[1]), "yes")


def measure(folder: Path) -> None:
    for benchmark in (starting, saving, idling, typing, pointing, endurance):
        benchmark(folder)
