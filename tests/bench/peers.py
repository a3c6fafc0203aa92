"""Other libraries' filters, behind one interface. Each is imported only when it is wanted."""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any, ClassVar

import numpy as np
from ours import Array, warm_up

BOX, GAUSSIAN = BLURS = ("box-blur", "gaussian-blur")
WIDTHS = range(2, 101)

# A call that takes this long needs no warm-up, and no more than two runs.
SLOW_MS = 400


def elapsed_ms(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return (time.perf_counter() - start) * 1000


def median_ms(call: Callable[[], object], runs: int) -> float:
    """As for us: the host's clock around work that has finished, after a warm-up."""
    first_ms = elapsed_ms(call)
    if first_ms > SLOW_MS:
        return min(first_ms, elapsed_ms(call))
    runs = min(runs, max(3, int(SLOW_MS / 4 / first_ms)))
    times = [elapsed_ms(call) for _ in range(warm_up(runs) - 1 + runs)]
    return median(times[-runs:])


def gaussian_weights(width: int) -> Array:
    weights = np.exp(-0.5 * (np.arange(-width, width + 1) / (width / 3)) ** 2)
    return np.array(weights / weights.sum(), np.float32)


class FellBack(Exception):
    """The peer did this one piece of work somewhere else than it was asked to."""


class Peer(ABC):
    """Blurs one resident image into another, with 2 × width + 1 taps and the edges repeated."""

    name: ClassVar[str]
    # For each blur: where it is worth the wait, and how many levels it may differ from us.
    widths: ClassVar[dict[str, Sequence[int]]]
    tolerance: ClassVar[dict[str, int]]
    version: str

    @abstractmethod
    def __init__(self, source: Array, device: str, folder: Path) -> None: ...

    @abstractmethod
    def prepare(self, blur: str, width: int) -> Callable[[], object]:
        """A call that blurs, and waits until that is done."""

    @abstractmethod
    def rows(self, start: int, stop: int) -> Array:
        """Of the last result."""


class OpenCV(Peer):
    name = "OpenCV"
    widths: ClassVar = {BOX: WIDTHS, GAUSSIAN: [*range(2, 13), 15, 20, 25, 35, 50, 70, 100]}
    # Its Gaussian's weights are whole 256ths, and at a width of 100 the largest is 3 of them.
    tolerance: ClassVar = {BOX: 1, GAUSSIAN: 6}

    def __init__(self, source: Array, device: str, folder: Path) -> None:
        import cv2

        self.cv2: Any = cv2
        self.version = f"{cv2.__version__}, {cv2.getNumThreads()} threads"
        self.source: Any = source
        self.result: Any = source.copy()

    def prepare(self, blur: str, width: int) -> Callable[[], object]:
        cv2, size = self.cv2, (2 * width + 1, 2 * width + 1)
        options = {"dst": self.result, "borderType": cv2.BORDER_REPLICATE}
        if blur == BOX:
            return lambda: cv2.blur(self.source, size, **options)
        return lambda: cv2.GaussianBlur(self.source, size, width / 3, **options)

    def median(self, radius: int) -> Callable[[], object]:
        return lambda: self.cv2.medianBlur(self.source, 2 * radius + 1, dst=self.result)

    def bilateral(self, colours: Array, radius: int) -> Callable[[], object]:
        """It takes three channels, and a disc where we take the square."""
        return lambda: self.cv2.bilateralFilter(colours, 2 * radius + 1, 40, radius / 2)

    def rows(self, start: int, stop: int) -> Array:
        return np.asarray(self.result[start:stop])


class OpenCVOpenCL(OpenCV):
    name = "OpenCV OpenCL"
    # It builds a kernel for every width.
    widths: ClassVar = dict.fromkeys(BLURS, (2, 3, 4, 5, 7, 10, 25, 50, 100))

    def __init__(self, source: Array, device: str, folder: Path) -> None:
        self._cache = folder / "opencv"
        self._cache.mkdir()
        self._on_device: dict[tuple[str, int], bool] = {}
        os.environ["OPENCV_OPENCL_DEVICE"] = f"::{device}"
        os.environ["OPENCV_OPENCL_CACHE_DIR"] = str(self._cache)
        # Or else its Gaussian would allocate the image between its passes in every call.
        os.environ["OPENCV_OPENCL_BUFFERPOOL_LIMIT"] = "1024MB"
        super().__init__(source, device, folder)
        found = self.cv2.ocl.useOpenCL() and self.cv2.ocl.Device_getDefault()
        if not found or found.name().strip() != device:
            raise RuntimeError(f"it cannot use {device}")
        self.version = f"{self.cv2.__version__}, driver {found.driverVersion()}"
        self._columns = (0, source.shape[1])
        self.source, self.result = self.cv2.UMat(source), self.cv2.UMat(self.result)

    def _separable(self, width: int) -> Callable[[], object]:
        """Its GaussianBlur takes 25 ms on an H200 even at the least width."""
        cv2, weights = self.cv2, gaussian_weights(width)
        options = {"dst": self.result, "borderType": cv2.BORDER_REPLICATE}
        return lambda: cv2.sepFilter2D(self.source, -1, weights, weights, **options)

    def _cache_bytes(self) -> int:
        return sum(path.stat().st_size for path in self._cache.rglob("*.bin"))

    def prepare(self, blur: str, width: int) -> Callable[[], object]:
        enqueue = super().prepare(blur, width) if blur == BOX else self._separable(width)

        def call() -> None:
            enqueue()
            self.cv2.ocl.finish()

        # OpenCV falls back to the CPU without a word. Then it builds no kernel for this width.
        if (blur, width) not in self._on_device:
            before = self._cache_bytes()
            call()
            self._on_device[blur, width] = self._cache_bytes() > before
        if not self._on_device[blur, width]:
            raise FellBack
        return call

    def rows(self, start: int, stop: int) -> Array:
        return np.asarray(self.cv2.UMat(self.result, (start, stop), self._columns).get())


class Libvips(Peer):
    name = "libvips"
    widths: ClassVar = {GAUSSIAN: OpenCV.widths[GAUSSIAN]}
    # At its default precision, which is its quickest, the weights are whole numbers up to 20.
    # That alone can move a pixel by 9.4 levels.
    tolerance: ClassVar = {GAUSSIAN: 11}
    # Cuts the Gaussian at 3 sigma.
    LEAST_WEIGHT = 0.011

    def __init__(self, source: Array, device: str, folder: Path) -> None:
        import pyvips

        pyvips.cache_set_max(0)
        self.version = ".".join(str(pyvips.version(part)) for part in range(3))
        self._image = pyvips.Image
        self._result = source.copy()
        self._source = self._wrap(source)

    def _wrap(self, pixels: Array) -> Any:
        height, width, bands = pixels.shape
        return self._image.new_from_memory(pixels.data, width, height, bands, "uchar")

    def prepare(self, blur: str, width: int) -> Callable[[], object]:
        def call() -> None:
            blurred = self._source.gaussblur(width / 3, min_ampl=self.LEAST_WEIGHT)
            blurred.write(self._wrap(self._result))

        return call

    def resize(self, result: Array) -> Callable[[], object]:
        """By its default, which is Lanczos."""
        across, down = result.shape[1] / self._source.width, len(result) / self._source.height
        return lambda: self._source.resize(across, vscale=down).write(self._wrap(result))

    def rows(self, start: int, stop: int) -> Array:
        return self._result[start:stop]
