"""The MFG compiler from the command line: its passes, its report, false hints and native code."""

import re
from pathlib import Path

import numpy as np
import oracle
import pytest

ROOT = Path(__file__).parents[2]
BLUR = ROOT / "tests/bench/programs/two-pass-blur.mfg"
GAUSSIAN = ROOT / "tests/bench/programs/gaussian.mfg"
PASS_LIST = (
    "lower, pixels, reductions, nests, ranges, loops, invariants, windows, taps, unroll, tables, "
    "unused, storage, arithmetic, uniforms, fusion, addresses"
)
PASSES = PASS_LIST.split(", ")

SHIFT = """let source = sampler<input_u8>(address=.ClampToEdge)
def result_u8 |x, y| { source(x + 9, y - 9) }
"""
FADE = "def result_u8 |x, y| { u8(i32(input_u8(x, y)) / [1, 1, 1, 2]) }\n"


def picture(cli, program, backend="cpu", **env):
    """What the program makes of opaque noise that is large enough for several tiles."""
    oracle.write_png("in.png", oracle.noise(301, 203))
    cli("apply", "in.png", "-f", program, "-b", backend, "-o", "out.png", "--overwrite", env=env)
    return oracle.read_png("out.png")


def ir_after(cli, name):
    return cli("check", BLUR, "--emit", "ir", "--after", name).stdout


def report(cli, program):
    """The sentences of --explain, by their heading."""
    text = cli("check", program, "--explain").stdout
    return dict(re.findall(r"^(\S.*)\n((?: .*\n)*)", text, re.MULTILINE))


@pytest.mark.parametrize("name", PASSES)
def test_each_pass_leaves_a_program(cli, name):
    text = ir_after(cli, name)
    assert re.search(r"^tensor result_u8\b", text, re.MULTILINE)
    assert ("slide add" in text) == (PASSES.index(name) >= PASSES.index("windows"))


def test_reductions_become_sliding_windows(cli):
    lowered, slid = ir_after(cli, "lower"), ir_after(cli, "windows")
    assert re.findall(r"= loop .*# (\w+)", lowered) == ["rx", "ry"]
    assert len(re.findall(r"fold %\d+ by add", lowered)) == 2 * 4
    assert re.findall(r"slide add over \w+ at (\w)", slid) == ["x", "y"]
    assert "= loop" not in slid


def test_ir_is_of_the_last_pass_by_default(cli):
    assert cli("check", BLUR, "--emit", "ir").stdout == ir_after(cli, PASSES[-1])


def test_unknown_pass_is_told_the_real_ones(cli):
    result = cli("check", BLUR, "--emit", "ir", "--after", "magic", status=2)
    assert f"“magic”. Choose from: {PASS_LIST}\n" in result.stderr
    assert result.stdout == ""


def test_after_needs_ir(cli):
    assert "--emit ir" in cli("check", BLUR, "--after", "lower", status=2).stderr


def test_completion_offers_every_pass():
    script = (ROOT / "data/kernlens.bash").read_text()
    (words,) = re.findall(r"--after\)\s+_kernlens_offer_words ([^;]*)", script)
    assert re.findall(r"\w+", words) == PASSES


def test_report_tells_of_sliding_sums_and_rings(cli):
    said = report(cli, BLUR)
    assert "The sum over rx slides" in said["rows"]
    assert "The sum over ry slides" in said["result_u8"]
    assert "kept in a ring" in said["rows"]
    assert "cannot slide" not in "".join(said.values())


def test_report_tells_what_stood_in_the_way(cli):
    said = report(cli, GAUSSIAN)
    for tensor, counter in ("rows", "i"), ("result_u8", "j"):
        assert f"over {counter} cannot slide: a term depends on the counter" in said[tensor]


@pytest.mark.parametrize(
    ("code", "hint", "warning"),
    [(SHIFT, "halo=1", "reads farther"), (FADE, "alpha=kept", "opaque image transparent")],
    ids=["halo", "alpha"],
)
def test_false_hint_is_reported_and_ignored(cli, code, hint, warning):
    Path("plain.mfg").write_text(code)
    Path("hinted.mfg").write_text(f"# kernlens: {hint}\n{code}")
    assert cli("check", "plain.mfg").stderr == ""
    assert re.search(rf"hinted.mfg:1:\d+: warning: .*{warning}", cli("check", "hinted.mfg").stderr)
    assert np.array_equal(picture(cli, "hinted.mfg"), picture(cli, "plain.mfg"))


def test_true_hints_give_no_warning(cli):
    Path("hinted.mfg").write_text(f"# kernlens: halo=9 alpha=kept\n{SHIFT}")
    assert cli("check", "hinted.mfg").stderr == ""


@pytest.mark.parametrize("program", [BLUR, GAUSSIAN], ids=["i32", "f32"])
def test_native_code_and_interpreter_agree(cli, programs, program):
    if not (programs / "kernlens-native.so").exists():
        pytest.skip("built without LLVM")
    interpreted = picture(cli, program, KERNLENS_NATIVE="0")
    native = picture(cli, program, KERNLENS_NATIVE="1")
    assert np.array_equal(interpreted, native)


@pytest.mark.parametrize("name", ["lower", "windows"])
def test_stopping_early_keeps_the_picture(cli, name):
    expected = picture(cli, BLUR, "reference")
    assert np.array_equal(picture(cli, BLUR, KERNLENS_LAST_PASS=name), expected)


def test_a_misspelt_last_pass_is_reported(cli):
    assert (
        "There is no pass “widows”"
        in cli("check", BLUR, env={"KERNLENS_LAST_PASS": "widows"}).stderr
    )
    assert cli("check", BLUR, env={"KERNLENS_LAST_PASS": "Windows"}).stderr == ""
