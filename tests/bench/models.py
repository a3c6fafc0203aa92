"""The part of the benchmark that runs image-to-image networks, alone and as filters."""

import json
import resource
import subprocess
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from network import OnnxRuntime
from ours import program
from peers import median_ms
from session import Session, print_table
from sizes import write_bmp

ROOT = Path(__file__).resolve().parents[2]
WIDTH, HEIGHT = 960, 540
TARGETS = {"network": 1.1, "filter": 1.4}  # times ONNX Runtime's time


def as_filter_ms(session: Session, name: str, size: str) -> float:
    """From resident pixels to resident pixels, with the conversions and the tiles' overlap."""
    options = ["--backend", session.findings.backend, "--runs", str(session.runs(cpu=5, gpu=21))]
    command = [program("kernlens-cli"), "bench", "--size", size, "-f", name, "--json", *options]
    (result,) = json.loads(subprocess.check_output(command))["results"]
    session.findings.agree(f"{Path(name).stem} and reference", result["max_difference"], 1)
    return float(result["compute_ms"])


def upscale_processor_s(session: Session) -> float:
    """Of all the threads of a whole process, from a BMP file to another."""
    source, target = session.folder / "small.bmp", session.folder / "large.bmp"
    height, width, _ = session.source.shape
    write_bmp(source, session.source, width, height)
    command = [program("kernlens-cli"), "apply", str(source), "-o", str(target)]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*command, "-f", "upscale", "--backend", "cpu"], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    source.unlink()
    target.unlink()
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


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


def compare_as_filter_too(
    session: Session, model: Path, shape: tuple[int, ...]
) -> dict[str, float]:
    """A small model takes turns with its peer, since a shared processor's pace comes and goes."""
    is_small = shape[-1] != WIDTH
    size = f"{shape[2]}x{shape[1]}" if is_small else f"{WIDTH}x{HEIGHT}"
    defaults = f"{model}:range=1,output-range=auto"
    turns = [
        compare(session, model, shape) | {"filter_ms": as_filter_ms(session, defaults, size)}
        for _ in range(session.runs(cpu=9, gpu=1) if is_small else 1)
    ]
    return {key: median(turn[key] for turn in turns) for key in turns[0]}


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
        times[model.stem] = row = compare_as_filter_too(session, model, shape)
        if not session.on_opencl:
            for form, limit in TARGETS.items():
                ratio = row[f"{form}_ms"] / row["peer_ms"] if "peer_ms" in row else None
                findings.judge(f"{model.stem}, {form} over ONNX Runtime", ratio, "at most", limit)
    print_table(
        "Image networks",
        ["Model", "Network, ms", "ONNX Runtime on two threads, ms", "As a filter, ms"],
        ([n, t["network_ms"], t.get("peer_ms"), t["filter_ms"]] for n, t in times.items()),
    )
    findings.times["upscale_1080p_ms"] = upscale_ms = as_filter_ms(session, "upscale", "1920x1080")
    print(f"`upscale` takes 1080p to 4K in {upscale_ms:.1f} ms.")
    if session.ours.is_gpu:
        findings.judge("upscale, 1080p to 4K, ms", upscale_ms, "at most", 16)
    if not session.on_opencl:
        findings.times["upscale_processor_s"] = seconds = upscale_processor_s(session)
        print(f"At {findings.size}, `upscale` takes {seconds:.1f} s of processor time.")
