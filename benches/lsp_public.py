"""Tries the language server on strangers' shaders. EXPORTS names a folder of Shadertoy's JSON files."""

import os
import random
import re
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from lsp_client import Editor, edited, position
from measuring import GLYPHTOY, row, table

import lsp

SHADERS = int(os.environ.get("SHADERS", "200"))
CUTS = 5
REQUESTS = (
    "completion hover signatureHelp definition references prepareRename rename documentSymbol documentColor codeAction"
)
INTERNAL_ERROR = -32603
# A comment, or else a word.
WORD = re.compile(r"//.*|/\*[\s\S]*?\*/|\b([A-Za-z_]\w*)", re.ASCII)


def picture(sketch: Path) -> bytes:
    """Empty if it does not run."""
    command = [GLYPHTOY, "render", sketch, "--size", "48x27", "--time", "0.05", "-o", "-"]
    return subprocess.run(command, capture_output=True, check=False).stdout


def all_exports() -> list[Path]:
    return sorted(Path(os.environ["EXPORTS"]).glob("*.json"))


def imported(exports: list[Path], folder: Path) -> Iterator[Path]:
    for export in exports:
        command = [GLYPHTOY, "import", export, "--stand-ins", "-o", folder / export.stem]
        if subprocess.run(command, capture_output=True, check=False).returncode == 0:
            yield folder / export.stem / "image.glsl"


def read(file: Path) -> str:
    return file.read_text(encoding="utf-8")


def ask_about_cuts(editor: Editor, file: Path, chance: random.Random, counts: Counter) -> None:
    whole = read(file)
    for _ in range(CUTS):
        text = whole[: chance.randrange(len(whole) + 1)]
        editor.type_in(file, text)
        editor.diagnostics()
        for offset in [len(text), chance.randrange(len(text) + 1)]:
            for method in REQUESTS.split():
                started = time.perf_counter()
                answer = editor.ask(method, position(text, offset), newName="fresh")
                counts["slowest request, ms"] = max(
                    counts["slowest request, ms"], (time.perf_counter() - started) * 1000
                )
                counts["requests on cut text"] += 1
                counts["of which failed"] += answer.get("error", {}).get("code") == INTERNAL_ERROR


def rename_all(editor: Editor, file: Path, chance: random.Random, counts: Counter) -> None:
    """Each name is first offered another of the file's names, which invites a clash, and then a new one."""
    text = read(file)
    words = [found for found in WORD.finditer(text) if found[1]]
    originals = [found[1] for found in words]
    refused = set()
    editor.type_in(file, text)
    for index, original in enumerate(originals):
        if words[index][1] != original or original in refused:
            continue
        at = position(text, words[index].start())
        for new_name in [chance.choice(originals), f"renamed{editor.count}"]:
            answer = editor.ask("rename", at, newName=new_name)
            counts["of which failed"] += answer.get("error", {}).get("code") == INTERNAL_ERROR
            if changes := answer.get("result", {}).get("changes"):
                break
        if not changes:
            refused.add(original)
            counts["refused: " + re.sub(r"`\w+`|\S+:\d+", "_", answer["error"]["message"])] += 1
            continue
        counts["renames"] += 1
        counts["of which to a name in use elsewhere"] += new_name in originals
        for uri, edits in changes.items():
            target = Path(unquote(uri.removeprefix("file://")))
            target.write_text(edited(read(target), edits), encoding="utf-8")
        text = read(file)
        words = [found for found in WORD.finditer(text) if found[1]]
        editor.type_in(file, text)


def measure(folder: Path) -> None:
    editor, chance, counts = Editor(with_driver=False), random.Random(1), Counter()
    exports = all_exports()
    random.Random(1).shuffle(exports)
    for sketch in imported(exports, folder):
        if not (before := picture(sketch)):
            continue
        files = sorted(sketch.parent.glob("*.glsl"))
        for file in files:
            editor.type_in(file, read(file))
            errors = [it for it in editor.diagnostics() + editor.diagnostics() if it["severity"] == 1]
            counts["false errors"] += len(errors)
            if errors:
                print(file, errors[0], flush=True)
            ask_about_cuts(editor, file, chance, counts)
        for file in files:
            rename_all(editor, file, chance, counts)
        has_changed = picture(sketch) != before
        if has_changed:
            print(sketch, "has changed", flush=True)
        counts.update({"shaders": 1, "files": len(files), "changed pictures": has_changed})
        if counts["shaders"] == SHADERS:
            break
    editor.quit()
    table("Of public shaders", "Count")
    for name, count in counts.items():
        row(name, count)


def longest(folder: Path) -> None:
    """The timings of `lsp`, on the three shaders of one file that are nearest to 2,000 lines."""
    exports = sorted(all_exports(), key=lambda export: abs(read(export).count(r"\n") - 2000))
    single = (sketch for sketch in imported(exports, folder) if len(list(sketch.parent.glob("*.glsl"))) == 1)
    lsp.compare({sketch.parent.name: sketch for sketch in islice(single, 3)})
