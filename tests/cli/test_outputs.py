"""No command loses a file. The unit test "files" has the full disks and the kills."""

import os
import subprocess
from pathlib import Path

import numpy as np
import oracle
import pytest
from test_infer import folder  # noqa: F401

IMAGE = oracle.noise(4, 3)


@pytest.fixture(autouse=True)
def inputs(in_empty_folder):
    os.makedirs("sub/deep")
    for name in "a.png", "b.png", "sub/a.png", "sub/a.bmp":
        oracle.write_png(name, IMAGE)
    os.symlink("a.png", "soft.png")
    os.link("a.png", "hard.png")
    os.symlink("sub/deep", "shortcut")
    Path("paper.mfg").write_text('def t by load("b.png")\ndef result_u8 |x, y| { t(x, y) }')


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def refused(cli, *arguments):
    before = everything()
    message = cli(*arguments, status=2).stderr
    assert everything() == before
    return message


@pytest.mark.parametrize(
    "arguments",
    [
        "a.png -o soft.png",
        "soft.png -o a.png",
        "a.png -o hard.png",
        "a.png -o sub/..//a.png",
        "sub/a.png -o shortcut/../",
        "a.png -o new/../",
        "sub/a.png -o new/../shortcut/newer/../../{name}.png",
        "a.png -f paper.mfg -o b.png",
    ],
)
def test_an_input_by_another_name(cli, arguments):
    assert "add --in-place" in refused(cli, "apply", "-f", "flip", *arguments.split())


@pytest.mark.parametrize(
    "arguments",
    [
        "b.png a.png sub/a.png -o out/",
        "b.png sub/a.png sub/a.bmp -o out/{name}.jpg",
        "a.png b.png -o {name}/../same.png",
        "a.png soft.png --in-place",
    ],
)
def test_two_results_with_one_name(cli, arguments):
    assert "Several inputs" in refused(cli, "apply", *arguments.split())


def test_an_input_is_not_lost_to_another(cli):
    os.symlink("../../b.png", "sub/deep/a.png")
    arguments = ["apply", "a.png", "b.png", "-o", "shortcut", "--in-place"]
    assert "result of another" in refused(cli, *arguments)


def test_infer_spares_its_inputs(cli, folder):  # noqa: F811
    infer = ["infer", "m.onnx", "x.npy", "-o", "y.npy", "-o"]
    assert "add --in-place" in refused(cli, *infer, "./x.npy")
    assert "Several results" in refused(cli, *infer, "./y.npy")
    cli(*infer, "x.npy", "--in-place")
    assert np.load("x.npy").tolist() == [3]


@pytest.mark.parametrize("arguments", ["check paper.mfg --emit opencl", "filters flip"])
def test_full_standard_output(programs, arguments):
    with open("/dev/full", "w") as full:
        command = [programs / "kernlens-cli", *arguments.split()]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, "could not be written" in result.stderr) == (1, True)
