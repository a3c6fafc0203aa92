#!/usr/bin/env python3
"""Runs kernels as people write them through kernlens-cli. It needs only NumPy and Pillow."""

import argparse
import os
import runpy
import shutil
import sys
import textwrap
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from judge import CASES, judge


def load_cases():
    if not CASES:
        for path in sorted(Path(__file__).parent.glob("*/oracles.py")):
            runpy.run_path(str(path))
    return CASES


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the cases with one of these in the name")
    parser.add_argument("--program", default="kernlens-cli")
    parser.add_argument("--backend", default="opencl")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--verbose", action="store_true", help="show the warnings of right cases")
    args = parser.parse_args()
    program = os.path.abspath(shutil.which(args.program) or parser.error(f"no {args.program}"))
    cases = [case for case in load_cases() if any(word in case.name for word in args.words or [""])]
    if not cases:
        parser.error("no case has such a name")

    totals = Counter()
    with ThreadPoolExecutor(args.jobs) as pool:
        results = pool.map(lambda case: judge(case, program, ["--backend", args.backend]), cases)
        for case, (verdict, details) in zip(cases, results, strict=True):
            totals[verdict] += 1
            print(f"{verdict:15}{case.name}", flush=True)
            if details and (verdict != "right" or args.verbose):
                print(textwrap.indent(details, " " * 17))
    print(", ".join(f"{count} {verdict}" for verdict, count in totals.most_common()))
    return totals["right"] != len(cases)


if __name__ == "__main__":
    sys.exit(main())
