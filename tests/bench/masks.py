"""The part that times steps under masks, and dragging and painting those."""

import math
from collections.abc import Callable
from statistics import median

from session import Session, print_table
from stacks import bench

SMALL = "rectangle:from=0.45x0.45,to=0.55x0.55"
OVAL = "ellipse:from=0.15x0.15,to=0.85x0.85,feather=5%"
# Each with the most copies that it may take on a processor.
STACKS: dict[str, tuple[str, float | None]] = {
    "Gaussian of width 25 under a mask of 1%": (f"gaussian-blur:width=25 --mask={SMALL}", 1.5),
    "Gaussian of width 100 under a mask of 1%": (f"gaussian-blur:width=100 --mask={SMALL}", 1.5),
    "Levels under a feathered ellipse": (f"levels --mask={OVAL}", 6),
    "Levels outside that ellipse": (f"levels --mask={OVAL},invert=true", None),
    "Levels under one that touches every side": ("levels --mask=ellipse:feather=5%", None),
    "Levels as soft light": ("levels --blend=soft-light", None),
    "Levels under a snapped ellipse": (f"levels --mask={OVAL},snap=2%", None),
    "Gaussian of width 60 outside the ellipse": (
        f"gaussian-blur:width=60 --mask={OVAL},invert=true",
        None,
    ),
    "The same, with `vary`": (f"gaussian-blur:width=60,vary=true --mask={OVAL},invert=true", None),
}
DRAGGED_STEPS = ("levels", "gaussian-blur:width=60", "lens-blur:radius=90")
STROKES, STROKE_POINTS = 10, 50


def ellipse(turn: int) -> str:
    left = 0.15 + turn / 500
    return f"ellipse:from={left:.4f}x0.15,to={left + 0.5:.4f}x0.85,feather=4%"


def gradient(turn: int) -> str:
    return f"gradient:from=0.5x0.2,to=0.5x{0.6 + turn / 500:.4f}"


def brush(turn: int) -> str:
    """Waves across the picture, of which the last grows by a point."""
    words = []
    for i in range(STROKES * STROKE_POINTS + 1 + turn):
        stroke, along = divmod(i, STROKE_POINTS)
        x, y = 0.2 + 0.6 * along / STROKE_POINTS, 0.2 + 0.06 * stroke + 0.02 * math.sin(i / 4)
        words += ["paint/0.06x0.5"] * (along == 0) + [f"{x:.5f}x{y:.5f}"]
    return "brush:strokes=" + "/".join(words)


MOVES = {"Dragging an ellipse": ellipse, "Dragging a gradient": gradient, "Painting": brush}


def time_moves(session: Session, step: str, move: Callable[[int], str]) -> list[float]:
    """The medians of the first frame and of the exact one, after as many moves to settle in."""
    count = session.runs(cpu=9, gpu=21)
    times = [session.ours.slide(f"{step} --mask={move(turn)}") for turn in range(2 * count)]
    return [median(column) for column in zip(*times[count:], strict=True)]


def masks_part(session: Session) -> None:
    findings, rows = session.findings, []
    for name, (stack, limit) in STACKS.items():
        runs = str(session.runs(cpu=15 if limit else 3, gpu=21))
        result = bench(session, stack, "--runs", runs)
        copies = result["resident_ms"] / result["copy_ms"]
        rows.append([name, result["resident_ms"], copies])
        if limit and not session.on_opencl:
            findings.judge(f"{name}, copies", copies, "at most", limit)
    print_table("Under masks", ["Step", "ms", "Copies"], rows)

    session.ours.open_preview(session.folder)
    moves = {
        name: [time_moves(session, step, move) for step in DRAGGED_STEPS]
        for name, move in MOVES.items()
    }
    findings.times["masks"] = {"stacks": rows, "moves": moves}
    for name, times in moves.items():
        (drag_ms, _), step = max(zip(times, DRAGGED_STEPS, strict=True))
        rate = 60 if session.on_opencl else 30
        findings.judge(f"{name}, frames/s", 1000 / drag_ms, "at least", rate, step)
    heading = ["Move", *(title for step in DRAGGED_STEPS for title in (f"`{step}`", "Exact"))]
    cells = ([name, *(ms for pair in times for ms in pair)] for name, times in moves.items())
    print_table("To the first 1080p frame and to the exact one, in ms", heading, cells)
