"""No command loses a file. The unit test "files" has the full disks and the kills."""

import os
import pty
import re
import signal
import subprocess
import time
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
        "a.png -f paper.mfg -o b.png --overwrite",
        "a.png -o soft.png --overwrite",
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


@pytest.mark.parametrize(
    "arguments",
    [
        "-o a.png b.png",
        "sub/a.bmp -o {name}.png",
        "b.png a.png -o sub/",
        "b.png a.png -o new/../sub/",
        "b.png a.png -o sub/ --in-place",
    ],
)
def test_an_old_file_is_not_replaced_unasked(cli, arguments):
    said = refused(cli, "apply", "-f", "invert", *arguments.split())
    assert "a.png” exists" in said and "--overwrite" in said


def test_overwrite_or_skip(cli):
    command = ["apply", "a.png", "b.png", "-f", "flip", "-o", "sub/"]
    assert "either" in refused(cli, *command, "--overwrite", "--skip-existing")
    assert "Skipped 1 output" in cli(*command, "--skip-existing").stderr
    assert np.array_equal(oracle.read("sub/a.png"), IMAGE)
    assert np.array_equal(oracle.read("sub/b.png"), np.fliplr(IMAGE))
    assert "Skipped 2 outputs" in cli(*command, "--skip-existing").stderr
    cli(*command, "--overwrite")
    assert np.array_equal(oracle.read("sub/a.png"), np.fliplr(IMAGE))


def test_an_empty_file_needs_no_leave(cli):
    Path("empty.png").touch()
    cli("apply", "a.png", "-o", "empty.png")
    assert np.array_equal(oracle.read("empty.png"), IMAGE)


@pytest.mark.parametrize(("answer", "status"), [("y", 0), (" YES", 0), ("", 2), ("n", 2)])
def test_a_terminal_is_asked(programs, answer, status):
    ours, theirs = pty.openpty()
    os.write(ours, f"{answer}\n".encode())
    command = [programs / "kernlens-cli", "apply", "a.png", "-f", "flip", "-o", "b.png"]
    assert subprocess.run(command, stdin=theirs, stderr=theirs, timeout=60).returncode == status
    shown = b""
    while b"[y/N]" not in shown:
        shown += os.read(ours, 4096)
    assert np.array_equal(oracle.read("b.png"), IMAGE) == (status == 2)


def test_infer_spares_old_files(cli, folder):  # noqa: F811
    infer = ["infer", "m.onnx", "x.npy", "-o", "y.npy", "-o", "z.npy"]
    Path("y.npy").write_text("old")
    assert "--overwrite" in refused(cli, *infer)
    cli(*infer, "--skip-existing")
    assert (Path("y.npy").read_text(), np.load("z.npy").tolist()) == ("old", [3])
    cli(*infer, "--overwrite")
    assert np.load("y.npy").size > 0
    assert "no folder" in cli("infer", "missing.onnx", "-o", "nowhere/y.npy", status=1).stderr


CRASH = """kernel void f(global uchar4 *s, global uchar4 *d, int w, int h)
{ *(volatile global int *)0 = 1; }"""


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("nowhere/out.png", "There is no folder “nowhere”"),
        ("a.png/new/", "Not a directory"),
        ("out.webp", "WebP holds at most"),
    ],
)
def test_what_can_be_known_is_checked_before_filtering(cli, output, cause):
    """The filter would crash."""
    oracle.write_png("wide.png", oracle.noise(16384, 1))
    Path("crash.cl").write_text(CRASH)
    assert cause in cli("apply", "wide.png", "-f", "crash.cl", "-o", output, status=1).stderr


@pytest.mark.parametrize("backend", ["auto", "cpu"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_tells_what_was_done(programs, number, backend):
    """The third input is a pipe, at which the batch waits."""
    os.mkfifo("c.png")
    command = [programs / "kernlens-cli", "apply", "a.png", "b.png", "c.png", "-o", "out/"]
    process = subprocess.Popen(
        [*command, "--backend", backend],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    while not (Path("out/a.png").exists() and Path("out/b.png").exists()):
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(number)
    said = process.communicate(timeout=60)[1]
    assert process.returncode == -number
    assert re.search("Stopped, with 2 of 3 files written\n  out/a.png to out/b.png\n$", said)
    assert sorted(os.listdir("out")) == ["a.png", "b.png"]
