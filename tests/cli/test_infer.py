"""kernlens-cli infer, with files that NumPy and ONNX's own library write and read."""

import gzip

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from test_classify import BACKENDS, SLOW_OPENCL, SLOW_REFERENCE


def save_model(path, nodes, inputs, outputs, weights=(), **options):
    graph = helper.make_graph(nodes, "test", inputs, outputs, weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)])
    onnx.save_model(model, str(path), **options)


def port(name, shape=None, kind=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, kind, shape)


@pytest.fixture
def folder(tmp_path):
    """Holds x.npy, and m.onnx, which gives back its input and that input's shape."""
    nodes = [helper.make_node("Identity", ["x"], ["y"]), helper.make_node("Shape", ["x"], ["s"])]
    outputs = [port("y"), port("s", kind=TensorProto.INT64)]
    save_model(tmp_path / "m.onnx", nodes, [port("x")], outputs)
    np.save(tmp_path / "x.npy", np.zeros(3, np.float32))
    return tmp_path


@pytest.mark.parametrize(
    "array",
    [
        np.arange(24, dtype="<f4").reshape(2, 3, 4),
        np.arange(24, dtype=">f4").reshape(2, 3, 4),
        np.asfortranarray(np.arange(24, dtype="<f4").reshape(2, 3, 4)),
        np.array(1.5, np.float32),
        np.zeros((0, 3), np.float32),
    ],
    ids=["plain", "big-endian", "fortran", "scalar", "empty"],
)
def test_npy_and_pb_round_trip(cli, folder, array):
    np.save(folder / "x.npy", array)
    cli("infer", "m.onnx", "x.npy", "-o", "y.pb", "-o", "s.npy")
    written = onnx.load_tensor(str(folder / "y.pb"))
    assert written.name == "y"
    assert np.array_equal(numpy_helper.to_array(written), array)
    assert np.load(folder / "s.npy").dtype == np.int64
    assert tuple(np.load(folder / "s.npy")) == array.shape

    cli("infer", "m.onnx", "y.pb", "-o", "y.npy")
    assert np.array_equal(np.load(folder / "y.npy"), array)


@pytest.mark.parametrize("backend", BACKENDS)
def test_external_weights_and_a_symbolic_batch(cli, tmp_path, backend):
    random = np.random.default_rng(1)
    x, w, b = (random.normal(size=size).astype(np.float32) for size in [(5, 40), (40, 30), 30])
    save_model(
        tmp_path / "m.onnx",
        [
            helper.make_node("Gemm", ["x", "w", "b"], ["g"]),
            helper.make_node("Dropout", ["g", "", "training"], ["d", "mask"]),
            helper.make_node("Gather", ["d", "picks"], ["y"], axis=1),
        ],
        [port("x", ["n", 40])],
        [port("y")],
        [
            numpy_helper.from_array(w, "w"),
            numpy_helper.from_array(b, "b"),
            numpy_helper.from_array(np.array(False), "training"),
            numpy_helper.from_array(np.array([3, -1], np.int32), "picks"),
        ],
        save_as_external_data=True,
        location="weights.bin",
        size_threshold=0,
    )
    assert (tmp_path / "m.onnx").stat().st_size < w.nbytes
    np.save(tmp_path / "x.npy", x)
    cli("infer", "m.onnx", "x.npy", "-o", "y.npy", "--backend", backend)
    np.testing.assert_allclose(np.load(tmp_path / "y.npy"), (x @ w + b)[:, [3, -1]], atol=1e-4)


@pytest.mark.parametrize("backend", ["cpu", SLOW_OPENCL, SLOW_REFERENCE])
def test_mnist_8_scores_as_under_onnx_runtime(cli, data, tmp_path, backend):
    def read_idx(name, header_bytes):
        contents = gzip.decompress((data / "mnist" / name).read_bytes())
        return np.frombuffer(contents, np.uint8, offset=header_bytes)

    images = read_idx("t10k-images-idx3-ubyte.gz", 16).reshape(-1, 1, 28, 28)
    np.save(tmp_path / "x.npy", images.astype(np.float32) / 255)
    cli("infer", data / "models" / "mnist-8.onnx", "x.npy", "-o", "y.npy", "-b", backend)
    digits = np.load(tmp_path / "y.npy").argmax(axis=1)
    assert (digits == read_idx("t10k-labels-idx1-ubyte.gz", 8)).sum() == 9890


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("", 2, "Name a model"),
        ("m.onnx x.npy", 2, "-o"),
        ("m.onnx x.npy -o y.txt", 2, "y.txt: The name must end in .npy or .pb"),
        ("m.onnx -o y.npy", 2, "takes 1 tensor, not 0\n  x: float32"),
        ("m.onnx x.npy -o y.npy -o b.npy -o c.npy", 2, "has 2 outputs, not 3"),
        ("m.onnx x.npy -o y.npy -b abacus", 2, "abacus"),
        ("absent.onnx x.npy -o y.npy", 1, "absent.onnx"),
        ("x.npy x.npy -o y.npy", 1, "x.npy: This is not an ONNX model"),
        ("m.onnx m.onnx -o y.npy", 1, "m.onnx: This is not a .npy file"),
        ("m.onnx complex.npy -o y.npy", 1, "complex.npy: The type '<c8' is not supported"),
        ("m.onnx double.npy -o y.npy", 1, "must be float32, not float64"),
        ("m.onnx long.npy -o y.npy", 1, "must be float32, not int64"),
        ("m.onnx cut.npy -o y.npy", 1, "cut.npy: The file ends before"),
        ("m.onnx x.npy -o absent/y.npy", 1, "absent/y.npy"),
        ("custom.onnx x.npy -o y.npy", 1, "not supported: org.example.Relu"),
    ],
)
def test_failures_name_their_cause(cli, folder, arguments, status, words):
    np.save(folder / "double.npy", np.zeros(3))
    np.save(folder / "complex.npy", np.zeros(3, np.complex64))
    np.save(folder / "long.npy", np.zeros(3, np.int64))
    (folder / "cut.npy").write_bytes((folder / "x.npy").read_bytes()[:-1])
    custom = helper.make_node("Relu", ["x"], ["y"], domain="org.example")
    save_model(folder / "custom.onnx", [custom], [port("x")], [port("y")])
    assert words in cli("infer", *arguments.split(), status=status).stderr
    assert not (folder / "y.npy").exists()
