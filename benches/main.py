"""Runs the named benchmarks, or all that need only what `scripts/bench` installs, and prints Markdown tables."""

import importlib
import sys
import tempfile
from pathlib import Path

USUAL = ["baking", "shapes", "window", "recording", "sound", "video", "commands", "books", "probe", "lsp"]

# A name is a module, whose `measure` is run, or `module.function`.
for name in sys.argv[1:] or USUAL:
    module, _, function = name.partition(".")
    with tempfile.TemporaryDirectory() as folder:
        getattr(importlib.import_module(module), function or "measure")(Path(folder))
