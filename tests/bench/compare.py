#!/usr/bin/env python3
"""Times Kernlens and its peers side by side on the same pixels, and checks that they agree.

Prints Markdown as it goes, and ends with each target and whether it holds. The status is 1 if
outputs disagree or a part fails; a missed target or a missing peer is only reported.
"""

import argparse
import io
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict
from functools import partial
from pathlib import Path

import compiler
import files
import filters
import masks
import models
import network
import photography
import plot
import sizes
import stacks
import streams
import transformer_models
from ours import Kernlens, program
from peers import BOX, GAUSSIAN, WIDTHS
from session import Findings, Session, print_table

HERE = Path(__file__).resolve().parent


def launch_part(session: Session) -> None:
    command: list[str | Path] = [sys.executable, HERE / "launch", Path(program("kernlens")).parent]
    command += ["--runs", "1", "--idle", "0.5"] if session.quick else []
    command += ["--photo", session.data_file(files.PHOTO)] if session.data else []
    report = json.loads(subprocess.check_output(command))
    session.findings.times["launch"] = report
    for name, ms in report["launch_ms"].items():
        session.findings.judge(f"Launch to the first picture, {name}, ms", ms, "at most", 1000)
    print_table("Launch to the first picture", ["With", "ms"], report["launch_ms"].items())
    print_table(
        "The window at rest",
        ["Page", "% of a core", "Wake-ups a second"],
        ([name, use["cpu_percent"], use["wakeups_per_s"]] for name, use in report["idle"].items()),
    )


def album_part(session: Session) -> None:
    command: list[str | Path] = [sys.executable, HERE / "launch", Path(program("kernlens")).parent]
    report = json.loads(
        subprocess.check_output([*command, "--album", session.data_file(files.PHOTO)])
    )
    session.findings.times["album"] = report
    print_table("A filmstrip of 1,000 photos", ["", ""], report.items())


def front_end_part(session: Session) -> None:
    print("\n### The MFG compiler's front end, in ms\n")
    subprocess.run([program("bench-mfg")], check=True)


def own_tables_part(session: Session, title: str, name: str) -> None:
    """For a program that has no peer and prints its own tables."""
    print(f"\n### {title}\n")
    subprocess.run([program(name), session.findings.backend], check=True)


PARTS: dict[str, Callable[[Session], None]] = {
    "box": partial(filters.blur_part, blur=BOX),
    "gaussian": partial(filters.blur_part, blur=GAUSSIAN),
    "simple": filters.simple_part,
    **photography.PARTS,
    "mnist": network.network_part,
    "models": models.models_part,
    "transformers": transformer_models.transformers_part,
    "slider": filters.slider_part,
    "formats": filters.formats_part,
    "linear": stacks.linear_part,
    "colours": stacks.colours_part,
    "drafts": stacks.drafts_part,
    "masks": masks.masks_part,
    "files": files.libvips_part,
    "auto-jpg": partial(files.auto_part, count=1, kind="jpg"),
    "auto-png": partial(files.auto_part, count=1, kind="png"),
    "batch-jpg": partial(files.auto_part, count=100, kind="jpg"),
    "batch-png": partial(files.auto_part, count=100, kind="png"),
    "size": sizes.size_part,
    "streams": streams.streams_part,
    "profile": sizes.profile_part,
    "launch": launch_part,
    "album": album_part,
    "drawing": partial(own_tables_part, title="Drawing digits", name="bench-digits"),
    "library": partial(own_tables_part, title="Bundled filters", name=str(HERE / "library")),
    "mfg": front_end_part,
    **compiler.PARTS,
}
AUTO_PARTS = ("auto-jpg", "auto-png", "batch-jpg", "batch-png")
SLOW_PARTS = ("album", "batch-png", "size", "streams", "library", "mfg")


def choose_parts(options: argparse.Namespace) -> list[str]:
    unfit = ("files", "size", "streams") if options.backend.startswith("opencl") else AUTO_PARTS
    fit = [part for part in PARTS if part not in unfit]
    usual = [part for part in fit if part not in SLOW_PARTS]
    groups = {"all": fit, "usual": usual, "compiler": list(compiler.PARTS)}
    groups["photography"] = list(photography.PARTS)
    named = [part for word in options.parts or ["usual"] for part in groups.get(word, [word])]
    skipped = [part for word in options.skip for part in groups.get(word, [word])]
    return [part for part in dict.fromkeys(named) if part not in skipped]


def size(text: str) -> tuple[int, int]:
    width, height = map(int, text.lower().split("x"))
    if min(width, height) < 1:
        raise ValueError(text)
    return width, height


def widths(text: str) -> list[int]:
    chosen = sorted(set(map(int, text.split(","))))
    if not set(chosen) <= set(WIDTHS):
        raise ValueError(text)
    return chosen


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog=f"The parts are {', '.join(PARTS)}. “all” is those that suit the backend, and "
        f"“usual”, the default, is those without {', '.join(SLOW_PARTS)}. “compiler” is those "
        f"that start with “mfg-”, and “photography” is {', '.join(photography.PARTS)}.",
    )
    add = parser.add_argument
    add("backend", nargs="?", default="cpu", help="cpu (the default), opencl or opencl:N")
    add("parts", nargs="*", metavar="PART", help="what to measure")
    add("--skip", action="append", default=[], metavar="PART", help="leave out; may be repeated")
    add("--quick", action="store_true", help="few widths, runs and files: only to see it work")
    add("--every-width", action="store_true", help="also where that is slow; takes far longer")
    add("--widths", type=widths, default=[], metavar="W,W", help="only these, from 2 to 100")
    add("--baseline", type=Path, metavar="FILE", help="another kernlens-cli to race")
    add("--size", type=size, default=(6000, 4000), metavar="WxH", help="targets are for 6000x4000")
    add("--data", type=Path, metavar="FOLDER", help="the test data; see docs/testing.md")
    add("--programs", action="append", default=[], metavar="FOLDER", help="searched before PATH")
    add("--out", type=Path, default=Path(), metavar="FOLDER", help="for the JSON and the plot")
    options = parser.parse_intermixed_args()
    if not re.fullmatch(r"cpu|opencl(:\d+)?", options.backend):
        parser.error(f"the backend is cpu, opencl or opencl:N, not {options.backend}")
    for part in options.parts + options.skip:
        if part not in (*PARTS, "all", "usual", "compiler", "photography"):
            parser.error(f"there is no part called {part}")
    return options


def describe_host() -> dict[str, str]:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    version = subprocess.check_output([program("kernlens-cli"), "--version"], text=True)
    cores = len(os.sched_getaffinity(0))
    return {
        "Host": f"{model[1] if model else platform.machine()}, {cores} cores",
        "System": platform.freedesktop_os_release()["PRETTY_NAME"],
        "Kernlens": version.split()[-1],
    }


def print_summary(findings: Findings) -> None:
    verdicts = {True: "yes", False: "**no**", None: "not known"}
    print_table(
        "Agreement",
        ["Outputs", "Largest difference", "Tolerance"],
        (
            [outputs, f"{row['difference']:.2g}", f"{row['tolerance']:g}"]
            for outputs, row in findings.agreement.items()
        ),
    )
    print_table(
        "Targets",
        ["Work", "Measured", "Worst at", "Target", "Holds"],
        (
            [row["work"], row["value"], row["where"], row["target"], verdicts[row["holds"]]]
            for row in findings.targets
        ),
    )
    for name, version in findings.versions.items():
        print(f"- {name}: {version}")
    for name, reason in findings.missing.items():
        print(f"- **Missing**: {name}: {reason}")
    for failure in findings.failures:
        print(f"- **Failed**: {failure}")


def save(findings: Findings, folder: Path, kind: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"bench-{kind}.json").write_text(json.dumps(asdict(findings), indent=1) + "\n")
    if picture := plot.draw(asdict(findings)):
        (folder / f"blur-times-{kind}.svg").write_text(picture)


def run_part(session: Session, part: str) -> None:
    start = time.monotonic()
    try:
        PARTS[part](session)
    except Exception as error:  # Whatever went wrong, the other parts are still worth having.
        traceback.print_exc()
        session.findings.failures.append(f"{part}: {error}")
    print(f"{part} took {time.monotonic() - start:.1f} s", file=sys.stderr)


def main() -> int:
    options = parse_options()
    folders = [os.path.abspath(folder) for folder in options.programs]
    os.environ["PATH"] = os.pathsep.join([*folders, *os.get_exec_path()])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    try:
        versions, ours = describe_host(), Kernlens(options.backend, *options.size)
    except (OSError, RuntimeError) as error:
        sys.exit(str(error))

    findings = Findings(options.backend, ours.device, "{} × {}".format(*options.size), versions)
    print(f"## {findings.size} pixels on {ours.device}")
    with tempfile.TemporaryDirectory() as folder, closing(ours):
        source = ours.source().copy()
        session = Session(
            ours,
            findings,
            source,
            options.data,
            Path(folder),
            options.quick,
            options.every_width,
            options.widths,
            options.baseline,
        )
        kind = "gpu" if ours.is_gpu else options.backend.partition(":")[0]
        try:
            for part in choose_parts(options):
                run_part(session, part)
                save(findings, options.out, kind)
        except KeyboardInterrupt:
            findings.failures.append("interrupted")
    print_summary(findings)
    return 1 if findings.failures else 0


if __name__ == "__main__":
    sys.exit(main())
