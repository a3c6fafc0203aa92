"""check --emit filter. The unit test mfg-to-cl has the bundled filters and random programs."""

from pathlib import Path

import numpy as np
import oracle
import pytest

PROGRAMS = Path(__file__).parents[1] / "bench/programs"
IMAGE = oracle.noise(61, 43)


def convert(cli, path):
    text = cli("check", path, "--emit", "filter").stdout
    Path("made.cl").write_text(text)
    return text


def test_it_reads_like_the_program(cli, apply):
    text = convert(cli, PROGRAMS / "gaussian.mfg")
    for line in (
        '// param W: int 2..100 = 5 "Width"',
        "// bind weights: scratch 2 * W + 1",
        "// bind rows: scratch width x height",
        "    const int taps = 2 * W + 1;",
        "    for (int j = 0; j < taps; j++) {",
        "        const uchar4 pixel = input[nearest(x + i - W, y, width, height)];",
    ):
        assert line in text.splitlines()
    assert cli("check", "made.cl").stderr == ""
    expected = apply(f"{PROGRAMS}/gaussian.mfg:W=9", IMAGE).astype(int)
    assert np.abs(apply("made.cl:W=9", IMAGE, backend="opencl") - expected).max() <= 1


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(PROGRAMS.rglob("*.mfg")), ids=lambda path: path.stem)
def test_the_benchmarks_give_the_same_picture(cli, apply, path):
    convert(cli, path)
    expected = apply(str(path), IMAGE, backend="opencl").astype(int)
    assert np.abs(apply("made.cl", IMAGE, backend="opencl") - expected).max() <= 1


def test_what_cannot_be_converted_is_refused(cli):
    Path("wild.mfg").write_text(
        "@bounds(input_u8.sum |x, y, c| { i32(c.x) }) def wild |i| { i }\n"
        "def result_u8 |x, y| { u8(vec4(wild(x))) }\n"
    )
    result = cli("check", "wild.mfg", "--emit", "filter", status=1)
    assert "wild.mfg: " in result.stderr and "“wild”" in result.stderr and not result.stdout

    Path("plain.cl").write_text("")
    assert "Only an MFG filter" in cli("check", "plain.cl", "--emit", "filter", status=2).stderr
