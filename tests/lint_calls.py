#!/usr/bin/env python3
"""No files of the window call each other in a circle, and its models know no widget. Run it in the
project's root, after a build."""

import json
import re
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

WINDOW = Path("app/window")
BUILD = Path("build")
WIDGET_INCLUDE = re.compile(r'\s*#\s*include\s*[<"](\.\.|window/(?!model/)|gtk|gdk|adwaita)')


def objects():
    """Each source with its object. The build's folder may hold those of deleted sources too."""
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    built = {(BUILD / entry["file"]).resolve(): BUILD / entry["output"] for entry in commands}
    return {str(source): built[source.resolve()] for source in sorted(WINDOW.rglob("*.c"))}


def symbols(path, which):
    command = ["nm", "--extern-only", "--format=just-symbols", which, path]
    return subprocess.check_output(command, text=True).split()


def circles():
    files = objects()
    home = {name: file for file in files for name in symbols(files[file], "--defined-only")}
    calls = {
        file: {home[name]: name for name in symbols(path, "--undefined-only") if name in home}
        for file, path in files.items()
    }
    try:
        TopologicalSorter(calls).prepare()
    except CycleError as error:
        circle = error.args[1][::-1]
        yield "These files call each other in a circle:"
        for caller, called in pairwise(circle):
            yield f"  {caller} uses {calls[caller][called]} of {called}"


def widgets_in_models():
    for path in sorted((WINDOW / "model").rglob("*.[ch]")):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if WIDGET_INCLUDE.match(line):
                yield f"{path}:{number}: a model may include neither widgets nor GTK"


if __name__ == "__main__":
    sys.exit("\n".join([*circles(), *widgets_in_models()]) or None)
