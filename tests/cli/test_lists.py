"""A list of numbers as a parameter: on the command line, in recipes and in the list of filters."""

import json
from pathlib import Path

import oracle
import pytest

WEIGHTS = """// param mask: values = 1 2 3
kernel void show(global uchar4 *dst, int width, int height, constant float *mask)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height)
        dst[y * width + x] = (uchar4)(mask[0] * 40, mask[1] * 40, mask[2] * 40, 255);
}
"""


@pytest.fixture(autouse=True)
def files(in_empty_folder):
    Path("w.cl").write_text(WEIGHTS)
    oracle.write_png("in.png", oracle.noise(9, 7))


def test_commas_may_part_the_numbers(cli):
    cli("apply", "in.png", "-f", "w.cl:mask=1/2,0,5,opacity=1", "-o", "out.png")
    assert (oracle.read_png("out.png") == (20, 0, 200, 255)).all()
    result = cli("apply", "in.png", "-f", "w.cl:mask=1/0", "-o", "no.png", status=2)
    assert "up to 4096 numbers" in result.stderr


@pytest.mark.parametrize("mask, red", [([[0.5, 2], [3, 0]], 20), ("4x2x3", 160), ("", 40)])
def test_a_recipe_has_an_array_or_a_text(cli, mask, red):
    step = {"id": "w.cl", "params": {"mask": mask}}
    Path("r.json").write_text(json.dumps({"version": 1, "filters": [step]}))
    cli("apply", "in.png", "--recipe", "r.json", "--allow-native", "-o", "out.png")
    assert (oracle.read_png("out.png") == (red, 80, 120, 255)).all()


def test_it_is_listed_with_what_stands_for_it(cli):
    (param,) = json.loads(cli("filters", "w.cl", "--json").stdout)["filters"][0]["params"]
    assert (param["type"], param["default"], param["placeholder"]) == ("list", "", "1 2 3")
    assert "(default 1 2 3)" in cli("filters", "w.cl").stdout
