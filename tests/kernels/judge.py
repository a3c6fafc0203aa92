"""Runs a kernel through kernlens-cli, and says whether the picture is its oracle's.

An oracle takes a Picture, and gives rows of gray values or of RGB, from 0 to 255. NaN marks a
pixel that the kernel leaves undefined.
"""

import inspect
import os
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

# No work-group divides these, and a kernel that swaps them goes wrong.
WIDTH, HEIGHT = 53, 38
LUMA = (0.2126, 0.7152, 0.0722)


class Picture:
    """Noise on a slope. Each gray value is nearly whole, so its rounding does not matter."""

    def __init__(self, seed=1, width=WIDTH, height=HEIGHT):
        random = np.random.default_rng(seed)
        self.y, self.x = np.mgrid[:height, :width]
        slope = np.dstack([self.x / width, self.y / height, 1 - self.x / width]) * 135
        tries = (slope + random.uniform(0, 120, (64, height, width, 3))).round()
        best = np.abs(tries @ LUMA - (tries @ LUMA).round()).argmin(axis=0)
        self.rgb = tries[best, self.y, self.x]
        self.r, self.g, self.b = self.rgb.transpose(2, 0, 1)
        self.gray = (self.rgb @ LUMA).round()

    def save(self, path):
        Image.fromarray(self.rgb.astype("uint8")).save(path)


FIRST, SECOND = Picture(), Picture(seed=2)


@dataclass
class Case:
    path: Path
    settings: str
    oracle: Callable
    border: int = 0  # pixels at each edge that are not compared
    tolerance: float = 1.01
    quick: bool = False

    @property
    def name(self):
        chosen = [text[7:] for text in self.settings.split(",") if text.startswith("kernel=")]
        return ":".join([f"{self.path.parent.name}/{self.path.stem}", *chosen])


CASES = []


def case(file, settings="", **options):
    """Marks the oracle of a file beside it. In the settings, second.png is the picture SECOND."""

    def add(oracle):
        path = Path(inspect.getfile(oracle)).resolve().parent / file
        CASES.append(Case(path, settings, oracle, **options))
        return oracle

    return add


def fault_in(result, case):
    """What is wrong with rows of RGBA, or None."""
    expected = np.atleast_3d(case.oracle(FIRST)).clip(0, 255)
    height, width = expected.shape[:2]
    if result.shape[:2] != (height, width):
        return f"{result.shape[1]}×{result.shape[0]} pixels instead of {width}×{height}"

    expected = np.dstack(
        [np.broadcast_to(expected, (height, width, 3)), expected[..., 0] * 0 + 255]
    )
    inside = np.s_[case.border : height - case.border, case.border : width - case.border]
    wrong = (np.abs(result - expected)[inside] > case.tolerance).any(axis=2)
    if not wrong.any():
        return None
    y, x = np.argwhere(wrong)[0] + case.border
    return f"{wrong.mean():.0%} differ; {x},{y} is {result[y, x]}, not {expected[y, x].round(1)}"


def judge(case, program="kernlens-cli", options=(), env=None):
    """Gives "right", "refused", "crashed", "warned" or "silently wrong", and the details."""
    step = f"{case.path}:{case.settings}" if case.settings else case.path
    with tempfile.TemporaryDirectory() as folder:
        FIRST.save(f"{folder}/first.png")
        SECOND.save(f"{folder}/second.png")
        run = subprocess.run(
            [program, "apply", "first.png", "-f", step, "-o", "out.png", *options],
            cwd=folder,
            env=os.environ | {"LC_ALL": "C.UTF-8", "LANGUAGE": ""} | (env or {}),
            capture_output=True,
            text=True,
            timeout=300,
        )
        said = run.stderr.strip()
        if run.returncode:
            return "refused" if run.returncode in (1, 2) else "crashed", said
        fault = fault_in(np.asarray(Image.open(f"{folder}/out.png").convert("RGBA")), case)
    if not fault:
        return "right", said
    return "warned" if "warning" in said.lower() else "silently wrong", f"{fault}\n{said}".strip()
