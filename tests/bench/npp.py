"""NVIDIA's NPP as a peer, called through ctypes so that nothing has to be compiled."""

import ctypes
import os
from collections.abc import Callable
from ctypes import Structure, byref, c_float, c_int, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import ClassVar

import numpy as np
from ours import Array
from peers import BOX, GAUSSIAN, WIDTHS, Peer, gaussian_weights

BORDER_REPLICATE = 2


class Pair(Structure):
    """NppiSize and NppiPoint."""

    _fields_ = (("x", c_int), ("y", c_int))


class StreamContext(Structure):
    _fields_ = (
        ("stream", c_void_p),
        ("device", c_int),
        ("multiprocessors", c_int),
        ("threads_per_multiprocessor", c_int),
        ("threads_per_block", c_int),
        ("shared_bytes_per_block", c_size_t),
        ("major", c_int),
        ("minor", c_int),
        ("stream_flags", c_uint),
        ("reserved", c_int),
    )


# The CUdevice_attribute for each field that has one.
ATTRIBUTES = {
    "multiprocessors": 16,
    "threads_per_multiprocessor": 39,
    "threads_per_block": 1,
    "shared_bytes_per_block": 8,
    "major": 75,
    "minor": 76,
}


def load(name: str) -> ctypes.CDLL:
    """From the CUDA toolkit that CUDA_HOME names, or else from the library path."""
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    found = sorted(toolkit.glob(f"lib*/lib{name}.so*"))
    return ctypes.CDLL(str(found[0]) if found else f"lib{name}.so")


def check(library: ctypes.CDLL, function: str, *arguments: object) -> None:
    status = library[function](*arguments)
    if status:
        raise RuntimeError(f"{function} returned {status}")


class Npp(Peer):
    name = "NPP"
    # Its box takes every tap of the square.
    widths: ClassVar = {BOX: [*range(2, 13), 15, 25, 50, 100], GAUSSIAN: WIDTHS}
    # It rounds down, and between the Gaussian's passes too.
    tolerance: ClassVar = {BOX: 1, GAUSSIAN: 3}

    def __init__(self, source: Array, device: str, folder: Path) -> None:
        core = load("nppc")
        core.nppGetLibVersion.restype = ctypes.POINTER(c_int * 3)
        self.version = ".".join(map(str, core.nppGetLibVersion().contents))
        self._filters = load("nppif")
        self._cuda = ctypes.CDLL("libcuda.so.1")
        self._context = self._open(device)
        self._size = Pair(source.shape[1], source.shape[0])
        self._stride = source.strides[0]
        self._scratch, self._scratch_bytes = c_void_p(), 0
        self._source, self._between, self._result = (self._upload(source) for _ in range(3))

    def _open(self, device: str) -> StreamContext:
        name, context, value = ctypes.create_string_buffer(256), c_void_p(), c_int()
        check(self._cuda, "cuInit", 0)
        check(self._cuda, "cuDeviceGetName", name, len(name), 0)
        if name.value.decode() != device:
            raise RuntimeError(f"CUDA's first device is {name.value.decode()}, not {device}")
        check(self._cuda, "cuDevicePrimaryCtxRetain", byref(context), 0)
        check(self._cuda, "cuCtxSetCurrent", context)
        stream = StreamContext()
        for field, attribute in ATTRIBUTES.items():
            check(self._cuda, "cuDeviceGetAttribute", byref(value), attribute, 0)
            setattr(stream, field, value.value)
        return stream

    def _upload(self, array: Array) -> c_void_p:
        memory, size = c_void_p(), c_size_t(array.nbytes)
        check(self._cuda, "cuMemAlloc_v2", byref(memory), size)
        check(self._cuda, "cuMemcpyHtoD_v2", memory, c_void_p(array.ctypes.data), size)
        return memory

    def _pass(self, name: str, src: c_void_p, dst: c_void_p, *mask: object) -> Callable[[], int]:
        function = self._filters[f"nppiFilter{name}_8u_C4R_Ctx"]
        images = (src, self._stride, self._size, Pair(0, 0), dst, self._stride, self._size)
        return lambda: int(function(*images, *mask, BORDER_REPLICATE, self._context))

    def prepare(self, blur: str, width: int) -> Callable[[], object]:
        taps = 2 * width + 1
        if blur == BOX:
            square = (Pair(taps, taps), Pair(width, width))
            passes = [self._pass("BoxBorder", self._source, self._result, *square)]
        else:
            line = (self._upload(gaussian_weights(width)), taps, width)
            passes = [
                self._pass("RowBorder32f", self._source, self._between, *line),
                self._pass("ColumnBorder32f", self._between, self._result, *line),
            ]
        passes.append(self._cuda.cuCtxSynchronize)

        def call() -> None:
            statuses = [step() for step in passes]
            if any(statuses):
                raise RuntimeError(f"NPP's {blur} of width {width} returned {statuses}")

        return call

    def _wait_after(self, name: str, *arguments: object) -> Callable[[], object]:
        def call() -> None:
            check(self._filters, name, *arguments, self._context)
            check(self._cuda, "cuCtxSynchronize")

        return call

    def median(self, radius: int) -> Callable[[], object]:
        """It has no rule for the edges, so it leaves them out."""
        inner = Pair(self._size.x - 2 * radius, self._size.y - 2 * radius)
        square, needed = Pair(2 * radius + 1, 2 * radius + 1), c_uint()
        sizing = "nppiFilterMedianGetBufferSize_8u_C4R_Ctx"
        check(self._filters, sizing, inner, square, byref(needed), self._context)
        if needed.value > self._scratch_bytes:
            self._cuda.cuMemFree_v2(self._scratch)
            check(self._cuda, "cuMemAlloc_v2", byref(self._scratch), c_size_t(needed.value))
            self._scratch_bytes = needed.value
        src, dst = (
            c_void_p((memory.value or 0) + radius * (self._stride + 4))
            for memory in (self._source, self._result)
        )
        images = (src, self._stride, dst, self._stride, inner)
        mask = (square, Pair(radius, radius), self._scratch)
        return self._wait_after("nppiFilterMedian_8u_C4R_Ctx", *images, *mask)

    def bilateral(self, colours: Array, radius: int) -> Callable[[], object]:
        """It takes three channels."""
        stride = colours.strides[0]
        images = (self._upload(colours), stride, self._size, Pair(0, 0), self._result, stride)
        settings = (radius, 1, c_float(40**2), c_float((radius / 2) ** 2), BORDER_REPLICATE)
        name = "nppiFilterBilateralGaussBorder_8u_C3R_Ctx"
        return self._wait_after(name, *images, self._size, *settings)

    def rows(self, start: int, stop: int) -> Array:
        rows = np.empty((stop - start, self._size.x, 4), np.uint8)
        first = c_void_p((self._result.value or 0) + start * self._stride)
        host = c_void_p(rows.ctypes.data)
        check(self._cuda, "cuMemcpyDtoH_v2", host, first, c_size_t(rows.nbytes))
        return rows
