"""The part of the benchmark that runs mnist-8, from images on the host to their scores there."""

import gzip
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from ours import Array
from peers import elapsed_ms, median_ms
from session import Session, print_table

FILES = (
    "models/mnist-8.onnx",
    "mnist/t10k-images-idx3-ubyte.gz",
    "mnist/t10k-labels-idx1-ubyte.gz",
)
IDX_HEADER_BYTES = 16
COUNT = 10_000


class OnnxRuntime:
    """On the CPU. A model takes one image a call, and the call from Python is included."""

    def __init__(self, model: Path, threads: int) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        self.version: str = onnxruntime.__version__
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name
        self._outputs = [self._session.get_outputs()[0].name]

    def one(self, image: Array) -> Any:
        return self._session.run(self._outputs, {self._input: image})[0]

    def many(self, images: Array) -> Array:
        return np.concatenate([self.one(image) for image in images])


def two_threads_ms(model: Path, images: Array, runs: int) -> float:
    """The better of two threads in each call, and of half the images for each thread."""
    inside = median_ms(partial(OnnxRuntime(model, 2).many, images), runs)
    single = OnnxRuntime(model, 1)
    with ThreadPoolExecutor(2) as pool:
        halves = median_ms(lambda: list(pool.map(single.many, np.array_split(images, 2))), runs)
    return min(inside, halves)


def network_part(session: Session) -> None:
    findings = session.findings
    model, image_file, _ = files = [session.data_file(name) for name in FILES]
    pixels = np.frombuffer(gzip.decompress(image_file.read_bytes()), np.uint8)[IDX_HEADER_BYTES:]
    images = pixels.reshape(COUNT, 1, 1, 28, 28).astype(np.float32) / 255
    single_runs, runs = session.runs(cpu=2001, gpu=2001), session.runs(cpu=5, gpu=9)

    one_ms, _ = session.ours.classify(files, 1, single_runs)
    all_ms, scores = session.ours.classify(files, COUNT, runs)
    times = {"Kernlens": {"one_ms": one_ms, "all_ms": all_ms}}
    try:
        peer = OnnxRuntime(model, 1)
    except ImportError as error:
        findings.missing["ONNX Runtime"] = str(error)
    else:
        findings.versions["ONNX Runtime"] = peer.version
        logits = peer.many(images)
        expected = np.exp(logits - logits.max(1, keepdims=True))
        expected /= expected.sum(1, keepdims=True)
        worst = float(np.abs(scores - expected).max())
        findings.agree("mnist-8 and ONNX Runtime, in probability", worst, 1e-4)
        if not session.on_opencl:
            call = partial(peer.one, images[0])
            times["ONNX Runtime, on one thread and on two"] = {
                "one_ms": median(elapsed_ms(call) for _ in range(single_runs)),
                "all_ms": two_threads_ms(model, images, runs),
            }
    findings.times["mnist-8"] = times
    print_table(
        "mnist-8",
        ["Program", "One image, µs", "10,000 images, ms", "Images a second"],
        (
            [n, t["one_ms"] * 1000, t["all_ms"], COUNT * 1000 / t["all_ms"]]
            for n, t in times.items()
        ),
    )

    if session.on_opencl:
        findings.judge("mnist-8, one image, µs", one_ms * 1000, "at most", 150)
        findings.judge("mnist-8, images a second", COUNT * 1000 / all_ms, "at least", 1_000_000)
        return
    ours, *theirs = times.values()
    for key, work in ("one_ms", "one image"), ("all_ms", "10,000 images"):
        ratio = ours[key] / theirs[0][key] if theirs else None
        findings.judge(f"mnist-8, {work} over ONNX Runtime", ratio, "at most", 1.5)
