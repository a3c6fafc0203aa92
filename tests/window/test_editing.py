"""Whole jobs in the real window: drag, compare, undo, export, and survive a crash."""

import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import oracle
import pytest
from driver import soon, wait_for, xdotool
from picture import open_mix
from PIL import Image

PHOTO = oracle.noise(30, 20).repeat(16, 0).repeat(16, 1)


@pytest.fixture(autouse=True)
def photo(in_empty_folder):
    Image.fromarray(PHOTO).save("photo.png")


def shows(window, expected):
    """Whether the middle of the view is within a level of a picture that fits at 100%."""
    view = window.view()
    height, width = expected.shape[:2]
    top, left = (view.shape[0] - height) // 2, (view.shape[1] - width) // 2
    return np.abs(view[top : top + height, left : left + width] - expected[..., :3]).max() < 1.5


def blurred(width):
    return oracle.gaussian_blur(oracle.premultiplied(PHOTO), int(width))


def drag_width(window, to, **options):
    slider = window.find("Width", "slider")
    window.drag(window.point(slider, 0.1), window.point(slider, to), **options)


def stack(window):
    return [w.get_name() for w in window.widgets("check box") if window.bounds(w)[2] > 0]


def wait_for_stack(window, *titles):
    wait_for(lambda: stack(window) == list(titles), f"the stack {titles}")


def clipboard(kind="UTF8_STRING"):
    command = ["xclip", "-selection", "clipboard", "-o", "-t", kind]
    return subprocess.run(command, capture_output=True, check=True, timeout=60).stdout


def test_open_drag_compare_undo_export(start):
    window = start("-f", "gaussian-blur:width=2")
    xdotool("key", "ctrl+o")
    window.choose_file("Open Image", "photo.png")
    wait_for(lambda: shows(window, blurred(2)), "the photo")

    drag_width(window, 1.02)
    window.wait_for_value("Width", 100)
    wait_for(lambda: shows(window, blurred(100)), "the widest blur")

    window.click("Undo")
    window.wait_for_value("Width", 2)
    wait_for(lambda: shows(window, blurred(2)), "the first blur")
    window.click("Redo")
    window.wait_for_value("Width", 100)

    window.click("Compare Speed")
    window.wait_for_text("Estimate")
    window.wait_for_text("No transfers")
    window.wait_for_text(" ms + ")
    window.wait_for_text("×")

    window.export("out.png")
    window.wait_for_text("Exported")
    assert oracle.worst_error(oracle.read("out.png"), blurred(100)) <= 1

    xdotool("key", "ctrl+q")
    assert window.process.wait(60) == 0


def test_helper_killed_in_mid_drag(start):
    window = start("photo.png", "-f", "gaussian-blur:width=2")
    (first,) = window.helpers()
    os.remove("photo.png")  # so a new helper has only the bytes that the window kept

    drag_width(window, 0.85, halfway=lambda: os.kill(first, signal.SIGKILL))
    window.wait_for_text("started again")
    width = window.value("Width")
    assert width > 50
    wait_for(lambda: shows(window, blurred(width)), "the picture")
    assert len(window.helpers()) == 1 and first not in window.helpers()


def test_stack(start):
    window = start("photo.png", "-f", "flip")
    xdotool("key", "ctrl+f")
    window.find("Search filters")
    xdotool("type", "ROT")
    xdotool("key", "Return")
    wait_for_stack(window, "Flip", "Rotate")
    wait_for(lambda: shows(window, np.rot90(np.fliplr(PHOTO), -1)), "flip, then rotate")

    def reordered():
        rotate, flip = window.find("Rotate", "label"), window.find("Flip", "label")
        window.drag(window.point(rotate), window.point(flip))
        return soon(lambda: stack(window) == ["Rotate", "Flip"], 5)

    wait_for(reordered, "a drag that a busy window does not miss")
    wait_for(lambda: shows(window, np.fliplr(np.rot90(PHOTO, -1))), "rotate, then flip")

    window.click("Rotate", "check box")
    open_mix(window)
    window.enter("Opacity", "25")
    wait_for(lambda: shows(window, np.fliplr(PHOTO) / 4 + PHOTO * 0.75), "a faded flip")

    for action, titles in [
        ("Reset", "Rotate Flip"),
        ("Move Up", "Flip Rotate"),
        ("Remove", "Flip"),
    ]:
        window.open_popover("Filter Menu", "Move Down", index=3)
        xdotool("key", {"Reset": "s", "Move Up": "u", "Remove": "r"}[action])
        wait_for_stack(window, *titles.split())
        wait_for(lambda: shows(window, np.fliplr(PHOTO)), f"a whole flip after {action}")


def test_number_field_goes_beyond_the_slider(start):
    window = start("photo.png", "-f", "box-blur")
    window.enter("Width", "300", end="Tab")
    expected = oracle.box_blur(oracle.premultiplied(PHOTO), 300)
    wait_for(lambda: shows(window, expected), "a box of 300")
    slider = window.find("Width", "slider")
    assert (slider.get_minimum_value(), slider.get_maximum_value()) == (2, 100)


def test_recipe_is_saved_and_opened(start):
    window = start("photo.png", "-f", "sharpen:amount=0.125,opacity=0.5")
    xdotool("key", "ctrl+s")
    window.choose_file("Save Recipe", "saved.json")
    window.wait_for_text("Recipe saved")
    step = {"id": "sharpen", "params": {"width": 5, "amount": 0.125}, "opacity": 0.5}
    assert json.loads(Path("saved.json").read_text()) == {"version": 1, "filters": [step]}

    Path("other.json").write_text('{"version": 1, "filters": [{"id": "flip"}]}')
    xdotool("key", "ctrl+shift+o")
    window.choose_file("Open Recipe", "other.json")
    wait_for_stack(window, "Flip")
    xdotool("key", "ctrl+z")
    wait_for_stack(window, "Sharpen")


@pytest.mark.parametrize(
    "name",
    [b"it's <b>$HOME & \xec\x82\xac.png", pytest.param(b"caf\xe9 'x'.png", marks=pytest.mark.slow)],
)
def test_copied_command_and_result(start, programs, name):
    os.rename(b"photo.png", name)
    window = start(os.fsdecode(name), "-f", "box-blur:width=3,opacity=0.7", "-f", "rotate")
    xdotool("key", "ctrl+shift+c")
    window.wait_for_text("Command copied")
    path = f"{programs}:{os.environ['PATH']}"
    subprocess.run(["bash", "-c", clipboard()], env=os.environ | {"PATH": path}, check=True)
    (made,) = Path().glob("*-filtered.png")

    xdotool("key", "ctrl+c")
    wait_for(lambda: b"image/png" in clipboard("TARGETS"), "the result")
    Path("copied.png").write_bytes(clipboard("image/png"))
    assert oracle.read(made).shape == (480, 320, 4)
    assert np.array_equal(oracle.read("copied.png"), oracle.read(made))


@pytest.mark.slow
def test_export_as_jpeg_adds_the_extension(start):
    window = start("photo.png")
    window.export("a <b> & c", "JPEG")
    window.wait_for_text("Exported “a <b> & c.jpg”")
    assert Image.open("a <b> & c.jpg").format == "JPEG"


def test_export_is_cancelled(start):
    window = start("-f", "gaussian-blur:width=1000", "--backend", "reference", until="Sample")
    window.export("out.png")
    window.wait_for_text("Exporting")
    wait_for(lambda: len(window.helpers()) == 2, "the export's own helper")
    window.activate("Cancel")
    wait_for(lambda: len(window.helpers()) == 1, "the export to end")
    assert os.listdir() == ["photo.png"]


@pytest.mark.slow
def test_backend_is_switched(start):
    window = start("photo.png", "-f", "flip", "--backend", "cpu")
    xdotool("key", "F9")
    window.wait_for_text(" ms + ")
    assert window.texts().count("Reference") == 1
    xdotool("key", "alt+r", "sleep", 0.5, "key", "Home", "Down", "Return")
    # The strip, the list's button and the comparison's row.
    wait_for(lambda: window.texts().count("Reference") == 3, "the reference to be in use")


def test_without_a_driver(start, no_drivers):
    window = start("photo.png", "-f", "flip", env=no_drivers)
    window.click("No GPU Found", "label")
    window.wait_for_text("pocl-opencl-icd")
