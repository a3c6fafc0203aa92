"""The parts of the benchmark that filter an image which is already in the device's memory."""

import math
from collections.abc import Sequence
from itertools import product
from statistics import median

import numpy as np
from npp import Npp
from ours import Array, Format, Timing
from peers import (
    BLURS,
    BOX,
    FellBack,
    Libvips,
    OpenCV,
    OpenCVOpenCL,
    Peer,
    gaussian_weights,
    median_ms,
)
from session import Session, print_table

SHOWN_WIDTHS = (2, 3, 5, 7, 10, 15, 25, 50, 100)
# Outputs are compared whole at these widths, and elsewhere at the top, middle and bottom.
WHOLE_WIDTHS = (2, 25, 100)
BAND_ROWS = 32
# Every width is timed in each round, and the median round counts.
ROUNDS = 3
# A peer that takes longer is timed in the first round only: noise is lost in so long a time.
STEADY_MS = 300


def difference(a: Array, b: Array) -> float:
    return float((np.maximum(a, b) - np.minimum(a, b)).max())


def compare(session: Session, peer: Peer, blur: str, width: int, result: Array) -> None:
    height = len(result)
    rows = height if width in WHOLE_WIDTHS else min(BAND_ROWS, height)
    levels = max(
        difference(result[top : top + rows], peer.rows(top, top + rows))
        for top in {0, (height - rows) // 2, height - rows}
    )
    outputs = f"{blur} and {peer.name}, in levels"
    session.findings.agree(outputs, levels, peer.tolerance[blur], f"at width {width}")


def sweep(
    session: Session, blur: str, peers: list[Peer]
) -> tuple[dict[int, Timing], dict[str, dict[int, float]]]:
    """At each width we and the peers take turns, so that a drift in speed meets all alike."""
    runs = session.runs(cpu=3, gpu=21)
    ours: dict[int, list[Timing]] = {width: [] for width in session.widths}
    theirs: dict[str, dict[int, list[float]]] = {peer.name: {} for peer in peers}
    for turn, width in product(range(1 if session.quick else ROUNDS), session.widths):
        ours[width].append(session.ours.run(f"{blur}:width={width}", runs))
        present = [p for p in peers if session.every_width or width in p.widths[blur]]
        result = session.ours.result() if present and turn == 0 else session.source
        for peer in present:
            times = theirs[peer.name]
            if turn > 0 and times.get(width, [math.inf])[0] > STEADY_MS:
                continue
            try:
                elapsed_ms = median_ms(peer.prepare(blur, width), runs)
                times.setdefault(width, []).append(elapsed_ms)
                if turn == 0:
                    compare(session, peer, blur, width, result)
            except FellBack:
                session.findings.missing[f"{peer.name}, {blur}:width={width}"] = "it used the CPU"
    return (
        {width: Timing(*map(median, zip(*rounds, strict=True))) for width, rounds in ours.items()},
        {name: {w: median(t) for w, t in times.items()} for name, times in theirs.items()},
    )


def best_peer_ms(theirs: dict[str, dict[int, float]], width: int) -> float:
    """A peer that was not timed at this width gets its time at the next narrower one."""
    return min(
        times[max(timed for timed in times if timed <= width)]
        for times in theirs.values()
        if min(times, default=width + 1) <= width
    )


def blur_part(session: Session, blur: str) -> None:
    kinds: list[type[Peer]] = [Npp, OpenCVOpenCL] if session.on_opencl else [OpenCV, Libvips]
    wanted = [session.peer(kind) for kind in kinds if blur in kind.widths]
    ours, theirs = sweep(session, blur, [peer for peer in wanted if peer])
    leads = {
        width: best_peer_ms(theirs, width) / timing.ms
        for width, timing in ours.items()
        if any(session.widths[0] in times for times in theirs.values())
    }
    findings = session.findings
    findings.times[blur] = {
        "Kernlens": {width: timing.ms for width, timing in ours.items()},
        **theirs,
        "Copy": {width: timing.copy_ms for width, timing in ours.items()},
    }
    print_table(
        f"`{blur}`, in ms",
        ["Width", *findings.times[blur], "Copies", "Lead over the best peer"],
        (
            [w, *(t.get(w) for t in findings.times[blur].values()), ours[w].copies, leads.get(w)]
            for w in SHOWN_WIDTHS
            if w in ours
        ),
    )
    for name, times in theirs.items():
        if len(times) < len(ours):
            print(
                f"- {name} was timed at widths {', '.join(map(str, times)) or 'none'}. In between, "
                "it counts as no slower than at the one before."
            )

    cpu_box = blur == BOX and not session.on_opencl
    copies = {width: timing.copies for width, timing in ours.items()}
    findings.judge_widths(f"`{blur}` over a copy", copies, "at most", 2 if cpu_box else 5)
    # A lead over some of the peers is not yet one over the best.
    known = leads if all(wanted) else {}
    lead = ("more than", 1) if session.on_opencl else ("at least", 2 if cpu_box else 1.3)
    findings.judge_widths(f"`{blur}`, lead over the best peer", known, *lead)
    if not cpu_box:
        findings.judge(f"`{blur}`, lead at width 100", known.get(100), "at least", 15)


def simple_part(session: Session) -> None:
    """The filters that should cost little more than a copy, and some that have no target."""
    source = session.source
    gray = np.rint(source[:, :, :3] @ np.array([0.2126, 0.7152, 0.0722], np.float32))
    checked: dict[str, tuple[Array, int, float]] = {
        "grayscale": (np.dstack([gray.astype(np.uint8)] * 3 + [source[:, :, 3]]), 1, 1.3),
        "flip": (source[:, ::-1], 0, 1.3),
        "flip:axis=vertical": (source[::-1], 0, 1.3),
        "rotate": (np.rot90(source, -1), 0, 1.6 if session.on_opencl else 2.5),
    }
    times: dict[str, Timing] = {}
    for text in [*checked, "sharpen", "resize", *(f"{blur}:width=1000" for blur in BLURS)]:
        times[text] = session.ours.run(text, session.runs(cpu=15, gpu=201))
        if text in checked:
            expected, tolerance, limit = checked[text]
            result = session.ours.result(turned=text == "rotate")
            levels = difference(result, np.ascontiguousarray(expected))
            session.findings.agree(f"{text} and NumPy, in levels", levels, tolerance)
            session.findings.judge(f"`{text}` over a copy", times[text].copies, "at most", limit)
    session.findings.times["simple"] = {text: timing._asdict() for text, timing in times.items()}
    print_table(
        "Other filters, in ms",
        ["Filter", "Kernlens", "Copy", "Copies"],
        ([f"`{text}`", *timing, timing.copies] for text, timing in times.items()),
    )


FORMATS = {Format.ALPHA8: "with alpha", Format.OPAQUE16: "in 16 bits", Format.ALPHA16: "with both"}
CORNER = 48


def premultiplied(pixels: Array) -> Array:
    """In 8-bit levels."""
    values: Array = pixels / np.iinfo(pixels.dtype).max
    values[:, :, :3] *= values[:, :, 3:]
    return values * 255


def blurred_corner(values: Array, blur: str, width: int) -> Array:
    taps = 2 * width + 1
    weights = np.full(taps, 1 / taps) if blur == BOX else gaussian_weights(width)
    values = np.pad(values, ((width, width), (width, width), (0, 0)), "edge")
    for axis in (0, 1):
        values = np.lib.stride_tricks.sliding_window_view(values, taps, axis) @ weights
    return values[:CORNER, :CORNER]


def formats_part(session: Session) -> None:
    """No peer weighs colour by alpha as it blurs, so NumPy checks a corner of these."""
    ours, runs = session.ours, session.runs(cpu=3, gpu=15)
    widths: Sequence[int] = session.widths
    if not (ours.is_gpu or session.every_width or session.quick):
        widths = [*range(2, 11), 15, 25, 50, 100]
    reach = CORNER + max(widths)
    corners = {each: premultiplied(ours.source(each)[:reach, :reach]) for each in FORMATS}
    for blur in BLURS:
        times: dict[str, dict[int, float]] = {name: {} for name in ["opaque", *FORMATS.values()]}
        for width in widths:
            text = f"{blur}:width={width}"
            times["opaque"][width] = ours.run(text, runs).ms
            for each, name in FORMATS.items():
                times[name][width] = ours.run(text, runs, each).ms
                if width in WHOLE_WIDTHS:
                    result = premultiplied(ours.result(each)[:CORNER, :CORNER])
                    levels = difference(result, blurred_corner(corners[each], blur, width))
                    outputs = f"{blur} in other formats and NumPy, in levels"
                    session.findings.agree(outputs, levels, 2, f"{name} at width {width}")
        session.findings.times[f"{blur} formats"] = times
        print_table(
            f"`{blur}` in other formats, in ms",
            ["Width", *(name.capitalize() for name in times)],
            ([w, *(t[w] for t in times.values())] for w in SHOWN_WIDTHS if w in widths),
        )
        for name in FORMATS[Format.ALPHA8], FORMATS[Format.OPAQUE16]:
            ratios = {width: times[name][width] / times["opaque"][width] for width in widths}
            session.findings.judge_widths(f"`{blur}` {name} over opaque", ratios, "at most", 3)


def slider_part(session: Session) -> None:
    """Drags the slider from end to end several times, and waits for each frame."""
    session.ours.open_preview(session.folder)
    times: dict[str, dict[int, float]] = {}
    for blur in BLURS:
        for width in (1, 50, 3, 99):
            session.ours.slide(f"{blur}:width={width}")
        drags = [
            {width: session.ours.slide(f"{blur}:width={width}") for width in session.widths}
            for _ in range(session.runs(cpu=3, gpu=7))
        ]
        for index, frame in enumerate(["first", "exact"]):
            times[f"`{blur}`, {frame}"] = {
                width: median(drag[width][index] for drag in drags) for width in session.widths
            }
        work, limit = f"`{blur}`, slider to the exact frame, ms", 2 if session.on_opencl else 80
        session.findings.judge_widths(work, times[f"`{blur}`, exact"], "at most", limit)
    session.findings.times["slider"] = times
    print_table(
        "From a slider's move to the first 1080p frame and to the exact one, in ms",
        ["Width", *times],
        ([w, *(t[w] for t in times.values())] for w in SHOWN_WIDTHS if w in session.widths),
    )
