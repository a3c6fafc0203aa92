#!/usr/bin/env python3
"""A folder of core includes only itself and those before it in core/meson.build, and neither core
nor the command line includes the window or GTK. Run it in the project's root."""

import re
import sys
from pathlib import Path, PurePath

INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)')
TOOLKIT = ["window", "gtk", "gdk", "gtksourceview", "adwaita.h"]


def wrong_includes(folder, banned):
    for path in sorted(folder.rglob("*.[ch]")):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            match = INCLUDE.match(line)
            if match and PurePath(match[1]).parts[0] in [*banned, ".."]:
                yield f"{path}:{number}: {folder} may not include {match[1]}"


def faults():
    order = re.findall(r"^subdir\('(\w+)'\)", Path("core/meson.build").read_text(), re.MULTILINE)
    for folder in filter(Path.is_dir, Path("core").iterdir()):
        later = order[order.index(folder.name) + 1 :]
        yield from wrong_includes(folder, [*later, "cli", *TOOLKIT])
    yield from wrong_includes(Path("app/cli"), TOOLKIT)


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
