"""Models, tensors and packages that claim too much are refused at once, with little memory."""

import gzip
import resource
import struct
import zipfile
import zlib
from pathlib import Path

import numpy as np
import oracle
import pytest
from onnx import TensorProto, helper, numpy_helper
from test_infer import folder, port, save_model  # noqa: F401

pytestmark = pytest.mark.usefixtures("folder")

LOADS = 'def t by load("t.png")\ndef result_u8 |x, y| { t(x, y) }'


def refusal(cli, arguments):
    """The kernel stops it at 1 GB. The seconds are the processor's, and only end a runaway."""

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    message = cli(*arguments.split(), status=1, preexec_fn=limit).stderr
    assert "not enough memory" not in message, "it believed the claim"
    return message


def npy(shape, length=None):
    text = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}".encode()
    return b"\x93NUMPY\2\0" + struct.pack("<I", length or len(text)) + text + bytes(64)


def tensor(*dims, **fields):
    return TensorProto(name="w", dims=dims, data_type=TensorProto.FLOAT, **fields)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (npy((30000, 30000)), "ends before the tensor does"),
        (npy((2**32, 2**32)), "more than 1073741824 elements"),
        (npy((0, 2**31, 2**31)), "more than 1073741824 elements"),
        (npy((1,) * 7), "more than 6 axes"),
        (npy((1,), length=2**32 - 1), "header is damaged"),
        (tensor(20000, 20000, raw_data=bytes(64)).SerializeToString(), "do not match its shape"),
        (tensor(20000, 20000, float_data=[1]).SerializeToString(), "do not match its shape"),
        (tensor(2**62, 4).SerializeToString(), "more than 1073741824 elements"),
        (b"\x10\1\x4a\xff\xff\xff\xff\7", "not a .npy file or an ONNX tensor"),
    ],
    ids=range(9),
)
def test_tensor(cli, contents, message):
    Path("x.npy").write_bytes(contents)
    assert message in refusal(cli, "infer m.onnx x.npy -o y.npy")


def outside(*dims):
    where = {"external_data": [{"key": "location", "value": "x.npy"}]}
    return tensor(*dims, data_location=TensorProto.EXTERNAL, **where)


def ones(name, *shape):
    return numpy_helper.from_array(np.ones(shape, np.float32), name)


@pytest.mark.parametrize(
    ("nodes", "weights", "shape", "message"),
    [
        (["y Add x w"], [tensor(20000, 20000, raw_data=b"1234")], None, "do not match its shape"),
        (["y Add x w"], [outside(20000, 20000)], None, "cannot be read in full"),
        (["y Add x w"], [outside(30000, 30000)], None, "more than 2 GiB"),
        (["y Relu x"], [], [2**20, 2**20], "more than 1073741824 elements"),
        (["y Add a b"], [ones("a", 15000, 1), ones("b", 15000)], None, "constants"),
        (["y Add a b"], [ones("a", 40000, 1), ones("b", 40000)], None, "more than 1073741824"),
        (["y Relu x"] * 50001, [], None, "more than 50000 nodes"),
    ],
    ids=["weights", "external", "too-heavy", "input", "folded", "too-wide", "nodes"],
)
def test_model(cli, nodes, weights, shape, message):
    nodes = [helper.make_node(op, inputs, [out]) for out, op, *inputs in map(str.split, nodes)]
    save_model("m.onnx", nodes, [port("x", shape)], [port("y")], weights)
    assert message in refusal(cli, "infer m.onnx x.npy -o y.npy")


@pytest.mark.parametrize(
    ("name", "arguments", "limit"),
    [
        ("big.npy", "infer m.onnx big.npy -o y.npy", "8.0"),
        ("big.onnx", "infer big.onnx x.npy -o y.npy", "2.0"),
        ("big.onnx", "classify --model big.onnx --strokes pen", "2.0"),
        ("big.onnx", "apply a.png -o b.png -f big.onnx", "1.0"),
        ("big", "classify --idx big big", "256.0"),
        ("big", "classify --strokes big", "64.0"),
        ("big.mar", "check big.mar", "64.0"),
        ("big.cl", "check big.cl", "256.0"),
        ("big.json", "apply a.png -o b.png --recipe big.json", "16.0"),
    ],
)
def test_huge_file(cli, name, arguments, limit):
    Path("pen").write_text("1,1")
    with open(name, "wb") as sparse:
        sparse.truncate(10 << 30)
    message = refusal(cli, arguments)
    Path(name).unlink()
    assert f"{name}: The file is larger than the limit of {limit}" in message


def test_recipe_of_countless_values(cli):
    Path("r.json").write_text("[" + "1," * 8_000_000 + "1]")
    assert "more than 524288 values" in refusal(cli, "apply a.png -o b.png --recipe r.json")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_idx(cli, pack):
    Path("images").write_bytes(pack(struct.pack(">4I", 0x803, 2**32 - 1, 28, 28) + bytes(784)))
    assert "shorter than its header says" in refusal(cli, "classify --idx images images")


@pytest.mark.parametrize(
    "arguments", [pytest.param("--idx bomb bomb", marks=pytest.mark.slow), "--strokes bomb"]
)
def test_gzip_of_ten_gigabytes(cli, arguments):
    Path("bomb").write_bytes(gzip.compress(bytes(10**6)) * 10**4)
    assert "holds more than" in refusal(cli, f"classify {arguments}")


def package(picture, more=0):
    with zipfile.ZipFile("p.mar", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("p/p.mfg", LOADS)
        for number in range(more):
            archive.writestr(f"p/{number}", "")
        archive.writestr("p/t.png", picture)


@pytest.mark.parametrize(("true", "stated"), [(10, 2**32 - 2), (65 << 20, 10), (65 << 20, None)])
def test_package_size(cli, true, stated):
    package(bytes(true))
    if stated:
        contents = Path("p.mar").read_bytes()
        Path("p.mar").write_bytes(
            contents.replace(struct.pack("<IH", true, 7), struct.pack("<IH", stated, 7))
        )
    assert "unpacks to more than 64 MiB" in refusal(cli, "check p.mar")


def test_package_entries(cli):
    package(b"", more=999)
    assert "more than 1000 files" in refusal(cli, "check p.mar")


@pytest.mark.parametrize("side", [20000, 10**6])
def test_loaded_picture(cli, side):
    oracle.write_png("a.png", oracle.noise(2, 2))
    sound = Path("a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + sound[24:29]
    package(sound[:12] + header + struct.pack(">I", zlib.crc32(header)) + sound[33:])
    assert "p.mar:1:15: error: t.png: " in refusal(cli, "check p.mar")
    assert "“t.png” cannot be loaded" in refusal(cli, "apply a.png -f p.mar -o b.png -b cpu")
