"""Whole image networks against ONNX Runtime, which ./dev test installs in build/test-peer."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PEER = """
import numpy, onnxruntime, sys
session = onnxruntime.InferenceSession(sys.argv[1])
inputs = {session.get_inputs()[0].name: numpy.load("x.npy")}
numpy.save("expected.npy", session.run(None, inputs)[0])
"""

pytestmark = pytest.mark.dataset


@pytest.fixture
def peer(programs):
    python = programs.parent / "test-peer/bin/python"
    if not python.exists():
        give_up = pytest.fail if os.environ.get("KERNLENS_NO_SKIPS") else pytest.skip
        give_up("no ONNX Runtime; ./dev test installs it")
    return python


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("models/selfie-segmentation.onnx", (1, 144, 256, 3)),
        ("tests/models/sub-pixel.onnx", (1, 1, 37, 53)),
        ("tests/models/style.onnx", (1, 3, 37, 53)),
        ("tests/models/u-net.onnx", (1, 3, 36, 52)),
        ("data/models/upscale.onnx", (1, 3, 37, 53)),
        ("tests/models/segformer.onnx", (2, 3, 70, 99)),
        ("tests/models/depth-anything.onnx", (1, 3, 60, 85)),
        ("tests/models/swin2sr.onnx", (1, 3, 24, 40)),
        # The masks are too large to be kept as constants.
        pytest.param("tests/models/swin2sr.onnx", (1, 3, 64, 80), marks=pytest.mark.slow),
    ],
    ids=lambda value: Path(value).stem if isinstance(value, str) else "",
)
def test_every_backend_agrees(cli, peer, request, name, shape):
    model = (request.getfixturevalue("data") if name.startswith("models") else ROOT) / name
    np.save("x.npy", np.random.default_rng(1).random(shape, np.float32))
    subprocess.run([peer, "-c", PEER, model], check=True)
    expected = np.load("expected.npy")
    for backend in "reference", "cpu", "opencl":
        cli("infer", model, "x.npy", "-o", "y.npy", "--overwrite", "--backend", backend)
        result = np.load("y.npy")
        assert result.shape == expected.shape
        assert np.abs(result - expected).max() <= 1e-3 * np.abs(expected).max(), backend
