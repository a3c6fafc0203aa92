"""The benchmark against the peers, on a small image and with stand-ins for them."""

import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

TESTS = Path(__file__).resolve().parents[1]

OPENCV = """
import numpy, oracle
__version__, BORDER_REPLICATE, getNumThreads = "0", 1, lambda: 1
def blur(source, size, dst, borderType):
    dst[:] = numpy.rint(oracle.box_blur(source.astype(float), size[0] // 2 + {mistake}))
"""


@pytest.fixture
def compare(programs):
    def run(opencv, *parts):
        Path("cv2.py").write_text(opencv)
        folders = ["--programs", programs, "--programs", Path(programs).parent / "tests"]
        options = ["--quick", "--size", "120x70", *folders]
        done = subprocess.run(
            [sys.executable, TESTS / "bench/compare.py", "cpu", *parts, *options],
            env=os.environ | {"PYTHONPATH": f"{Path.cwd()}:{TESTS}"},
            stdout=subprocess.PIPE,
            text=True,
        )
        return done, json.loads(Path("bench-cpu.json").read_text())

    return run


def test_a_peer_that_agrees_is_timed_and_drawn(compare):
    done, findings = compare(OPENCV.format(mistake=0), "box", "simple", "slider")
    assert done.returncode == 0
    assert list(findings["times"]["box-blur"]["OpenCV"]) == ["2", "100"]
    assert all(target["holds"] is not None for target in findings["targets"])
    assert "OpenCV" in ElementTree.parse("blur-times-cpu.svg").getroot().itertext()


def test_stacks_and_streams_have_their_targets(compare):
    done, findings = compare("", "linear", "colours", "drafts", "streams")
    assert done.returncode == 0
    assert len(findings["targets"]) == 15 and findings["times"]["colours"]["levels"] == 0


def test_a_peer_that_disagrees_fails_the_run(compare):
    done, _ = compare(OPENCV.format(mistake=1), "box")
    assert done.returncode == 1
    assert "**Failed**: box-blur and OpenCV" in done.stdout


def test_a_missing_peer_and_a_failed_part_are_reported(compare):
    done, findings = compare("raise ImportError('not here')", "mnist", "box")
    assert done.returncode == 1
    assert "**Missing**: OpenCV: not here" in done.stdout
    assert "**Failed**: mnist: models/mnist-8.onnx is not in" in done.stdout
    assert [target["holds"] is None for target in findings["targets"]] == [False, True]
