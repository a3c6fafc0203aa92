"""Models and tensors of other types than float32, and files that only claim to be models."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from PIL import Image
from test_infer import port, save_model

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d' * 32}\nsize 12345\n"


def onnx_type(dtype):
    return numpy_helper.from_array(np.zeros(1, dtype)).data_type


def save_cast(given, wanted):
    node = helper.make_node("Cast", ["x"], ["y"], to=onnx_type(wanted))
    inputs, outputs = [port("x", kind=onnx_type(given))], [port("y", kind=onnx_type(wanted))]
    save_model("m.onnx", [node], inputs, outputs)


@pytest.mark.parametrize(
    "dtype", ["?", "i1", "u1", ">i2", "<u2", "<i4", ">i4", "<u4", ">f2", "<f8"]
)
def test_each_type_keeps_its_values_through_npy_and_pb(cli, dtype):
    array = np.array([[0, 1, -1], [200, -30000, 60000]]).astype(dtype)
    native = array.dtype.newbyteorder("=")
    save_cast(native, native)
    np.save("x.npy", np.asfortranarray(array))
    cli("infer", "m.onnx", "x.npy", "-o", "y.pb")
    cli("infer", "m.onnx", "y.pb", "-o", "y.npy")
    for result in numpy_helper.to_array(onnx.load_tensor("y.pb")), np.load("y.npy"):
        assert result.dtype == native
        assert np.array_equal(result, array)


def test_every_float16_widens_exactly_and_results_round_as_in_numpy(cli):
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    np.save("x.npy", halves)
    save_cast("f2", "f4")
    cli("infer", "m.onnx", "x.npy", "-o", "wide.npy")
    np.testing.assert_array_equal(np.load("wide.npy"), halves.astype("f4"))

    steps = np.append(np.sort(halves[np.isfinite(halves)]).astype("f4"), np.float32(65536))
    ties = (steps[1:] + steps[:-1]) / 2
    near = [np.nextafter(ties, np.float32(side)) for side in (-np.inf, np.inf)]
    singles = np.concatenate([steps, ties, *near, np.float32([np.nan, -np.inf, 1e30])])
    np.save("x.npy", singles)
    save_cast("f4", "f2")
    cli("infer", "m.onnx", "x.npy", "-o", "narrow.npy")
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(np.load("narrow.npy"), singles.astype("f2"))


@pytest.mark.parametrize(
    ("given", "wanted", "words"),
    [
        ("f4", "f2", None),
        ("f2", "f4", None),
        ("i4", "i8", None),
        ("i8", "i4", "must be int32, not int64"),
        ("f4", "?", "must be bool, not float32"),
        ("u1", "f4", "must be float32, not uint8"),
    ],
)
def test_which_tensors_an_input_takes(cli, given, wanted, words):
    save_cast(wanted, wanted)
    np.save("x.npy", np.array([0, 3], given))
    result = cli("infer", "m.onnx", "x.npy", "-o", "y.npy", status=1 if words else 0)
    if words:
        assert words in result.stderr
    else:
        assert np.load("y.npy").dtype == wanted
        assert list(np.load("y.npy")) == [0, 3]


def test_constants_in_the_lists_of_their_types(cli):
    constants = [
        TensorProto(name="a", data_type=TensorProto.FLOAT16, dims=[2], int32_data=[0x3C00, 0xC000]),
        TensorProto(name="b", data_type=TensorProto.BFLOAT16, dims=[1], int32_data=[0xBFC0]),
        TensorProto(name="c", data_type=TensorProto.DOUBLE, dims=[1], double_data=[0.25]),
        TensorProto(name="d", data_type=TensorProto.BOOL, dims=[2], int32_data=[0, 1]),
        TensorProto(name="e", data_type=TensorProto.INT8, dims=[1], int32_data=[-7]),
        TensorProto(name="f", data_type=TensorProto.UINT32, dims=[1], uint64_data=[2**31]),
    ]
    nodes = [
        helper.make_node("Cast", [name], [name * 2], to=TensorProto.FLOAT) for name in "abcdef"
    ]
    nodes.append(helper.make_node("Concat", [name * 2 for name in "abcdef"], ["y"], axis=0))
    save_model("m.onnx", nodes, [], [port("y")], constants)
    cli("infer", "m.onnx", "-o", "y.npy")
    assert list(np.load("y.npy")) == [1, -2, -1.5, 0.25, 0, 1, -7, 2**31]


def save_inverter():
    """In float16 throughout, with its weights in another file."""
    weights = {"w": -np.eye(3).reshape(3, 3, 1, 1), "b": np.ones(3)}
    save_model(
        "m.onnx",
        [helper.make_node("Conv", ["x", "w", "b"], ["y"])],
        *([port(name, [1, 3, "h", "w"], TensorProto.FLOAT16)] for name in "xy"),
        [numpy_helper.from_array(array.astype("f2"), name) for name, array in weights.items()],
        save_as_external_data=True,
        location="weights.bin",
        size_threshold=0,
    )


def test_a_float16_model_is_a_filter(cli):
    pixels = np.random.default_rng(1).integers(0, 256, (20, 30, 3), np.uint8)
    Image.fromarray(pixels).save("in.png")
    save_inverter()
    cli("apply", "in.png", "-o", "out.png", "-f", "m.onnx")
    assert np.array_equal(np.asarray(Image.open("out.png")), 255 - pixels)


def test_booleans_are_a_picture_only_on_the_way_out(cli):
    pixels = np.random.default_rng(1).integers(0, 256, (20, 30, 3), np.uint8)
    Image.fromarray(pixels).save("in.png")
    real, boolean = (port(name, [1, 3, "h", "w"], onnx_type(kind)) for name, kind in ("xf", "b?"))
    half = numpy_helper.from_array(np.float32([0.5]), "half")
    save_model(
        "m.onnx", [helper.make_node("Greater", ["x", "half"], ["b"])], [real], [boolean], [half]
    )
    cli("apply", "in.png", "-o", "out.png", "-f", "m.onnx")
    assert np.array_equal(np.asarray(Image.open("out.png")), 255 * (pixels > 127))

    save_model(
        "m.onnx", [helper.make_node("Cast", ["b"], ["x"], to=TensorProto.FLOAT)], [boolean], [real]
    )
    assert "“b” bool" in cli("apply", "in.png", "-o", "no.png", "-f", "m.onnx", status=1).stderr


def test_a_float16_model_reads_digits(cli):
    weights = np.zeros((784, 10), np.float16)
    weights[:, 6] = 1
    save_model(
        "m.onnx",
        [helper.make_node("Flatten", ["x"], ["f"]), helper.make_node("MatMul", ["f", "w"], ["y"])],
        [port("x", [1, 1, 28, 28], TensorProto.FLOAT16)],
        [port("y", [1, 10], TensorProto.FLOAT16)],
        [numpy_helper.from_array(weights, "w")],
    )
    picture = np.full((60, 60), 255, np.uint8)
    picture[10:50, 28:33] = 0
    Image.fromarray(picture).save("in.png")
    output = json.loads(cli("classify", "in.png", "--model", "m.onnx", "--json").stdout)
    assert output["results"][0]["digit"] == 6


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (POINTER.encode(), "git lfs pull"),
        (b"<!DOCTYPE html>\n<html lang='en'>", "web page"),
        (b"\n" * 300 + b"\t <HTML><body>404", "web page"),
        ("\ufeff\r\n<!doctype html>".encode(), "web page"),
        ("<html>".encode("utf-16"), "web page"),
        (b"version 2 of the notes", "not an ONNX model"),
    ],
    ids=["pointer", "doctype", "spaces", "bom", "utf-16", "other"],
)
def test_a_failed_download_is_called_that(cli, contents, words):
    Path("m.onnx").write_bytes(contents)
    Image.new("RGB", (4, 4)).save("in.png")
    assert words in cli("infer", "m.onnx", "-o", "y.npy", status=1).stderr
    assert words in cli("apply", "in.png", "-o", "out.png", "-f", "m.onnx", status=1).stderr


def test_a_pointer_does_not_pass_for_weights(cli):
    save_inverter()
    Path("weights.bin").write_text(POINTER)
    message = cli("infer", "m.onnx", "-o", "y.npy", status=1).stderr
    assert "weights.bin: This is a Git LFS pointer" in message


def test_a_refusal_looks_into_branches_and_past_external_weights(cli):
    body = helper.make_graph([helper.make_node("Det", ["x"], ["z"])], "body", [], [port("z")])
    save_model(
        "m.onnx",
        [helper.make_node("If", ["c"], ["y"], then_branch=body, else_branch=body)],
        [helper.make_tensor_sequence_value_info("x", TensorProto.FLOAT, None)],
        [port("y")],
        [numpy_helper.from_array(np.ones(2, np.uint64), "c")],
        save_as_external_data=True,
        size_threshold=0,
    )
    message = cli("check", "m.onnx", status=1).stderr
    assert "operators that are not supported: If, Det." in message
    assert "types that are not supported: sequence, uint64" in message
