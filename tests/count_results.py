#!/usr/bin/env python3
"""Adds up the cases in a build folder's newest test log. Meson counts only whole programs."""

import json
import re
import sys
from pathlib import Path

# Each of Meson's setups has a log of its own.
log = max(Path(sys.argv[1]).glob("meson-logs/testlog*.json"), key=lambda path: path.stat().st_mtime)
passed = failed = skipped = 0
for line in log.read_text().splitlines():
    run = json.loads(line)
    out = run.get("stdout", "")
    skips = len(re.findall(r"^(?:ok .*# SKIP|SKIPPED )", out, re.M))
    fails = len(re.findall(r"^(?:not ok |FAILED |ERROR )", out, re.M))
    passed += len(re.findall(r"^(?:ok (?!.*# SKIP)|PASSED )", out, re.M))
    skipped += skips or run["result"] == "SKIP"
    failed += fails or run["result"] not in ("OK", "SKIP")
print(f"{passed} passed, {failed} failed, {skipped} skipped")
