"""Our side of the comparison: a conversation with bench-server, which server.c describes."""

import mmap
import os
import shutil
import subprocess
from enum import IntEnum
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

SCORES_BYTES = 10_000 * 10 * 4


class Format(IntEnum):
    """As KlFormat."""

    OPAQUE8 = 0
    ALPHA8 = 1
    OPAQUE16 = 2
    ALPHA16 = 3


class Timing(NamedTuple):
    ms: float
    copy_ms: float

    @property
    def copies(self) -> float:
        return self.ms / self.copy_ms


def warm_up(runs: int) -> int:
    """How many runs to throw away first: more where they are many and short, as on a GPU."""
    return max(1, runs // 3)


def program(name: str) -> str:
    path = shutil.which(name)
    if not path:
        raise FileNotFoundError(f"{name} is neither in --programs nor on the path")
    return path


class Kernlens:
    """The arrays that it returns lie in shared memory, where the next one replaces them."""

    def __init__(self, backend: str, width: int, height: int) -> None:
        self._backend, self._width, self._height = backend, width, height
        self._fd = os.memfd_create("pixels")
        os.ftruncate(self._fd, max(width * height * 8, SCORES_BYTES))
        self._shared = mmap.mmap(self._fd, 0)
        self._start()

    def _start(self) -> None:
        arguments = [self._backend, self._width, self._height, self._fd]
        self._process = subprocess.Popen(
            [program("bench-server"), *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[self._fd],
            text=True,
        )
        kind, self.device = self._read().split("\t")
        self.is_gpu = kind == "gpu"

    def _read(self) -> str:
        assert self._process.stdout
        line: str = self._process.stdout.readline()
        if not line.endswith("\n"):
            raise RuntimeError(f"bench-server ended with status {self._process.wait()}")
        return line[:-1]

    def _ask(self, *words: object) -> list[float]:
        if self._process.poll() is not None:
            self._start()
        print(*words, sep="\t", file=self._process.stdin, flush=True)
        return [float(word) for word in self._read().split()]

    def _pixels(self, pixel_format: Format, turned: bool = False) -> Array:
        shape = (self._width, self._height) if turned else (self._height, self._width)
        kind = np.uint16 if pixel_format >= Format.OPAQUE16 else np.uint8
        return np.ndarray((*shape, 4), kind, self._shared)

    def close(self) -> None:
        self._process.communicate()

    def source(self, pixel_format: Format = Format.OPAQUE8) -> Array:
        self._ask("source", int(pixel_format))
        return self._pixels(pixel_format)

    def run(self, text: str, runs: int, pixel_format: Format = Format.OPAQUE8) -> Timing:
        """The medians, after a warm-up, of a filter and of the copies between its runs."""
        times = self._ask("run", int(pixel_format), text, warm_up(runs) + runs)[-2 * runs :]
        return Timing(median(times[::2]), median(times[1::2]))

    def result(self, pixel_format: Format = Format.OPAQUE8, turned: bool = False) -> Array:
        self._ask("result")
        return self._pixels(pixel_format, turned)

    def smaller_result(self, width: int, height: int) -> Array:
        self._ask("result")
        return np.ndarray((height, width, 4), np.uint8, self._shared)

    def run_by_hand(self, kernels: Path, width: int, runs: int) -> float:
        """The median milliseconds of the Gaussian in an OpenCL file."""
        return median(self._ask("by-hand", kernels, width, warm_up(runs) + runs)[-runs:])

    def open_preview(self, folder: Path) -> None:
        self._ask("open", folder / "pattern.bmp")

    def slide(self, text: str) -> tuple[float, float]:
        """The milliseconds to the first frame and to the exact one."""
        first_ms, exact_ms = self._ask("slide", text)
        return first_ms, exact_ms

    def export(self, source: Path, target: Path, text: str) -> list[tuple[float, float]]:
        """Each report of progress: its time in milliseconds, and its fraction."""
        numbers = self._ask("export", source, target, text)
        return list(zip(numbers[::2], numbers[1::2], strict=True))

    def classify(self, files: list[Path], count: int, runs: int) -> tuple[float, Array]:
        """For a model, images and labels: the median milliseconds, and the scores."""
        times = self._ask("classify", *files, count, warm_up(runs) + runs)
        return median(times[-runs:]), np.ndarray((count, 10), np.float32, self._shared)

    def infer(self, model: Path, tensor: Array, folder: Path, runs: int) -> tuple[float, Array]:
        """The median milliseconds, and the model's first output."""
        np.save(folder / "in.npy", tensor)
        times = self._ask(
            "infer", model, folder / "in.npy", folder / "out.npy", warm_up(runs) + runs
        )
        return median(times[-runs:]), np.load(folder / "out.npy")
