"""The filters that need a good algorithm, against their peers and their targets."""

import math
import subprocess
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
from filters import difference
from npp import Npp
from ours import Array, Format, program
from peers import Libvips, OpenCV, elapsed_ms, median_ms
from session import Session, print_table

CORNER = 160
LONG_SIDE = 2048
SIGMA = 15
PHOTOS = ("astronaut.png", "coffee.png", "hubble_deep_field.jpg")


def psnr(a: Array, b: Array) -> float:
    return float(10 * np.log10(255**2 / np.mean((a.astype(float) - b) ** 2)))


def sparse(session: Session, few: list[int], every: range) -> list[int]:
    return few[:2] if session.quick else list(every) if session.every_width else few


def race(session: Session, text: str, call: Callable[[], object] | None) -> list[float | None]:
    """Our time, the peer's, and our lead."""
    runs = session.runs(cpu=3, gpu=15)
    ours_ms = session.ours.run(text, runs).ms
    peer_ms = median_ms(call, runs) if call else None
    return [ours_ms, peer_ms, peer_ms and peer_ms / ours_ms]


def leads(rows: dict[int, list[float | None]]) -> dict[int, float]:
    return {radius: row[2] for radius, row in rows.items() if row[2]}


def peer_of(session: Session) -> Npp | OpenCV | None:
    peer = session.peer(Npp if session.on_opencl else OpenCV)
    return peer if isinstance(peer, Npp | OpenCV) else None


def median_part(session: Session) -> None:
    peer, findings = peer_of(session), session.findings
    rows: dict[int, list[float | None]] = {}
    for radius in sparse(session, [1, 2, 3, 4, 6, 10, 20], range(1, 21)):
        text = f"median:radius={radius}"
        rows[radius] = race(session, text, peer.median(radius) if peer else None)
        if peer:
            ours = session.ours.result()[radius:-radius, radius:-radius]
            theirs = peer.rows(radius, len(ours) + radius)[:, radius:-radius]
            findings.agree(f"median and {peer.name}, in levels", difference(ours, theirs), 0, text)
        rows[radius].append(session.ours.run(text, 1, Format.OPAQUE16).ms)
    findings.times["median"] = rows
    heading = ["Radius", "Kernlens", peer.name if peer else "Peer", "Lead", "In 16 bits"]
    print_table("`median`, in ms", heading, ([radius, *row] for radius, row in rows.items()))
    if session.on_opencl:
        findings.judge_widths("`median`, lead over NPP", leads(rows), "more than", 1)
        return
    small = {radius: lead for radius, lead in leads(rows).items() if radius < 3}
    large = {radius: lead for radius, lead in leads(rows).items() if radius >= 3}
    findings.judge_widths("`median` of radius 1 and 2, lead over OpenCV", small, "at least", 1)
    findings.judge_widths("`median` from radius 3, lead over OpenCV", large, "at least", 2)


def aperture(radius: int, shape: str) -> Array:
    y, x = abs(np.mgrid[-radius : radius + 1, -radius : radius + 1])
    hexagon = (y <= radius * math.sqrt(3) / 2) & (x + y / math.sqrt(3) <= radius)
    inside = hexagon if shape == "Hexagon" else x**2 + y**2 <= radius**2
    return np.array(inside / inside.sum())


def lens_part(session: Session) -> None:
    """OpenCV only convolves the stored values, so it is spared our powers and roots."""
    peer, findings = None if session.on_opencl else peer_of(session), session.findings
    for shape in ("Circle", "Hexagon"):
        rows: dict[int, list[float | None]] = {}
        for radius in sparse(session, [1, 24, 2, 4, 8, 60, 100], range(1, 101)):
            text, call = f"lens-blur:radius={radius},shape={shape}", None
            if isinstance(peer, OpenCV):
                convolve = partial(
                    peer.cv2.filter2D,
                    ddepth=-1,
                    kernel=aperture(radius, shape),
                    borderType=peer.cv2.BORDER_REPLICATE,
                )
                call = partial(convolve, peer.source, dst=peer.result)
            rows[radius] = race(session, text, call)
            if call:
                light = convolve(session.source[: CORNER + radius, : CORNER + radius] ** 4.0)
                levels = difference(
                    session.ours.result()[:CORNER, :CORNER], light[:CORNER, :CORNER] ** 0.25
                )
                findings.agree("lens-blur and filter2D of the light, in levels", levels, 1, text)
        findings.times[f"lens-blur {shape}"] = rows
        print_table(
            f"`lens-blur:shape={shape}`, in ms",
            ["Radius", "Kernlens", "filter2D", "Lead"],
            ([radius, *row] for radius, row in sorted(rows.items())),
        )
        work = f"`lens-blur:shape={shape}`"
        if session.on_opencl:
            findings.judge(f"{work}, ms", rows[24][0], "at most", 10)
        else:
            findings.judge_widths(f"{work}, lead over filter2D", leads(rows), "more than", 1)


def resize_row(session: Session) -> list[float | None]:
    height, width, _ = session.source.shape
    scale = min(LONG_SIDE / max(width, height), 1)
    theirs = np.zeros((int(height * scale + 0.5), int(width * scale + 0.5), 4), np.uint8)
    peer = None if session.on_opencl else session.peer(Libvips)
    text = f"resize:long-side={LONG_SIDE}"
    row = race(session, text, peer.resize(theirs) if isinstance(peer, Libvips) else None)
    if peer:
        ours = session.ours.smaller_result(theirs.shape[1], len(theirs))
        error = float(np.abs(ours.astype(int) - theirs).mean())
        session.findings.agree("resize and libvips, mean levels", error, 1)
    if session.on_opencl:
        copies = session.ours.run(text, session.runs(cpu=3, gpu=101)).copies
        session.findings.judge(f"`{text}` over a copy", copies, "at most", 3)
    else:
        session.findings.judge(f"`{text}`, lead over libvips", row[2], "at least", 1)
    return row


def others_part(session: Session) -> None:
    peer, findings, on_gpu = peer_of(session), session.findings, session.on_opencl
    colours = np.ascontiguousarray(session.source[..., :3])
    rows = {"bilateral": race(session, "bilateral", peer.bilateral(colours, 10) if peer else None)}
    lead = ("more than", 1) if on_gpu else ("at least", 2)
    findings.judge("`bilateral`, lead over the peer", rows["bilateral"][2], *lead)
    rows[f"resize:long-side={LONG_SIDE}"] = resize_row(session)
    for text in ("zoom-blur", "oil-paint"):
        rows[text] = race(session, text, None)
        findings.judge(f"`{text}`, ms", rows[text][0], "at most", 10 if on_gpu else 1000)

    angles = [0.4] if session.quick else [0, 0.1, 0.4, 0.78, 0.8, 1.2, 1.5708, 2.7]
    streaks = {
        text: session.ours.run(text, session.runs(cpu=3, gpu=15))
        for size, angle in product((2, 80, 500), angles)
        for text in [f"motion-blur:size={size},angle={angle}"]
    }
    costs = {text: timing.ms if on_gpu else timing.copies for text, timing in streaks.items()}
    worst = max(costs, key=costs.__getitem__)
    work, limit = ("`motion-blur`, ms", 2) if on_gpu else ("`motion-blur` over a copy", 20)
    findings.judge(work, costs[worst], "at most", limit, worst)
    rows["motion-blur"] = race(session, "motion-blur", None)
    rows[worst] = [streaks[worst].ms, None, None]
    findings.times["photography"] = rows
    heading = ["Filter", "Kernlens", "Peer", "Lead"]
    print_table("Other filters, in ms", heading, ([f"`{t}`", *row] for t, row in rows.items()))


def denoise_quality(session: Session, peer: OpenCV, name: str) -> list[float]:
    """In dB. OpenCV gets the best of many strengths for each photo, and we get our default."""
    cv2, folder = peer.cv2, session.folder
    clean = cv2.imread(str(session.data_file(f"photos/{name}")))
    noise = np.random.default_rng(1).normal(0, SIGMA, clean.shape)
    noisy = np.rint(clean + noise).clip(0, 255).astype(np.uint8)
    cv2.imwrite(str(folder / "noisy.png"), noisy)
    command = [program("kernlens-cli"), "apply", str(folder / "noisy.png"), "-f", "denoise"]
    subprocess.run([*command, "--overwrite", "-o", str(folder / "clean.png")], check=True)
    theirs = max(
        psnr(cv2.fastNlMeansDenoisingColored(noisy, None, light, colour), clean)
        for light, colour in product((3, 4, 5, 6, 7, 9), (4, 6, 8, 10, 15))
    )
    ours = psnr(cv2.imread(str(folder / "clean.png")), clean)
    return [psnr(noisy, clean), ours, theirs, ours - theirs]


def denoise_part(session: Session) -> None:
    peer, findings = None if session.on_opencl else peer_of(session), session.findings
    times = {"Kernlens": session.ours.run("denoise", session.runs(cpu=2, gpu=5)).ms}
    if isinstance(peer, OpenCV):
        colours = np.ascontiguousarray(session.source[..., :3])
        times["OpenCV"] = elapsed_ms(lambda: peer.cv2.fastNlMeansDenoisingColored(colours))
        lead = times["OpenCV"] / times["Kernlens"]
        findings.judge("`denoise`, lead over OpenCV", lead, "more than", 1)
    findings.times["denoise"] = times
    print_table("`denoise`", ["Filter", "ms"], times.items())
    if isinstance(peer, OpenCV) and session.data and not session.quick:
        rows = {name: denoise_quality(session, peer, name) for name in PHOTOS}
        worst = min(rows, key=lambda name: rows[name][-1])
        findings.judge("`denoise`, dB over OpenCV", rows[worst][-1], "at least", 2, worst)
        print_table(
            f"Photographs with noise of sigma {SIGMA}, in dB",
            ["Photo", "Noisy", "Kernlens", "OpenCV", "Gain"],
            ([name, *row] for name, row in rows.items()),
        )


PARTS: dict[str, Callable[[Session], None]] = {
    "median": median_part,
    "lens": lens_part,
    "others": others_part,
    "denoise": denoise_part,
}
