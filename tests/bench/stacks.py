"""The parts that time several filters at once, and the blurs in linear light."""

import json
import subprocess
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from filters import SHOWN_WIDTHS
from ours import Array, program
from peers import BLURS
from session import Session, print_table
from sizes import write_bmp

FIVE_COLOURS = "levels white-balance brightness-contrast hue-saturation sepia"
# The first crowds the shadows together, and the last spreads them out again.
SIX_COLOURS = (
    "levels:black=0,white=255,gamma=0.4 white-balance hue-saturation brightness-contrast "
    "sepia:amount=20 levels:black=0,white=200,gamma=2.5"
)
SLOW_FILTERS = ("bilateral", "lens-blur", "median", "motion-blur", "oil-paint", "zoom-blur")
LINEAR_LIMITS = {"box-blur": 5, "gaussian-blur": 6}


def cli(session: Session, command: str, stack: str, *options: str | Path) -> bytes:
    filters = [text if text.startswith("--") else f"--filter={text}" for text in stack.split()]
    backend = ["--backend", session.findings.backend]
    return subprocess.check_output([program("kernlens-cli"), command, *filters, *backend, *options])


def bench(session: Session, stack: str, *options: str) -> dict[str, Any]:
    height, width = session.source.shape[:2]
    report = cli(session, "bench", stack, "--size", f"{width}x{height}", "--json", *options)
    result: dict[str, Any] = json.loads(report)["results"][0]
    return result


def rounding_levels(session: Session) -> float:
    """How far the six filters on 8 bits are from the same on a 16-bit copy, rounded at the end."""
    paths = [session.folder / name for name in ("8.bmp", "16.png", "a.bmp", "b.bmp")]
    write_bmp(paths[0], session.source, 1024, 1024)
    cli(session, "apply", "", paths[0], "--depth", "16", "-o", paths[1])
    for source, target in zip(paths[:2], paths[2:], strict=True):
        cli(session, "apply", SIX_COLOURS, source, "--depth", "8", "-o", target)
    ours, deep = (np.fromfile(path, np.uint8)[-3 * 1024 * 1024 :] for path in paths[2:])
    levels: Array = np.abs(ours.astype(int) - deep)
    return float(levels.max())


def colours_part(session: Session) -> None:
    findings, runs = session.findings, str(session.runs(cpu=15, gpu=51))
    rounds = [bench(session, FIVE_COLOURS, "--runs", runs) for _ in range(session.runs(3, 3))]
    ms, copy_ms = (median(each[key] for each in rounds) for key in ("resident_ms", "copy_ms"))
    levels = rounding_levels(session)
    findings.times["colours"] = {"ms": ms, "copy_ms": copy_ms, "levels": levels}
    limit = 2 if session.on_opencl else 6
    findings.judge("Five colour filters over a copy", ms / copy_ms, "at most", limit)
    findings.judge("Six colour filters, levels from their 16 bits", levels, "at most", 1)
    heading = ["Kernlens", "Copy", "Copies"]
    print_table("Five colour filters, in ms", heading, [[ms, copy_ms, ms / copy_ms]])


def drafts_part(session: Session) -> None:
    """Each frame of the drag has to run the slow filter again."""
    options = ["--view", "1920x1080", "--runs", str(session.runs(cpu=7, gpu=7))]
    results = {name: bench(session, f"levels {name}", *options) for name in SLOW_FILTERS}
    times = {name: [each["drag_ms"], each["settle_ms"]] for name, each in results.items()}
    session.findings.times["drafts"] = times
    worst = max(times, key=times.__getitem__)
    rate = 1000 / times[worst][0]
    session.findings.judge("Levels above a slow filter, frames/s", rate, "at least", 20, worst)
    rows = ([f"`{name}`", *ms] for name, ms in times.items())
    print_table("Dragging Levels above a slow filter, in ms", ["Filter", "Drag", "Settle"], rows)


def linear_part(session: Session) -> None:
    widths = session.widths if len(session.widths) < len(SHOWN_WIDTHS) else SHOWN_WIDTHS
    runs = session.runs(cpu=15, gpu=101)
    columns = []
    for blur in BLURS:
        rounds = [
            {w: session.ours.run(f"{blur}:width={w},linear=true", runs) for w in widths}
            for _ in range(session.runs(cpu=3, gpu=3))
        ]
        times = {w: sorted(each[w] for each in rounds)[len(rounds) // 2] for w in widths}
        copies = {width: timing.copies for width, timing in times.items()}
        session.findings.times[f"{blur}, linear"] = {w: t._asdict() for w, t in times.items()}
        columns += [[timing.ms for timing in times.values()], list(copies.values())]
        if not session.on_opencl:
            work = f"`{blur}` in linear light over a copy"
            session.findings.judge_widths(work, copies, "at most", LINEAR_LIMITS[blur])
    heading = ["Width", *(title for blur in BLURS for title in (f"`{blur}`", "Copies"))]
    print_table("In linear light, in ms", heading, zip(widths, *columns, strict=True))
