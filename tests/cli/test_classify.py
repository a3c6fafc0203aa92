"""kernlens-cli classify: our model's accuracy, pictures, and other people's models."""

import gzip
import json
import struct
import subprocess
from pathlib import Path

import handwriting
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

BACKENDS = ["reference", "cpu", "opencl"]
FIRST_UNSEEN_PEN_LINE = 5996

# For a whole data set, these can take minutes.
SLOW_REFERENCE = pytest.param("reference", marks=pytest.mark.slow)
SLOW_OPENCL = pytest.param("opencl", marks=pytest.mark.slow)


@pytest.fixture
def classify(cli):
    return lambda *arguments, **options: json.loads(
        cli("classify", *arguments, "--json", **options).stdout
    )


def digits(report):
    return [result["digit"] for result in report["results"]]


def mnist(data):
    return ["--idx", *(data / f"mnist/t10k-{n}-ubyte.gz" for n in ("images-idx3", "labels-idx1"))]


@pytest.mark.dataset
@pytest.mark.parametrize("backend", ["cpu", SLOW_OPENCL, SLOW_REFERENCE])
def test_mnist(classify, data, backend):
    report = classify(*mnist(data), "--backend", backend, timeout=1500)
    assert len(report["results"]) == 10000
    assert report["accuracy"] >= 0.9975


@pytest.mark.dataset
@pytest.mark.parametrize("backend", ["cpu", "opencl", SLOW_REFERENCE])
def test_mnist_8(classify, data, backend):
    model = data / "models/mnist-8.onnx"
    assert classify(*mnist(data), "--model", model, "--backend", backend)["accuracy"] == 0.989


@pytest.mark.dataset
@pytest.mark.parametrize("backend", ["cpu", SLOW_OPENCL])
def test_unseen_writers(classify, data, backend):
    def shrink(word):
        point = word.rstrip(";")
        if "," not in point:
            return word
        return (
            ",".join(f"{0.6 + 0.4 * float(n):.5f}" for n in point.split(",")) + word[len(point) :]
        )

    with gzip.open(data / "pen-digits/pen-digits-train.txt.gz", "rt") as file:
        lines = file.read().splitlines()[FIRST_UNSEEN_PEN_LINE:]
    Path("whole.txt").write_text("\n".join(lines))
    Path("corner.txt").write_text("\n".join(" ".join(map(shrink, x.split())) for x in lines))
    whole, corner = (
        classify("--strokes", name, "--backend", backend)["accuracy"]
        for name in ("whole.txt", "corner.txt")
    )
    assert whole >= 0.992
    assert abs(whole - corner) <= 0.003


@pytest.mark.parametrize("backend", BACKENDS)
def test_strokes(classify, backend):
    lines = [
        "; " + "; ".join(" ".join(f"{x:.3f},{y:.3f}" for x, y in stroke) for stroke in strokes)
        for strokes in handwriting.STROKES
    ]
    Path("in.txt.gz").write_bytes(gzip.compress("\n".join([*lines, ";"]).encode()))
    report = classify("--strokes", "in.txt.gz", "--backend", backend)
    assert digits(report) == [*range(10), None]
    assert [sum(r["scores"]) for r in report["results"]] == pytest.approx([1] * 10 + [0], abs=1e-5)
    assert "accuracy" not in report
    assert report["median_us"] > 0


def on_a_page(digit):
    page = np.random.default_rng(digit).normal(170, 5, (600, 900)) + np.linspace(-30, 30, 900)
    page[350:550, 80:280] *= (
        np.asarray(handwriting.picture(digit, 255, 90, pen=0.02, mode="L")) / 255
    )
    return Image.fromarray(page.astype(np.uint8))


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
@pytest.mark.parametrize(
    "draw",
    [
        handwriting.picture,
        lambda digit: handwriting.picture(digit, "black", "white", side=28, pen=0.09),
        lambda digit: handwriting.picture(digit, (0, 0, 0, 0), "black", mode="RGBA"),
        lambda digit: handwriting.picture(digit, (255, 255, 255, 0), "white", mode="RGBA"),
        on_a_page,
    ],
    ids=["dark", "light", "black-on-clear", "white-on-clear", "gray-paper"],
)
def test_pictures(classify, backend, draw):
    for digit in range(10):
        draw(digit).save(f"{digit}.png")
    Image.new("RGB", (50, 50), "gray").save("blank.png")
    names = [f"{name}.png" for name in (*range(10), "blank")]
    assert digits(classify(*names, "--backend", backend)) == [*range(10), None]


@pytest.mark.parametrize(("paper", "ink"), [(0, 255), (255, 0)])
def test_bold_digit_with_no_margin(classify, paper, ink):
    """It has more ink than paper."""
    for digit in (0, 6, 8):
        bounds = handwriting.picture(digit, 0, 255, pen=0.13, mode="L").getbbox()
        handwriting.picture(digit, paper, ink, pen=0.13, mode="L").crop(bounds).save(f"{digit}.png")
    assert digits(classify("0.png", "6.png", "8.png")) == [0, 6, 8]


def test_goes_on_past_a_bad_picture(cli):
    handwriting.picture(4).save("4.jpg")
    result = cli("classify", "gone.png", "4.jpg", status=1)
    assert result.stdout.startswith("4.jpg: 4 (")
    assert "gone.png" in result.stderr


IMAGES = np.random.default_rng(1).integers(0, 256, (7, 784), dtype=np.uint8)
WEIGHTS = np.random.default_rng(2).normal(0, 0.1, (784, 10)).astype(np.float32)


def write_linear_model(shape, last="Identity", gain=1.0, classes=10):
    Path("images").write_bytes(struct.pack(">4I", 0x803, 7, 28, 28) + IMAGES.tobytes())
    Path("labels").write_bytes(struct.pack(">2I", 0x801, 7) + bytes(7))
    nodes = [
        helper.make_node("Reshape", ["x", "rows"], ["flat"]),
        helper.make_node("MatMul", ["flat", "weights"], ["logits"]),
    ]
    if last == "hidden Softmax":
        nodes.append(helper.make_node("Softmax", ["logits"], ["scores"]))
        nodes.append(helper.make_node("Mul", ["scores", "one"], ["y"]))
    else:
        nodes.append(helper.make_node(last, ["logits"], ["y"]))
    constants = {
        "rows": np.array([-1, 784]),
        "weights": WEIGHTS[:, :classes] * np.float32(gain),
        "one": np.ones(1, np.float32),
    }
    graph = helper.make_graph(
        nodes,
        "digits",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), "model.onnx")


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("shape", "last", "input_range"),
    [
        ([1, 1, 28, 28], "Identity", "1"),
        (["N", 28, 28, 1], "Softmax", "255"),
        (["N", 784], "LogSoftmax", "mnist"),
        ([3, 1, 28, 28], "Softmax", "1"),
        ([16, 784], "hidden Softmax", "mnist"),
        (["N", 1, "H", "W"], "Identity", "255"),
        ([784], "Identity", "1"),
    ],
    ids=str,
)
def test_other_exports(classify, backend, shape, last, input_range):
    gain = 1 / 255 if input_range == "255" else 1
    write_linear_model(shape, last, gain)
    values = {"1": IMAGES / 255, "255": IMAGES, "mnist": (IMAGES / 255 - 0.1307) / 0.3081}
    odds = np.exp(values[input_range] @ WEIGHTS.astype(float) * gain)
    options = ["--model", "model.onnx", "--input-range", input_range, "--backend", backend]
    report = classify("--idx", "images", "labels", *options)
    scores = [result["scores"] for result in report["results"]]
    assert np.allclose(scores, odds / odds.sum(1, keepdims=True), atol=1e-4)
    assert report["accuracy"] == np.mean(odds.argmax(1) == 0)


@pytest.mark.parametrize("backend", BACKENDS)
def test_only_an_empty_image_is_blank(classify, backend):
    write_linear_model([1, 784])
    images = np.zeros((7, 784), np.uint8)
    images[1, 0] = images[4, -1] = 1
    Path("images").write_bytes(struct.pack(">4I", 0x803, 7, 28, 28) + images.tobytes())
    report = classify("--idx", "images", "labels", "--model", "model.onnx", "--backend", backend)
    expected = [None, WEIGHTS[0].argmax(), None, None, WEIGHTS[-1].argmax(), None, None]
    assert digits(report) == expected


@pytest.mark.slow
def test_softmax_kernel_under_oclgrind(programs):
    write_linear_model([1, 784])
    simulator = ["oclgrind", "--data-races", "--max-wgsize", "256", "--log", "log"]
    options = ["--idx", "images", "labels", "--model", "model.onnx", "--backend", "opencl"]
    subprocess.run([*simulator, programs / "kernlens-cli", "classify", *options], check=True)
    assert Path("log").read_text() == ""


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"shape": [1, 3, 28, 28]}, "its input is float32 [1, 3, 28, 28]"),
        ({"shape": [1, 784], "classes": 7}, "its output is [1, 7]"),
        ({"shape": [1, 784], "last": "Acosh"}, "Acosh"),
        ({"shape": [1, 784], "gain": np.nan}, "not numbers"),
    ],
    ids=["colour", "classes", "operator", "nan"],
)
def test_unsuitable_models(cli, model, message):
    write_linear_model(**model)
    result = cli("classify", "--idx", "images", "labels", "--model", "model.onnx", status=1)
    assert result.stderr.count("model.onnx: ") == 1
    assert message in result.stderr


@pytest.mark.parametrize("arguments", ["", "--idx a", "a --strokes b", "a --input-range 100"])
def test_wrong_usage(cli, arguments):
    assert cli("classify", *arguments.split(), status=2).stdout == ""
