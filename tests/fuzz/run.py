#!/usr/bin/python3 -B
"""Runs the fuzzers one after another, and reports on each in TAP."""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import seeds

FOUND = Path(__file__).parent / "found"

# About a second's worth each. The slow tests take SLOW_FACTOR times as many.
BRIEF_RUNS = {
    "arguments": 3000,
    "bmp": 5000,
    "codecs": 1500,
    "containers": 5000,
    "cube": 5000,
    "equation": 10000,
    "idx": 3000,
    "list": 3000,
    "mfg": 2000,
    "assist": 500,
    "netpbm": 5000,
    "onnx": 5000,
    "opencl": 3000,
    "package": 1500,
    "recipe": 2000,
    "strokes": 3000,
    "tensor": 10000,
}
SLOW_FACTOR = 10


def prepare(folder, target):
    """Returns libFuzzer's arguments for the dictionary and the inputs."""
    shutil.rmtree(folder / "seeds", ignore_errors=True)
    for part in "corpus", "seeds", "kernlens/filters":
        (folder / part).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds.seeds(target)):
        (folder / f"seeds/{number}").write_bytes(seed)
    for finding in FOUND.glob(f"{target}/*"):
        shutil.copy(finding, folder / "seeds")
    (folder / "words").write_text(seeds.dictionary(target))
    (folder / "kernlens/filters/widgets.mfg").write_text(seeds.WIDGETS)
    return ["-dict=words", "corpus", "seeds"]


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def wait(process, seconds):
    """Stops it after so much processor time, if any is given. Returns the time that it took."""
    before = os.times()
    while seconds and process.poll() is None:
        if cpu_seconds(process) >= seconds:
            process.send_signal(signal.SIGUSR1)
        time.sleep(0.5)
    process.wait()
    after = os.times()
    return after.children_user + after.children_system - sum(before[2:4])


def fuzz(program, target, seconds):
    """A timed run goes on from the last one's corpus. The others start afresh, from one seed."""
    folder = program.parent / ("timed" if seconds else "seeded") / target
    options = ["-timeout=120", "-malloc_limit_mb=1024", "-len_control=100", "-print_final_stats=1"]
    if not seconds:
        runs = BRIEF_RUNS[target] * (SLOW_FACTOR if os.environ.get("KERNLENS_SLOW") else 1)
        options += ["-seed=1", "-reload=0", f"-runs={runs}"]
        shutil.rmtree(folder, ignore_errors=True)
    command = [program, f"--target={target}", *options, *prepare(folder, target)]
    variables = {
        "G_SLICE": "always-malloc",
        "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
        "XDG_DATA_HOME": str(folder),
    }
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env=os.environ | variables, stderr=log)
        spent = wait(process, seconds)

    report = (folder / "log").read_text(errors="replace")
    runs = re.findall(r"number_of_executed_units: (\d+)", report)
    if process.returncode == 0 and runs:
        edges = re.findall(r"cov: (\d+)", report)[-1]
        print(f"ok - {target}: {runs[0]} runs in {spent:.1f} s reached {edges} edges", flush=True)
        return True
    print(re.split(r"^#\d+\t.*\n", report, flags=re.M)[-1], file=sys.stderr, flush=True)
    print(f"not ok - {target}: after {spent:.1f} s; the input is in {folder}", flush=True)
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--seconds", type=int, help="of processor time for each; else a brief run")
    parser.add_argument("targets", nargs="*", metavar="NAME", help=", ".join(seeds.TARGETS))
    options = parser.parse_intermixed_args()
    targets = options.targets or seeds.TARGETS
    for unknown in set(targets) - set(seeds.TARGETS):
        parser.error(f"there is no target {unknown}. Choose from: {', '.join(seeds.TARGETS)}")

    print(f"1..{len(targets)}")
    passed = [fuzz(options.program.resolve(), target, options.seconds) for target in targets]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
