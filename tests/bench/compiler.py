"""The parts that time the MFG compiler, on users' files with no hints: those in programs/."""

import json
import re
import subprocess
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
from filters import SHOWN_WIDTHS, difference
from halide_peer import SCHEDULES, Halide
from ours import Array, Timing, program
from peers import gaussian_weights, median_ms
from session import Session, print_table

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE / "programs"
BLUR = "two-pass-blur"

# The most copies that each may take, on a processor and on a GPU.
WINDOW_LIMITS = {BLUR: (5, 8), "square-mean": (6, 10), "square-max": (8, 10)}
RADII = (2, 5, 10, 20, 40)
# After a run this slow, a sweep keeps to the widths that are shown; and after this, it ends.
SPARSE_MS, HOPELESS_MS = 150, 2000
# How many of a sweep's slowest widths may be timed again, in case they only met with noise.
RETRIES = 10
CORNER = 48

HALIDE_CAPTION = (
    "- Halide runs the same loops in the same types, scheduled by hand. Its input and output are "
    "planar, and it is compiled for each width, both of which favour it."
)


def step(name: str, **values: int) -> str:
    settings = ",".join(f"{key}={value}" for key, value in values.items())
    return f"{PROGRAMS / name}.mfg:{settings}".removesuffix(":")


def slide_window(values: Array, width: int, fold: Callable[[Array], Array]) -> Array:
    """Folds a window along the rows and then down the columns, with the edges repeated."""
    values = np.pad(values, ((width, width), (width, width), (0, 0)), "edge")
    for axis in (1, 0):
        values = fold(np.lib.stride_tricks.sliding_window_view(values, 2 * width + 1, axis))
    return values


def expected_pixels(name: str, source: Array, width: int) -> Array:
    """What a program should give, worked out by NumPy."""
    count = 2 * width + 1
    if name == BLUR:
        return slide_window(source, width, lambda taps: taps.sum(-1) // count)
    if name == "square-mean":
        return slide_window(source, width, lambda taps: taps.sum(-1)) // count**2
    if name == "square-max":
        return slide_window(source, width, lambda taps: taps.max(-1))
    if name == "gaussian":
        return np.floor(slide_window(source, width, lambda t: t @ gaussian_weights(width)) + 0.5)
    if name == "median":
        return np.array(np.median(slide_window(source, width, lambda taps: taps), (3, 4)))
    mean = partial(slide_window, width=width, fold=lambda taps: taps.mean(-1))
    colour = source / 255
    variance = mean(colour**2) - mean(colour) ** 2
    slope = variance / (variance + 0.1**2)
    return np.array(np.floor((mean(slope) * colour + mean(mean(colour) * (1 - slope))) * 255))


def check_corners(session: Session, name: str, width: int) -> None:
    """Compares the first and the last corner of the last result with NumPy's."""
    result, reach = session.ours.result(), CORNER + (2 * width if name == "guided" else width)
    for way in (1, -1):
        expected = expected_pixels(name, session.source[::way, ::way][:reach, :reach], width)
        levels = difference(result[::way, ::way][:CORNER, :CORNER], expected[:CORNER, :CORNER])
        tolerance = 1 if name in ("gaussian", "guided") else 0
        session.findings.agree(f"{name}.mfg and NumPy, in levels", levels, tolerance, f"at {width}")


def start_halide(session: Session) -> Halide | None:
    threads = re.search(r"(\d+) thread", session.ours.device)
    if session.on_opencl or not threads:
        return None
    try:
        halide = Halide(session.source, int(threads[1]))
    except (ImportError, OSError) as error:
        session.findings.missing[Halide.name] = str(error)
        return None
    session.findings.versions[Halide.name] = halide.version
    return halide


def race_halide(session: Session, halide: Halide, name: str, width: int) -> float:
    """Halide's milliseconds. Our last result must be of the same work."""
    call = halide.prepare(name, width, SCHEDULES[name][width])
    elapsed_ms = median_ms(call, session.runs(cpu=5, gpu=5))
    levels = difference(session.ours.result(), halide.result())
    outputs, tolerance = f"{name}.mfg and Halide, in levels", 1 if name == "gaussian" else 0
    session.findings.agree(outputs, levels, tolerance, f"at width {width}")
    return elapsed_ms


def race_by_hand(session: Session, width: int) -> float:
    """Likewise, for the Gaussian's kernels."""
    ours = session.ours.result().copy()
    elapsed_ms = session.ours.run_by_hand(HERE / "gaussian.cl", width, session.runs(cpu=3, gpu=21))
    levels = difference(ours, session.ours.result())
    session.findings.agree("gaussian.mfg and by hand, in levels", levels, 1, f"at width {width}")
    return elapsed_ms


def report_widths(
    session: Session, name: str, ours: dict[int, Timing], peer: str, theirs: dict[int, float]
) -> None:
    """Prints the usual widths and the worst."""
    worst = max(ours, key=lambda width: ours[width].copies)
    shown = [w for w in ours if w in (*SHOWN_WIDTHS, worst) or len(ours) <= len(SHOWN_WIDTHS)]
    heading = ["Width", "Kernlens", "Copy", "Copies"]
    rows: dict[int, list[object]] = {w: [w, *ours[w], ours[w].copies] for w in shown}
    if theirs:
        heading += [peer, "Our lead"]
        for w, row in rows.items():
            row += [theirs[w], theirs[w] / ours[w].ms] if w in theirs else [None, None]
    print_table(f"`{name}.mfg`, in ms", heading, rows.values())
    if theirs and peer == Halide.name:
        print(HALIDE_CAPTION)
    session.findings.times[f"{name}.mfg"] = {
        "Kernlens": {width: timing.ms for width, timing in ours.items()},
        "Copy": {width: timing.copy_ms for width, timing in ours.items()},
        **({peer: theirs} if theirs else {}),
    }


def gives_up(session: Session, name: str, width: int, elapsed_ms: float) -> bool:
    if elapsed_ms <= HOPELESS_MS or session.every_width or session.chosen_widths:
        return False
    session.findings.missing[f"{name} beyond width {width}"] = "it is too slow to wait for"
    return True


def sweep(
    session: Session, name: str, halide: Halide | None
) -> tuple[dict[int, Timing], dict[int, float]]:
    """On a processor, the widths that are not shown get one run, unless they prove the slowest."""
    ours: dict[int, Timing] = {}
    theirs: dict[int, float] = {}
    hasty: set[int] = set()
    runs, shown_ms = session.runs(cpu=5, gpu=21), 0.0
    for width in session.widths:
        if width in SHOWN_WIDTHS or session.chosen_widths:
            ours[width] = session.ours.run(step(name, W=width), 1 if shown_ms > SPARSE_MS else runs)
            shown_ms = ours[width].ms
            check_corners(session, name, width)
            if halide and width in SCHEDULES[name]:
                theirs[width] = race_halide(session, halide, name, width)
            if gives_up(session, name, width, shown_ms):
                break
        elif shown_ms <= SPARSE_MS or session.every_width:
            ours[width] = session.ours.run(step(name, W=width), session.runs(cpu=1, gpu=21))
            hasty.add(width)
    for _ in range(RETRIES):
        worst = max(ours, key=lambda width: ours[width].copies)
        if worst in hasty:
            hasty.remove(worst)
            ours[worst] = session.ours.run(step(name, W=worst), runs)
    return ours, theirs


def windows_part(session: Session) -> None:
    halide = start_halide(session)
    for name, limits in WINDOW_LIMITS.items():
        ours, theirs = sweep(session, name, halide)
        report_widths(session, name, ours, Halide.name, theirs)
        copies = {width: timing.copies for width, timing in ours.items()}
        limit = limits[session.on_opencl]
        session.findings.judge_widths(f"`{name}.mfg` over a copy", copies, "at most", limit)
        if name == BLUR and not session.on_opencl:
            lead = theirs[100] / ours[100].ms if 100 in theirs else None
            session.findings.judge(f"`{name}.mfg`, lead over Halide at 100", lead, "at least", 10)


def gaussian_part(session: Session) -> None:
    name, halide = "gaussian", start_halide(session)
    peer, limit = ("By hand", 1.1) if session.on_opencl else (Halide.name, 1.25)
    ours: dict[int, Timing] = {}
    theirs: dict[int, float] = {}
    for width in SCHEDULES[name]:
        own, other = [], []
        # In turns, since a shared processor's speed changes from one second to the next.
        for _ in range(session.runs(cpu=5, gpu=1)):
            own.append(session.ours.run(step(name, W=width), session.runs(cpu=5, gpu=21)))
            check_corners(session, name, width)
            if session.on_opencl:
                other.append(race_by_hand(session, width))
            elif halide:
                other.append(race_halide(session, halide, name, width))
        ours[width] = sorted(own, key=lambda timing: timing.ms)[len(own) // 2]
        if other:
            theirs[width] = median(other)
    report_widths(session, name, ours, peer, theirs)
    ratios = {width: ours[width].ms / theirs[width] for width in theirs}
    session.findings.judge_widths(f"`{name}.mfg` over “{peer}”", ratios, "at most", limit)


def guided_part(session: Session) -> None:
    name = "guided"
    ours: dict[int, Timing] = {}
    for radius in sorted({min(width, RADII[-1]) for width in session.chosen_widths}) or RADII:
        ours[radius] = session.ours.run(step(name, radius=radius), session.runs(cpu=3, gpu=21))
        check_corners(session, name, radius)
        if gives_up(session, name, radius, ours[radius].ms):
            break
    report_widths(session, name, ours, "", {})
    if not session.on_opencl:
        copies = {radius: timing.copies for radius, timing in ours.items()}
        session.findings.judge_widths(f"`{name}.mfg` over a copy", copies, "at most", 60)


def small_part(session: Session) -> None:
    """The median, and a user's copy of a bundled filter."""
    ours, findings, runs = session.ours, session.findings, session.runs(cpu=9, gpu=51)
    text = (HERE.parents[1] / "data/filters/vignette.mfg").read_text()
    copy = session.folder / "my-vignette.mfg"
    copy.write_text(re.sub(r"(?m)^# kernlens:.*\n", "", text))

    middle = ours.run(step("median"), runs)
    check_corners(session, "median", 1)
    bundled = ours.run("vignette", runs)
    expected = ours.result().copy()
    copied = ours.run(str(copy), runs)
    findings.agree("vignette and its copy, in levels", difference(ours.result(), expected), 1)

    times = {"`median.mfg`": middle, "The bundled `vignette`": bundled, "A copy of it": copied}
    findings.times["small programs"] = {name: timing._asdict() for name, timing in times.items()}
    print_table(
        "Small programs, in ms",
        ["Program", "Kernlens", "Copy", "Copies"],
        ([name, *timing, timing.copies] for name, timing in times.items()),
    )
    if not session.on_opencl:
        findings.judge("`median.mfg` over a copy", middle.copies, "at most", 8)
        findings.judge("A copy of `vignette.mfg` over a copy", copied.copies, "at most", 3)
        # As fast, but for the noise between two timings.
        findings.judge("The same over the bundled one", copied.ms / bundled.ms, "at most", 1.05)


def baseline_ms(session: Session, baseline: Path, text: str) -> float:
    size = "{1}x{0}".format(*session.source.shape)
    command = [str(baseline.absolute()), "bench", "--json", "--size", size, "--filter", text]
    command += ["--backend", session.findings.backend, "--runs", str(session.runs(cpu=1, gpu=21))]
    return float(json.loads(subprocess.check_output(command))["results"][0]["resident_ms"])


def effects_part(session: Session) -> None:
    """Filters like those that people publish, at their defaults."""
    rows: dict[str, list[float]] = {}
    for path in sorted(PROGRAMS.glob("effects/*.mfg")):
        timing = session.ours.run(str(path), session.runs(cpu=3, gpu=21))
        rows[f"`{path.name}`"] = row = [timing.ms, timing.copies]
        if session.baseline:
            before_ms = baseline_ms(session, session.baseline, str(path))
            row += [before_ms, before_ms / timing.ms]
    means = [geometric_mean(column) for column in zip(*rows.values(), strict=True)]
    rows["Geometric mean"] = means
    columns = ["Kernlens", "Copies", "Baseline", "Our lead"][: len(means)]
    session.findings.times["effects"] = {
        name: dict(zip(columns, row, strict=True)) for name, row in rows.items()
    }
    print_table("Effects, in ms", ["Program", *columns], ([n, *row] for n, row in rows.items()))
    lead, limit = means[-1] if session.baseline else None, 1 if session.on_opencl else 5
    session.findings.judge("Effects, mean lead over the baseline", lead, "at least", limit)


def drag(session: Session, widths: Sequence[int]) -> dict[int, tuple[float, float]]:
    """The slider must not be at the first of the widths already."""
    times = {}
    for width in widths:
        times[width] = session.ours.slide(step(BLUR, W=width))
        if width == widths[-1] or gives_up(session, f"{BLUR}'s slider", width, times[width][1]):
            break
    return times


def slider_part(session: Session) -> None:
    widths = session.widths if session.chosen_widths or session.quick else SHOWN_WIDTHS
    aside = [width for width in (3, 4, 6, 8, 9) if width not in (widths[0], widths[-1])][:2]
    session.ours.open_preview(session.folder)
    for _ in range(2):
        drag(session, aside[:1])
        drag(session, aside[1:])
        time.sleep(0.5)  # for the helper to finish compiling
    drags = []
    for _ in range(session.runs(cpu=5, gpu=9)):
        drags.append(drag(session, widths))
        if len(drags[-1]) < len(widths):
            break
        drag(session, aside[:1])
    first, exact = (
        {width: median(each[width][frame] for each in drags) for width in drags[-1]}
        for frame in (0, 1)
    )
    session.findings.times[f"{BLUR}.mfg slider"] = {"first": first, "exact": exact}
    print_table(
        f"From a move of `{BLUR}.mfg`'s slider to a 1080p frame, in ms",
        ["Width", "First frame", "Exact frame"],
        ([width, first[width], exact[width]] for width in first),
    )
    judge, work = session.findings.judge_widths, f"`{BLUR}.mfg`, slider to the"
    if not session.on_opencl:
        judge(f"{work} first frame, ms", first, "at most", 16)
    judge(f"{work} exact frame, ms", exact, "at most", 3 if session.on_opencl else 100)


def keystrokes(session: Session, width: int, height: int) -> tuple[float, float | None]:
    """The median milliseconds to the first frame, and to a native one if that always came."""
    count = 1 + session.runs(cpu=3, gpu=5)
    arguments = [session.findings.backend, width, height, PROGRAMS / "film-look.mfg", count]
    output = subprocess.check_output([program("bench-mfg"), *map(str, arguments)], text=True)
    first, native = zip(
        *(map(float, line.split()) for line in output.splitlines()[1:]), strict=True
    )
    return median(first), median(native) if min(native) >= 0 else None


def keystroke_part(session: Session) -> None:
    """A tiny picture's frames take no time, so they tell when the native code is ready."""
    height, width, _ = session.source.shape
    whole, tiny = keystrokes(session, width, height), keystrokes(session, 64, 64)
    times = {"The picture, in a 1080p view": whole, "64 × 64 pixels": tiny}
    session.findings.times["keystroke"] = times
    print_table(
        "From a keystroke in the 100 lines of `film-look.mfg`, in ms",
        ["Showing", "First frame", "First native frame"],
        ([name, *row] for name, row in times.items()),
    )
    if not session.on_opencl:
        session.findings.judge("A keystroke to native code, ms", tiny[1], "at most", 300)
        session.findings.judge("A keystroke to a native 1080p frame, ms", whole[1], "at most", 300)


PARTS: dict[str, Callable[[Session], None]] = {
    "mfg-windows": windows_part,
    "mfg-gaussian": gaussian_part,
    "mfg-guided": guided_part,
    "mfg-small": small_part,
    "mfg-effects": effects_part,
    "mfg-slider": slider_part,
    "mfg-keystroke": keystroke_part,
}
