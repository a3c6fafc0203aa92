"""The same results under a decimal comma, and from files as other systems save them."""

import json
import re
from pathlib import Path

import numpy as np
import oracle
import pytest
from test_infer import folder  # noqa: F401

GAIN = """\
# kernlens: halo=0
@param_f32 gain(SLIDER, min=0.25, max=2.5, init=1.5)
@param_pos at(POINTER)
def result_u8 |x, y| {
  let c = f32(input_u8(x, y)) \\
    * gain * at.x + 0.75
  u8(c)
}
"""
STEP = {"id": "gain.mfg", "params": {"gain": 0.75, "at": "0.5x0.25"}, "opacity": 0.5}
RECIPE = json.dumps({"version": 1, "filters": [STEP]}, indent=1)


@pytest.fixture(autouse=True)
def inputs(in_empty_folder):
    oracle.write_png("in.png", oracle.noise(9, 7))
    Path("gain.mfg").write_text(GAIN)
    Path("r.json").write_text(RECIPE)
    Path("pen.txt").write_text("7; 0.2,0.2 0.8,0.2 0.4,0.9\n")


def outputs(cli, arguments, **options):
    for path in Path().glob("out.*"):
        path.unlink()
    result = cli(*arguments.split(), **options)
    return result.stdout, result.stderr, [path.read_bytes() for path in Path().glob("out.*")]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("apply in.png --recipe r.json -f sharpen:amount=0.5 -o out.png -b cpu", 0),
        pytest.param(
            "apply in.png --recipe r.json -o out.png -b opencl", 0, marks=pytest.mark.slow
        ),
        ("apply in.png -f gain.mfg:gain=2.75 -o out.png", 2),
        ("check gain.mfg --emit opencl", 0),
        ("filters gain.mfg", 0),
        ("filters --json", 0),
        ("devices", 0),
        ("devices --json", 0),
        ("classify in.png -b cpu", 0),
        ("classify --strokes pen.txt -b cpu --json", 0),
        ("infer m.onnx x.npy -o out.npy", 0),
        ("bench --size 9x9 -f sharpen:amount=0.5 -b cpu --runs 1", 0),
        ("bench --size 9x9 -f gain.mfg -b cpu --runs 1 --view 9x9 --json", 0),
    ],
)
@pytest.mark.usefixtures("folder")
def test_decimal_comma(cli, decimal_comma, arguments, status):
    def run(env):
        text, *rest = outputs(cli, arguments, status=status, env=env)
        if "--json" in arguments:
            json.loads(text)
        # Times differ. One with a comma would be left as two numbers.
        if arguments.startswith(("bench", "classify")):
            text = re.sub(r" *\d[\d.]*(e-\d+)?( [µm]s)?", "#", text)
        return text, rest

    assert run(decimal_comma) == run({})


@pytest.mark.parametrize(("mark", "end"), [("\ufeff", "\r\n"), ("", "\r")])
def test_line_ends_and_byte_order_mark(cli, mark, end):
    commands = ["check gain.mfg --emit opencl", "apply in.png --recipe r.json -o out.png"]
    expected = [outputs(cli, command) for command in commands]
    assert not np.array_equal(oracle.read("out.png"), oracle.read("in.png"))
    for name, text in {"gain.mfg": GAIN, "r.json": RECIPE}.items():
        Path(name).write_text(mark + text, newline=end)
    assert [outputs(cli, command) for command in commands] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"version": 3, "steps": []}', "The recipe has version 3, so it needs a newer Kernlens"),
        (RECIPE.replace("gain.mfg", "glow"), "Filter 1: There is no filter"),
        (RECIPE.replace("gain.mfg", "gone.mfg"), "Filter 1: gone.mfg: No such file"),
        ("[" * 200000, "It has more than 4096 lists and objects"),
        ("", "Not a recipe"),
        (RECIPE + RECIPE, "Not valid JSON: more follows its end"),
    ],
    ids=["newer", "unknown", "missing", "nested", "empty", "joined"],
)
def test_refused_recipe_stays_as_it_is(cli, text, message):
    Path("r.json").write_text(text)
    result = cli("apply", "in.png", "--recipe", "r.json", "-o", "out.png", status=1)
    assert f"r.json: {message}" in result.stderr
    assert Path("r.json").read_text() == text
    assert not Path("out.png").exists()
