"""The part of the benchmark that runs image-to-image networks, alone and as filters."""

import json
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
from network import OnnxRuntime
from ours import program
from peers import median_ms
from session import Session, print_table

ROOT = Path(__file__).resolve().parents[2]
WIDTH, HEIGHT = 960, 540


def as_filter_ms(session: Session, name: str | Path, size: str) -> float:
    """From resident pixels to resident pixels, with the conversions and the tiles' overlap."""
    options = ["--backend", session.findings.backend, "--runs", str(session.runs(cpu=5, gpu=21))]
    command = [program("kernlens-cli"), "bench", "--size", size, "-f", name, "--json", *options]
    (result,) = json.loads(subprocess.check_output(command))["results"]
    session.findings.agree(f"{Path(name).name} and reference", result["max_difference"], 1)
    return float(result["compute_ms"])


def compare(session: Session, model: Path, shape: tuple[int, ...]) -> dict[str, float]:
    findings = session.findings
    tensor = np.random.default_rng(1).random(shape, np.float32)
    runs = session.runs(cpu=9, gpu=21) * (20 if tensor.size < WIDTH * HEIGHT else 1)
    ours_ms, result = session.ours.infer(model, tensor, session.folder, runs)
    times = {"network_ms": ours_ms}
    try:
        peer = OnnxRuntime(model, 2)
    except ImportError as error:
        findings.missing["ONNX Runtime"] = str(error)
    else:
        findings.versions["ONNX Runtime"] = peer.version
        expected = peer.one(tensor)
        worst = float(np.abs(result - expected).max() / np.abs(expected).max())
        findings.agree(f"{model.name} and ONNX Runtime, relative", worst, 1e-3)
        if not session.on_opencl:
            times["peer_ms"] = median_ms(partial(peer.one, tensor), runs)
    return times


def models_part(session: Session) -> None:
    findings = session.findings
    shapes = {
        session.data_file("models/selfie-segmentation.onnx"): (1, 144, 256, 3),
        ROOT / "tests/models/sub-pixel.onnx": (1, 1, HEIGHT, WIDTH),
        ROOT / "tests/models/style.onnx": (1, 3, HEIGHT, WIDTH),
        ROOT / "tests/models/u-net.onnx": (1, 3, HEIGHT, WIDTH),
        ROOT / "data/models/upscale.onnx": (1, 3, HEIGHT, WIDTH),
    }
    findings.times["models"] = times = {}
    for model, shape in shapes.items():
        times[model.stem] = row = compare(session, model, shape)
        size = f"{WIDTH}x{HEIGHT}" if shape[-1] == WIDTH else f"{shape[2]}x{shape[1]}"
        row["filter_ms"] = as_filter_ms(session, model, size)
        if not session.on_opencl:
            ratio = row["network_ms"] / row["peer_ms"] if "peer_ms" in row else None
            findings.judge(f"{model.stem} over ONNX Runtime", ratio, "at most", 2)
    print_table(
        "Image networks",
        ["Model", "Network, ms", "ONNX Runtime on two threads, ms", "As a filter, ms"],
        ([n, t["network_ms"], t.get("peer_ms"), t["filter_ms"]] for n, t in times.items()),
    )
    findings.times["upscale_1080p_ms"] = upscale_ms = as_filter_ms(session, "upscale", "1920x1080")
    print(f"`upscale` takes 1080p to 4K in {upscale_ms:.1f} ms.")
    if session.ours.is_gpu:
        findings.judge("upscale, 1080p to 4K, ms", upscale_ms, "at most", 16)
