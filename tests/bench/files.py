"""The parts of the benchmark that go from file to file, with a fresh process each time."""

import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median

from filters import difference
from ours import Array, program
from peers import Libvips, elapsed_ms
from session import Session, print_table

PHOTO = "photos/sunset-pier.jpg"
WIDTH = 25
QUALITY = 90
# In levels. libvips's weights are coarse, and JPEG's rounding makes small differences larger.
TOLERANCE = {"png": 6, "jpg": 12}

# At this quality we halve the colour's resolution, and libvips would not unless told to.
VIPS_PROGRAM = f"""
import sys, pyvips
source, target = sys.argv[1:]
image = pyvips.Image.new_from_file(source, access="sequential")
options = dict(Q={QUALITY}, subsample_mode="on") if target.endswith(".jpg") else {{}}
image.gaussblur({WIDTH} / 3, min_ampl={Libvips.LEAST_WEIGHT}).write_to_file(target, **options)
"""

Command = Sequence[str | Path]


def apply_command(inputs: Sequence[Path], output: Path, backend: str) -> Command:
    options = ["-f", f"gaussian-blur:width={WIDTH}", "--backend", backend, "--overwrite"]
    quality = ["--quality", str(QUALITY)] if output.suffix == ".jpg" else []
    return [program("kernlens-cli"), "apply", *inputs, "-o", output, *options, *quality]


def race(commands: dict[str, Command], runs: int) -> dict[str, float]:
    """The median milliseconds of each command, as they take turns."""
    rounds = [
        {
            name: elapsed_ms(partial(subprocess.run, command, check=True))
            for name, command in commands.items()
        }
        for _ in range(runs)
    ]
    return {name: median(times[name] for times in rounds) for name in commands}


def libvips_part(session: Session) -> None:
    """Python starts slowly, so each side is excused the time that it takes for a tiny picture."""
    findings, folder, photo = session.findings, session.folder, session.data_file(PHOTO)
    if not session.peer(Libvips):
        findings.judge("File to file, lead over libvips", None, "more than", 1)
        return
    import pyvips

    def read(path: Path) -> Array:
        pixels: Array = pyvips.Image.new_from_file(str(path)).numpy()
        return pixels

    tiny = folder / "tiny.jpg"
    pyvips.Image.black(8, 8, bands=3).write_to_file(str(tiny))
    rows: list[list[object]] = []
    for kind in "jpg", "png":
        outputs = {name: folder / f"{name}.{kind}" for name in ("Kernlens", "libvips")}
        commands: dict[str, Command] = {}
        for step, source in ("start", tiny), ("whole", photo):
            commands[f"Kernlens {step}"] = apply_command([source], outputs["Kernlens"], "cpu")
            vips: Command = [sys.executable, "-c", VIPS_PROGRAM, source, outputs["libvips"]]
            commands[f"libvips {step}"] = vips
        times = race(commands, session.runs(cpu=5, gpu=5))
        net = {name: times[f"{name} whole"] - times[f"{name} start"] for name in outputs}
        sizes = {name: path.stat().st_size / 1e6 for name, path in outputs.items()}
        findings.times[f"file to {kind}"] = {"ms": times, "megabytes": sizes}
        rows += [
            [f"{name} to .{kind}", times[f"{name} whole"], net[name], sizes[name]]
            for name in outputs
        ]
        lead = net["libvips"] / net["Kernlens"]
        findings.judge(f"File to .{kind}, lead over libvips", lead, "more than", 1)
        if kind == "png":
            ratio = sizes["Kernlens"] / sizes["libvips"]
            findings.judge("Size of the PNG over libvips's", ratio, "at most", 1.15)
        levels = difference(*map(read, outputs.values()))
        findings.agree(f"Our .{kind} and that of libvips, in levels", levels, TOLERANCE[kind])
    print_table(
        f"{photo.name} through `gaussian-blur:width={WIDTH}`, in ms",
        ["Program", "Whole process", "Less its start-up", "MB"],
        rows,
    )


def auto_part(session: Session, count: int, kind: str) -> None:
    """Whether auto picks the quicker backend for so many files."""
    count = min(count, 3) if session.quick else count
    folder = session.folder / f"{count}-{kind}"
    folder.mkdir()
    inputs = [folder / f"photo{index}.jpg" for index in range(count)]
    for path in inputs:
        path.symlink_to(session.data_file(PHOTO).resolve())
    backends = ["cpu", session.findings.backend, "auto"]
    commands = {
        backend: apply_command(inputs, folder / backend / f"{{name}}.{kind}", backend)
        for backend in backends
    }
    times = race(commands, session.runs(cpu=3, gpu=3))
    work = f"{count} to .{kind}"
    session.findings.times[f"auto, {work}"] = times
    listed = ", ".join(f"`{backend}` {ms:,.0f} ms" for backend, ms in times.items())
    print(f"- {Path(PHOTO).name} × {work}: {listed}")
    ratio = times.pop("auto") / min(times.values())
    session.findings.judge(f"`auto` over the quicker backend, {work}", ratio, "at most", 1.1)

    last = {backend: folder / backend / f"photo{count - 1}.{kind}" for backend in backends}
    try:
        import cv2
    except ImportError as error:
        session.findings.missing["OpenCV, to read the files"] = str(error)
        return
    pictures: list[Array] = [cv2.imread(str(path)) for path in last.values()]
    levels = max(difference(pictures[0], other) for other in pictures[1:])
    outputs = f"Each backend's .{kind}, in levels"
    session.findings.agree(outputs, levels, TOLERANCE[kind] if kind == "jpg" else 2)
