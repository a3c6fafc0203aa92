"""The part for 200 megapixels: from file to file, an export's bar, and the window afterwards."""

import json
import subprocess
import sys
from pathlib import Path
from statistics import median

from ours import program
from session import Session, print_table
from sizes import Usage, measure, write_bmp

HERE = Path(__file__).resolve().parent
KINDS = ("jpg", "png", "tif", "bmp")
FILTERS = {
    "Gaussian": "gaussian-blur:width=25",
    "Two-pass MFG": f"{HERE}/programs/two-pass-blur.mfg:W=25",
}


def time_files(session: Session, source: Path) -> list[object]:
    """A row of the table. The baseline, if there is one, takes turns with us."""
    findings, kind = session.findings, source.suffix
    programs = [program("kernlens-cli"), *([str(session.baseline)] if session.baseline else [])]
    row: list[object] = [kind]
    for name, text in FILTERS.items():
        runs = range(session.runs(cpu=3, gpu=3))
        rounds = [[measure(source, text, kind, each) for each in programs] for _ in runs]
        ours, *others = (
            Usage(*map(median, zip(*each, strict=True))) for each in zip(*rounds, strict=True)
        )
        findings.times[f"streams, {kind}, {name}"] = [each._asdict() for each in (ours, *others)]
        findings.judge(f"{name}, {kind} to {kind}, peak MB", ours.megabytes, "at most", 200)
        for other in others:
            findings.judge(f"{name}, {kind}, over the baseline", ours.ms / other.ms, "at most", 1)
        row += ours
    return row


def judge_bar(session: Session, source: Path) -> None:
    for name, text in ("a Gaussian", FILTERS["Gaussian"]), ("a median", "median"):
        reports = session.ours.export(source, source.with_name("out.png"), text)
        total_ms = reports[-1][0]
        shown = [0.0, *(fraction for _, fraction in reports)]
        # Both just before a report and just after it.
        stray = max(
            100 * abs(ms / total_ms - fraction)
            for index, (ms, _) in enumerate(reports)
            for fraction in shown[index : index + 2]
        )
        session.findings.times[f"bar, {name}"] = {"ms": total_ms, "percent": stray}
        session.findings.judge(f"The bar of {name}, % from the clock", stray, "at most", 15)


def judge_window(session: Session, source: Path) -> None:
    folder = Path(program("kernlens")).parent
    report = subprocess.check_output([sys.executable, HERE / "launch", folder, "--after", source])
    megabytes = json.loads(report)
    session.findings.times["window memory"] = megabytes
    print_table("The window and its helpers, in MB", ["Showing", "MB"], megabytes.items())
    kept = megabytes["small again"] - megabytes["small"]
    session.findings.judge("The window after a large photo, MB more", kept, "at most", 100)


def streams_part(session: Session) -> None:
    height, width = (round(side * (200 / 24) ** 0.5) for side in session.source.shape[:2])
    paths = {kind: session.folder / f"large.{kind}" for kind in KINDS}
    write_bmp(paths["bmp"], session.source, width, height)
    rows = []
    for kind, path in paths.items():
        if kind != "bmp":
            subprocess.run([program("kernlens-cli"), "apply", paths["bmp"], "-o", path], check=True)
        rows.append(time_files(session, path))
        if kind == "jpg":
            judge_bar(session, path)
        if kind == "jpg" and not session.quick:
            judge_window(session, path)
        for used in path, *session.folder.glob("out.*"):
            used.unlink()
    heading = ["Format", *(f"{name}, {unit}" for name in FILTERS for unit in ("ms", "MB"))]
    print_table(f"{width * height / 1e6:.3g} MP from file to file", heading, rows)
