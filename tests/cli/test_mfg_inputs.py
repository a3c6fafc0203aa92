"""What a paint program would give an MFG filter: other layers, and the two current colours."""

import json
from pathlib import Path

import numpy as np
import oracle
import pytest

IMAGE = oracle.noise(40, 30)
BACKENDS = ["reference", "cpu", "opencl"]

# Red from the layer below, green from a row of the one above, and blue from the colours.
STACK = """
let above = sampler<input_u8[1]>(address=.ClampToEdge)
def result_u8 |x, y| {
  let row = rsum(-2..<3) |i| { i32(above(x + i, y).y) }
  let blue = (fore_color().x + back_color().z) * 100.0 * fore_color().w + 0.5
  u8[i32(blue), row / 5, i32(input_u8[-1](x, y).z), 255]
}
"""


def params(cli, text):
    Path("f.mfg").write_text(text)
    listed = json.loads(cli("filters", "f.mfg", "--json").stdout)["filters"][0]["params"]
    return {param["id"]: param for param in listed}


@pytest.mark.parametrize("backend", BACKENDS)
def test_layers_and_colours_are_chosen(apply, backend):
    below, above = oracle.noise(40, 30, seed=2), oracle.noise(40, 30, seed=3)
    oracle.write_png("below.png", below)
    oracle.write_png("above.png", above)
    Path("f.mfg").write_text(STACK)
    padded = np.pad(above[..., 1].astype(int), ((0, 0), (2, 2)), "edge")
    green = sum(padded[:, i : i + 40] for i in range(5)) // 5

    assert (apply("f.mfg", IMAGE, backend=backend) == (0, 0, 100, 255)).all()
    result = apply("f.mfg:layer_below=below.png,fore_color=#0000ff00", IMAGE, backend=backend)
    assert np.array_equal(result[..., 0], below[..., 0])
    assert (result[..., 1:] == (0, 200, 255)).all()
    both = "f.mfg:layer_below=below.png,layer_above=above.png,back_color=#330000"
    result = apply(both, IMAGE, backend=backend)
    assert np.array_equal(result[..., :2], np.dstack([below[..., 0], green]))
    assert (result[..., 2] == 20).all()


def test_a_layer_keeps_16_bits_and_its_alpha(apply):
    layer = oracle.noise(40, 30, 16, alpha=True, seed=2)
    oracle.write_png("layer.png", layer)
    Path("f.mfg").write_text("def result_u16 |x, y| { input_u16[-2](x, y) }")
    result = apply("f.mfg:layer_below_2=layer.png", oracle.noise(40, 30, 16))
    shows = layer[..., 3] > 0
    assert np.array_equal(result[..., 3], layer[..., 3])
    assert np.array_equal(result[shows], layer[shows])


def test_a_layer_is_stretched_over_the_image(apply):
    layer = np.full((3, 10, 4), 255, "uint8")
    layer[:, 5:, :3] = 0
    oracle.write_png("layer.png", layer)
    Path("f.mfg").write_text("def result_u8 |x, y| { input_u8[1](x, y) }")
    result = apply("f.mfg:layer_above=layer.png", IMAGE)
    assert (result[:, :10] == 255).all() and (result[:, 30:] == (0, 0, 0, 255)).all()


def test_a_recipe_names_a_layer_or_leaves_it_out(cli):
    oracle.write_png("in.png", IMAGE)
    Path("f.mfg").write_text(STACK)
    step = {"id": "f.mfg", "params": {"layer_below": "in.png", "layer_above": ""}}
    Path("r.json").write_text(json.dumps({"version": 1, "filters": [step]}))
    cli("apply", "in.png", "--recipe", "r.json", "-o", "out.png")
    assert np.array_equal(oracle.read_png("out.png")[..., 0], IMAGE[..., 0])


def test_a_layer_that_is_no_picture_is_named(cli):
    oracle.write_png("in.png", IMAGE)
    Path("f.mfg").write_text(STACK)
    result = cli("apply", "in.png", "-f", "f.mfg:layer_below=f.mfg", "-o", "out.png", status=1)
    assert "f.mfg” cannot be loaded" in result.stderr
    assert not Path("out.png").exists()


def test_they_are_listed_as_parameters(cli):
    listed = params(cli, STACK)
    assert {name: (param["type"], param["default"]) for name, param in listed.items()} == {
        "layer_above": ("file", ""),
        "layer_below": ("file", ""),
        "fore_color": ("color", "#000000"),
        "back_color": ("color", "#ffffff"),
    }


def test_the_programs_own_parameters_come_first(cli, apply):
    own = "@param_i32 fore_color(SLIDER)\n"
    assert params(cli, STACK + own)["fore-color"]["type"] == "color"

    full = "".join(f"@param_i32 p{i}(SLIDER)\n" for i in range(31))
    assert len(params(cli, STACK + full)) == 31
    assert (apply("f.mfg", IMAGE) == (0, 0, 100, 255)).all()


def test_an_angle_wraps(cli, apply):
    text = """@param_f32 turn(DIRECTION, init=4.0)
def result_u8 |x, y| { u8[*vec3(i32(turn * 40.0 + 128.5)), 255] }"""
    assert params(cli, text)["turn"]["default"] == pytest.approx(4 - 2 * np.pi)
    assert apply("f.mfg", IMAGE)[0, 0, 0] == 37
    assert apply("f.mfg:turn=7.2832", IMAGE)[0, 0, 0] == 168
