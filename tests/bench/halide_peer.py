"""The loops of four programs in programs/, written in Halide and scheduled by hand.

Two things favour Halide: its images are planar, and it compiles again for each width, so that it
can unroll the taps and divide by a constant.
"""

import os
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np
from ours import Array
from peers import gaussian_weights


class Schedule(NamedTuple):
    tile: tuple[int, int]  # a thread's piece of work, for which the row pass is computed
    block: tuple[int, int]  # the sums that are in registers at one time
    unroll: bool = True  # the taps of one axis
    widen: bool = True  # the input once, and not at each tap


# For each program and width, the quickest of those that were tried on two cores with AVX2.
SCHEDULES = {
    "two-pass-blur": {
        2: Schedule((576, 128), (32, 1)),
        5: Schedule((576, 128), (16, 4)),
        25: Schedule((192, 1000), (16, 8), widen=False),
        100: Schedule((192, 2000), (8, 8), widen=False),
    },
    # These take every tap of the square.
    "square-mean": dict.fromkeys((2, 5), Schedule((576, 64), (64, 1))),
    "square-max": dict.fromkeys((2, 5), Schedule((576, 64), (64, 1))),
    "gaussian": {
        5: Schedule((576, 128), (64, 1), unroll=False),
        25: Schedule((64, 1000), (64, 1), unroll=False),
    },
}
ROW_LANES = 64


class Loops(NamedTuple):
    """Halide's functions, from the last to the first. Each sum comes with its taps."""

    result: Any
    total: Any
    taps: Any
    rows: Any = None
    row_total: Any = None


class Halide:
    name = "Halide"

    def __init__(self, source: Array, threads: int) -> None:
        os.environ["HL_NUM_THREADS"] = str(threads)
        import halide

        self._hl: Any = halide
        self.version = f"{version('halide')}, {threads} threads"
        self._source = np.ascontiguousarray(source.transpose(2, 0, 1))
        self._result = self._source.copy()
        self._xyc = [halide.Var(name) for name in "xyc"]

    def _two_passes(self, read: Callable[[Any, Any], Any], width: int, weighted: bool) -> Loops:
        hl, (x, y, c), count = self._hl, self._xyc, 2 * width + 1
        row_total, rows, total, result = (hl.Func() for _ in range(4))
        taps = hl.RDom([(0, count)])
        if weighted:
            weight = hl.Buffer(gaussian_weights(width)).copy()[taps.x]
            row_total[x, y, c] = hl.f32(0)
            row_total[x, y, c] += weight * read(x + taps.x - width, y)
            rows[x, y, c] = row_total[x, y, c]
            total[x, y, c] = hl.f32(0)
            total[x, y, c] += weight * rows[x, y + taps.x - width, c]
            result[x, y, c] = hl.u8(total[x, y, c] + hl.f32(0.5))
        else:
            row_total[x, y, c] = 0
            row_total[x, y, c] += read(x + taps.x - width, y)
            rows[x, y, c] = row_total[x, y, c] / count
            total[x, y, c] = 0
            total[x, y, c] += rows[x, y + taps.x - width, c]
            result[x, y, c] = hl.u8(total[x, y, c] / count)
        return Loops(result, total, taps, rows, row_total)

    def _square(self, read: Callable[[Any, Any], Any], width: int, greatest: bool) -> Loops:
        hl, (x, y, c), count = self._hl, self._xyc, 2 * width + 1
        total, result = hl.Func(), hl.Func()
        taps = hl.RDom([(-width, count)] * 2)
        total[x, y, c] = 0
        if greatest:
            total[x, y, c] = hl.max(total[x, y, c], read(x + taps.x, y + taps.y))
            result[x, y, c] = hl.u8(total[x, y, c])
        else:
            total[x, y, c] += read(x + taps.x, y + taps.y)
            result[x, y, c] = hl.u8(total[x, y, c] / (count * count))
        return Loops(result, total, taps)

    def _schedule(self, loops: Loops, source: Any, schedule: Schedule) -> None:
        hl, (x, y, c) = self._hl, self._xyc
        result, total, taps, rows, row_total = loops
        tile, across, down, lane, line = (hl.Var() for _ in range(5))
        size = self._source.shape[:0:-1]
        tile_size = list(map(min, schedule.tile, size))
        block_size = list(map(min, schedule.block, size))

        result.tile(x, y, across, down, *tile_size).fuse(x, y, tile).fuse(tile, c, tile)
        result.parallel(tile).tile(across, down, lane, line, *block_size)
        result.vectorize(lane).unroll(line)
        total.compute_at(result, across).vectorize(x).unroll(y)
        total.update().reorder(x, y, taps.x).vectorize(x).unroll(y)
        if schedule.unroll:
            total.update().unroll(taps.x)
        if rows is None:
            source.store_at(result, tile).compute_at(result, down).vectorize(x, 32)
            return
        rows.compute_at(result, tile).split(x, x, lane, ROW_LANES).vectorize(lane)
        row_total.compute_at(rows, x).vectorize(x).update().vectorize(x)
        if schedule.unroll:
            row_total.update().unroll(taps.x)
        source.compute_at(rows, y).vectorize(x, 32)

    def prepare(self, name: str, width: int, schedule: Schedule) -> Callable[[], object]:
        """Compiles a program, and returns a call that runs it."""
        hl, (x, y, c) = self._hl, self._xyc
        wide = hl.f32 if name == "gaussian" else hl.i32
        plane = [(0, extent) for extent in self._source.shape[:0:-1]]
        pixel = hl.BoundaryConditions.repeat_edge(hl.Buffer(self._source), plane)[x, y, c]
        source = hl.Func()
        source[x, y, c] = wide(pixel) if schedule.widen else pixel

        def read(at_x: Any, at_y: Any) -> Any:
            return wide(source[at_x, at_y, c])

        if name.startswith("square"):
            loops = self._square(read, width, greatest=name == "square-max")
        else:
            loops = self._two_passes(read, width, weighted=name == "gaussian")
        self._schedule(loops, source, schedule)
        loops.result.compile_jit()
        self._result.fill(0)
        result = hl.Buffer(self._result)
        return lambda: loops.result.realize(result)

    def result(self) -> Array:
        """Of the last run, with its channels interleaved as ours are."""
        return self._result.transpose(1, 2, 0)
