"""What a user's filter takes besides the photo, and an MFG filter turned into a .cl one."""

from pathlib import Path

import pytest
from driver import wait_for, xdotool
from PIL import Image
from test_editor import LIFT, PHOTO, code, set_value, wait_for_colour

LAYER = """def result_u8 |x, y| {
  let below = input_u8[-1](x, y)
  ifel(below.w > 0, below, u8(back_color() * 255.0))
}
"""
# Its two tensors need no new value while only the layer changes.
KEPT = "@bounds(1) def first |i| { input_u8[-1](0, 0) }\ndef result_u8 |x, y| { first(0) }\n"
PAPER = 'def sheet by load("sheet.png")\ndef result_u8 |x, y| { sheet(0, 0) }\n'
WEIGHTS = """// param mask: values = 1 2 3 "Weights"
kernel void show(global uchar4 *dst, int width, int height, constant float *mask)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height)
        dst[y * width + x] = (uchar4)(mask[0] * 40, mask[1] * 40, mask[2] * 40, 255);
}
"""


def paint(name, colour):
    Image.new("RGB", (8, 8), colour).save(name)


@pytest.fixture(autouse=True)
def photo(in_empty_folder):
    Image.new("RGB", (96, 64), PHOTO).save("photo.png")


def start_with(start, name, text, settings=""):
    Path(name).write_text(text)
    return start("photo.png", "-f", name + settings)


def choose_layer(window, name, colour):
    paint(name, colour)
    window.activate("Layer Below")
    window.choose_file("Open Picture", name)
    wait_for_colour(window, *colour)


def test_a_layer_is_chosen_and_removed(start):
    window = start_with(start, "layer.mfg", LAYER, ":back_color=#204060")
    wait_for_colour(window, 32, 64, 96)
    choose_layer(window, "green.png", (0, 200, 0))
    window.activate("Remove Picture")
    wait_for_colour(window, 32, 64, 96)


@pytest.mark.slow
def test_another_layer_outdates_the_tensors(start):
    paint("red.png", (200, 0, 0))
    window = start_with(start, "kept.mfg", KEPT, ":layer_below=red.png")
    wait_for_colour(window, 200, 0, 0)
    choose_layer(window, "green.png", (0, 200, 0))


def test_a_loaded_picture_is_watched(start):
    paint("Sheet.png", (200, 0, 0))
    window = start_with(start, "paper.mfg", PAPER)
    wait_for_colour(window, 200, 0, 0)
    paint("Sheet.png", (0, 0, 200))
    wait_for_colour(window, 0, 0, 200)

    xdotool("key", "F4")
    Path("paper.mfg").write_text(PAPER.replace("sheet.png", "later.png"))
    window.wait_for_text("has no such file")
    paint("later.png", (0, 200, 0))
    wait_for_colour(window, 0, 200, 0)


def test_a_list_is_typed(start):
    window = start_with(start, "weights.cl", WEIGHTS)
    wait_for_colour(window, 40, 80, 120)

    window.enter("Weights", "[1/2, 0, 5, 1]", role="text")
    wait_for_colour(window, 20, 0, 200)
    window.wait_for_text("2 × 2")
    window.enter("Weights", "1 two", role="text")
    window.wait_for_text("Not a list of numbers")
    wait_for_colour(window, 20, 0, 200)
    window.enter("Weights", "", role="text")
    wait_for_colour(window, 40, 80, 120)


def test_an_mfg_filter_becomes_a_cl_filter(start):
    window = start_with(start, "lift.mfg", LIFT, ":lift=30")
    red, green, blue = PHOTO
    xdotool("key", "F4")
    window.find("Source Code")
    window.choose_from_menu("Convert to OpenCL", "More Ways to Save")
    wait_for(lambda: "kernel void fill_result(" in code(window), "the kernel")
    window.wait_for_text("lift.cl")
    window.wait_for_value("Lift", 30)
    set_value(window, "Lift", 40)
    wait_for_colour(window, red, green, blue + 40)
    assert Path("lift.mfg").read_text() == LIFT

    window.activate("Undo")
    window.wait_for_value("Lift", 30)
    window.activate("Undo")
    wait_for(lambda: window.activate("Edit") or code(window) == LIFT, "the MFG filter again")
