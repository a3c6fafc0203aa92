"""Looks in the window: trying, saving, finding and deleting them; and the selector's pictures."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from driver import screen, wait_for, xdotool
from picture import BLUE, ORANGE, colour_at, save_photo
from test_editing import wait_for_stack

NAME = "B/W <b>& 100%"
NOT_BLUE = (235, 195, 75)
PAINTS_GREEN = "def result_u8 |x, y| { u8[0, 255, 0, 255] }"


@pytest.fixture(autouse=True)
def folder(start):
    save_photo()
    return Path(os.environ["XDG_DATA_HOME"]) / "kernlens/looks"


def search(window, text, title):
    """Until the selector has the tile with that @title, and no blur."""
    window.focus()
    window.open_popover("Add Filter", "Old Print")
    xdotool("type", text)
    wait_for(lambda: title in (texts := window.texts()) and "Box Blur" not in texts, title)


def choose(window, text, title):
    search(window, text, title)
    xdotool("key", "Return")
    wait_for(lambda: "Open Filter…" not in window.texts(), "the selector to close")


def count_in_selector(window, colour):
    """How many pixels have that colour in the first row of tiles, which hides the photo."""
    x, y = window.point(window.find("Add Filter", "push button"), 1, 1)
    return (np.abs(screen(x - 500, y + 80, 480, 100).astype(int) - colour).max(2) < 4).sum()


def save_as(window, name):
    window.focus()
    xdotool("key", "ctrl+l")
    window.focus("Save as Look")
    xdotool("type", name)
    wait_for(lambda: window.find("Name", "text").get_text() == name, "the name")


def test_one_look_takes_the_place_of_another(start):
    window = start("photo.png")
    window.click("Gaussian Blur", "push button")
    window.find("Width", "slider")
    xdotool("key", "ctrl+z")
    window.click("Silver", "push button")
    wait_for_stack(window, "Black and White", "Clarity", "Curves", "Vignette")
    wait_for(lambda: np.ptp(colour_at(window, 100, 200)) <= 1, "gray")
    assert not window.widgets("slider")

    choose(window, "vivid", "Vivid")
    wait_for_stack(window, "Curves", "Clarity", "Vibrance")
    window.focus()
    window.activate("Expand Vibrance")  # the selector may still hold the pointer
    window.enter("Amount", "10")
    choose(window, "faded", "Faded Film")
    wait_for_stack(window, "Curves", "Clarity", "Vibrance", "Hue and Saturation", "Curves", "Grain")


def test_save_find_replace_and_delete(start, cli, folder):
    window = start("photo.png", "-f", "flip:axis=vertical", "-f", "invert")
    save_as(window, NAME)
    window.wait_for_text("left out: Flip.")
    xdotool("key", "Return")
    window.wait_for_text(f"“{NAME}” is among your looks")
    (file,) = folder.iterdir()
    assert [step["id"] for step in json.loads(file.read_text())["filters"]] == ["invert"]
    cli("apply", "photo.png", "--recipe", NAME.lower(), "-o", "out.png")

    window.focus()
    window.activate("Invert", "check box")
    wait_for(lambda: colour_at(window, 100, 200) == BLUE, "the plain photo")
    search(window, "B/W", NAME)
    wait_for(lambda: count_in_selector(window, NOT_BLUE) > 1000, "the look's thumbnail")
    xdotool("key", "Escape")

    saved = file.read_text()
    save_as(window, "silver")
    window.wait_for_text("A built-in look has that name")
    xdotool("key", "Return", "ctrl+a", "type", NAME)
    xdotool("key", "Return")
    window.wait_for_text(f"Replace “{NAME}”?")
    assert [path.read_text() for path in folder.iterdir()] == [saved]
    window.activate("Replace")
    wait_for(lambda: '"enabled": false' in file.read_text(), "the new look")

    search(window, "B/W", NAME)
    window.activate(f"Delete “{NAME}”")
    window.wait_for_text(f"Delete “{NAME}”?")
    window.activate("Delete")
    window.wait_for_text("Deleted")
    assert not file.exists()


def test_code_in_a_look_waits_to_be_chosen(start, folder):
    folder.mkdir(parents=True)
    shutil.copy(Path(__file__).parents[2] / "data/templates/rgba.cl", folder / "mine.cl")
    (folder / "green.mfg").write_text(PAINTS_GREEN)
    for name, steps in {"Zest": ["green.mfg", "invert"], "Zing": ["mine.cl"]}.items():
        recipe = {"version": 1, "filters": [{"id": step} for step in steps]}
        (folder / f"{name}.json").write_text(json.dumps(recipe))
    (folder / "Zonk.json").write_text("{")
    window = start("photo.png")

    search(window, "zest", "Zest")
    wait_for(lambda: count_in_selector(window, NOT_BLUE) > 1000, "only the inversion")
    xdotool("key", "Escape")

    choose(window, "zonk", "Has Errors")
    window.dismiss("Could Not Open “Zonk”")

    choose(window, "zing", "Zing")
    window.wait_for_text("Run OpenCL Code?")
    assert colour_at(window, 590, 390) == ORANGE
    window.activate("Run")
    wait_for(lambda: colour_at(window, 590, 390) != ORANGE, "the look")


def test_thumbnails_follow_the_result(start):
    window = start("photo.png", "-f", "invert")
    for colour in (NOT_BLUE, BLUE):
        search(window, "mirror", "Flip")
        wait_for(lambda c=colour: count_in_selector(window, c) > 1000, f"a flip of {colour}")
        xdotool("key", "Escape")
        wait_for(lambda: "Flip" not in window.texts(), "the selector to close")
        window.activate("Invert", "check box")
