"""The drawer under the editor's text: values, prints, kernels, work-groups and races."""

from pathlib import Path

import pytest
from driver import wait_for, xdotool
from PIL import Image
from test_editor import LIFT, SWAP, code, edit, save_by_rename

slow = pytest.mark.slow

STAGES = """let [w, h] = input_u8.extent()
@bounds(w, h) def ramp |x, y| { f32(x) + f32(y) / 100.0 }
@bounds(4) def steps |i| { 10 * i - 5 }
def result_u8 |x, y| { u8[i32(ramp(x, y)), steps(3), 0, 255] }
"""
COUNTING = """// bind counts: scratch 256
kernel void count(global const uchar4 *src, global int *counts, int width, int height)
{
int x = get_global_id(0), y = get_global_id(1);
if (x < width && y < height) atomic_inc(&counts[src[y * width + x].x]);
}
"""
TILED = "#define SIDE 8\n" + SWAP.replace(
    "kernel", "kernel __attribute__((reqd_work_group_size(SIDE, SIDE, 1)))"
)


@pytest.fixture(autouse=True)
def photo(in_empty_folder):
    Image.new("RGB", (96, 64), (200, 100, 40)).save("photo.png")


def show_tensor(window, index):
    window.click("Result", "label")
    xdotool("sleep", 0.5, "key", *["Down"] * index, "Return")


def test_a_pixel_in_each_tensor(start):
    window = edit(start, "stages.mfg", STAGES)
    window.click_at(*window.point(window.preview))
    window.wait_for_text("from -5 to 25")
    x, y = (int(window.value(f"{name} of the Pixel")) for name in ("Column", "Row"))
    assert abs(x - 48) <= 1
    assert abs(y - 32) <= 1
    assert {"200, 100, 40, 255", f"{x}.{y}", "f32 · 96 × 64", f"0, 25, {x}, 255"} <= set(
        window.texts()
    )

    window.enter("Column of the Pixel", "7")
    window.wait_for_text(f"7.{y}")
    save_by_rename("stages.mfg", STAGES.replace("f32(x) +", "f32(x + 10) +"))
    window.wait_for_text(f"17.{y}")

    helpers = len(window.helpers())
    window.click("Values", "label")
    wait_for(lambda: len(window.helpers()) < helpers, "the study's helper to end")


def test_a_tensor_says_what_it_is(start):
    window = edit(start, "stages.mfg", STAGES)
    show_tensor(window, 1)
    window.wait_for_text("f32 · 96 × 64 · from 0 to 95.63")


def test_buffers_of_an_opencl_filter(start):
    window = edit(start, "k.cl", COUNTING + SWAP + SWAP.replace("swap", "back"))
    window.click_at(*window.point(window.preview))
    window.wait_for_text(f"from 0 to {96 * 64}")
    assert {"counts", "int · 256", "40, 100, 200, 255", "uchar4 · 96 × 64"} <= set(window.texts())
    show_tensor(window, 1)
    window.wait_for_text(f"int · 256 · from 0 to {96 * 64}")


def test_a_warning_shows_with_and_without_the_editor(start):
    Path("k.cl").write_text(SWAP.replace("y >= height", "y >= height / 2"))
    window = start("photo.png", "-f", "k.cl")
    warning = window.wait_for_text("k.cl: ").removeprefix("k.cl: ")
    assert "“swap”" in warning
    xdotool("key", "F4")
    wait_for(lambda: warning in window.texts(), "the editor's bar to have it")
    save_by_rename("k.cl", SWAP)
    window.wait_for_text("No problems")


def test_printing_is_bounded(start):
    window = edit(
        start, "k.cl", SWAP.replace("dst[i] =", 'if (!i) printf("%d\\n", width); dst[i] =')
    )
    wait_for(lambda: code(window, "What the Filter Printed") == "96", "the one line")
    save_by_rename(
        "k.cl", SWAP.replace("dst[i] =", 'printf("the pixel number %d\\n", i); dst[i] =')
    )
    wait_for(lambda: "only the start" in code(window, "What the Filter Printed"), "the flood")
    assert 10_000 < len(code(window, "What the Filter Printed")) < 17_000


def test_race_of_two_versions_and_two_languages(start):
    Path("swap.cl").write_text(SWAP)
    Path("lift.mfg").write_text(LIFT)
    window = start("photo.png", "-f", "swap.cl", "-f", "lift.mfg")
    xdotool("key", "F4")
    window.click("Race", "label")
    window.click("Pin This Version")
    window.wait_for_text("Their pictures are the same.")
    save_by_rename("lift.mfg", LIFT.replace("c.y,", "c.y + 7,"))
    window.wait_for_text("differ by up to 7 of 255 levels")
    window.find("Where the Pictures Differ")

    window.click("lift", "check box")
    window.wait_for_text("once the filter runs in the stack")
    window.click("Edit", "push button")
    window.wait_for_text("differ by up to 160 of 255 levels")
    assert {"lift.mfg", "swap.cl"} <= set(window.texts())
    window.click("Unpin")
    window.wait_for_text("Pin this version.")


@slow
def test_kernels_and_their_groups(start):
    window = edit(start, "k.cl", TILED)
    window.click("Kernels", "label")
    window.wait_for_text("where a plain copy moves")
    assert "8 × 8" in window.texts()

    window.click("Groups", "label")
    window.wait_for_text("Fastest at ")
    assert not any("picture changes" in text for text in window.texts())
    save_by_rename("k.cl", TILED.replace("src[i].zyxw", "(uchar4)(SIDE > 8, 0, 0, 255)"))
    window.wait_for_text("The picture changes with groups of these sizes: 256")
