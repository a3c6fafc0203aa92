"""The parts of the benchmark that vary the picture: ten times the pixels, and a colour profile."""

import json
import struct
import subprocess
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
from ours import Array, program
from session import Session, print_table

STACKS = [
    "gaussian-blur:width=25",
    "box-blur:width=25",
    "gaussian-blur:width=1000,linear=true",
    "box-blur:width=1000,linear=true",
    "gaussian-blur:width=100 sharpen box-blur:width=100,linear=true grayscale",
]
# The red, green and blue of Display P3, as XYZ under D50.
P3_PRIMARIES = (0.5151, 0.2412, -0.0011), (0.2920, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841)


class Usage(NamedTuple):
    ms: float
    megabytes: float


def write_bmp(path: Path, tile: Array, width: int, height: int, profile: bytes = b"") -> None:
    """Repeats a tile, a row at a time. The format costs little, so the filters' share is large."""
    stride = (width * 3 + 3) // 4 * 4
    header = struct.pack(
        "<IiiHH40x4s48x", 124, width, height, 1, 24, b"DEBM" if profile else b"BGRs"
    )
    header += struct.pack("<III4x", 4, 124 + stride * height if profile else 0, len(profile))
    start = 14 + len(header)
    with path.open("wb") as file:
        file.write(struct.pack("<2sI4xI", b"BM", start + stride * height + len(profile), start))
        file.write(header)
        for y in range(height):
            row = np.resize(tile[y % len(tile), :, :3], (width, 3))
            file.write(row.tobytes().ljust(stride, b"\0"))
        file.write(profile)


def measure(source: Path, stack: str, suffix: str = ".jpg", cli: str = "kernlens-cli") -> Usage:
    """The peak is read while the child lives, since rusage would count this process's too."""
    filters = [word for text in stack.split() for word in ("-f", text)]
    output = source.with_name(f"out{suffix}")
    command = [program(cli), "apply", source, "-o", output, "--backend", "cpu", *filters]
    command += ["--overwrite"]
    start, kilobytes = time.monotonic(), 0
    with subprocess.Popen([str(word) for word in command]) as child:
        while child.poll() is None:
            for line in Path(f"/proc/{child.pid}/status").read_text().splitlines():
                if line.startswith("VmHWM:"):
                    kilobytes = int(line.split()[1])
            time.sleep(0.002)
    if child.returncode:
        raise RuntimeError(f"{stack} failed on {source.name}")
    return Usage((time.monotonic() - start) * 1000, kilobytes * 1024 / 1e6)


def size_part(session: Session) -> None:
    """The whole process, from BMP to JPEG, at the benchmark's size and at ten times its pixels."""
    height, width = session.source.shape[:2]
    sizes = {"small": (width, height), "large": (round(width * 10**0.5), round(height * 10**0.5))}
    paths = {name: session.folder / f"{name}.bmp" for name in sizes}
    for name, path in paths.items():
        write_bmp(path, session.source, *sizes[name])
    limits = {name: 2.5 * 4 * w * h / 1e6 + 200 for name, (w, h) in sizes.items()}
    rows: list[list[object]] = []
    for stack in STACKS:
        runs = range(session.runs(cpu=3, gpu=3))
        rounds = [{name: measure(path, stack) for name, path in paths.items()} for _ in runs]
        ms = {name: median(each[name].ms for each in rounds) for name in sizes}
        peak = {name: max(each[name].megabytes for each in rounds) for name in sizes}
        growth = ms["large"] / ms["small"]
        share = max(peak[name] / limits[name] for name in sizes)
        session.findings.times[f"size, {stack}"] = {"ms": ms, "megabytes": peak}
        session.findings.judge(f"`{stack}`, time for 10 × the pixels", growth, "at most", 12)
        session.findings.judge(f"`{stack}`, peak over 2.5 images + 200 MB", share, "at most", 1)
        rows.append([f"`{stack}`", *ms.values(), *peak.values()])
    for path in paths.values():
        path.unlink()
    names = [f"{w * h / 1e6:.3g} MP" for w, h in sizes.values()]
    heading = ["Filters", *(f"{name}, {unit}" for unit in ("ms", "MB") for name in names)]
    print_table("`apply --backend cpu`, time and peak memory", heading, rows)


def display_p3() -> bytes:
    """The least that an ICC profile needs: three primaries and their curves."""

    def fixed(*values: float) -> bytes:
        return b"".join(struct.pack(">i", round(value * 65536)) for value in values)

    curve = b"para\0\0\0\0\0\3\0\0" + fixed(2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)
    tags: dict[str, bytes] = {}
    for letter, primary in zip("rgb", P3_PRIMARIES, strict=True):
        tags |= {f"{letter}XYZ": b"XYZ \0\0\0\0" + fixed(*primary), f"{letter}TRC": curve}
    table, end = struct.pack(">I", len(tags)), 132 + 12 * len(tags)
    for name, contents in tags.items():
        table += struct.pack(">4sII", name.encode(), end, len(contents))
        end += len(contents)
    header = struct.pack(">I4xI12s12x4s28x", end, 0x04000000, b"mntrRGB XYZ ", b"acsp")
    return (header + fixed(0.9642, 1, 0.8249)).ljust(128, b"\0") + table + b"".join(tags.values())


def profile_part(session: Session) -> None:
    """A drag of the blur's slider in a 1080p view, on the same pixels as sRGB and as Display P3."""
    height, width = session.source.shape[:2]
    paths = {"sRGB": session.folder / "srgb.bmp", "Display P3": session.folder / "p3.bmp"}
    write_bmp(paths["sRGB"], session.source, width, height)
    write_bmp(paths["Display P3"], session.source, width, height, display_p3())
    options = ["-f", "gaussian-blur:width=25", "--view", "1920x1080", "--json", "--runs", "15"]
    options += ["--backend", session.findings.backend]

    def drag(path: Path) -> dict[str, float]:
        report = subprocess.check_output([program("kernlens-cli"), "bench", str(path), *options])
        result: dict[str, float] = json.loads(report)["results"][0]
        return result

    runs = range(session.runs(cpu=3, gpu=3))
    rounds = [{name: drag(path) for name, path in paths.items()} for _ in runs]
    times = {
        name: [median(each[name][key] for each in rounds) for key in ("drag_ms", "settle_ms")]
        for name in paths
    }
    session.findings.times["profile"] = times
    rows = ([name, *ms] for name, ms in times.items())
    print_table("Dragging with a profile, in ms", ["Picture", "Drag", "Settle"], rows)
