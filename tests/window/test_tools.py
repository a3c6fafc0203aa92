"""Tools on the picture, and the controls of curves, ratios, lengths and files."""

from pathlib import Path

import numpy as np
import pytest
from driver import screen, wait_for, xdotool
from picture import HEIGHT, WIDTH, add, colour_at, on_screen, save_photo, saved_steps
from PIL import Image


@pytest.fixture(autouse=True)
def photo():
    save_photo()


def saved(window, name="saved.json"):
    return [step["params"] for step in saved_steps(window, name)]


def frame(window):
    """Its corners, in pixels of the photo."""
    names = {
        "Corner X": WIDTH,
        "Corner Y": HEIGHT,
        "Opposite Corner X": WIDTH,
        "Opposite Corner Y": HEIGHT,
    }
    return [window.value(name) * length / 100 for name, length in names.items()]


def wait_for_frame(window, *corners):
    wait_for(lambda: frame(window) == pytest.approx(corners, abs=2), f"the frame {corners}")


def test_crop(start):
    window = start("photo.png", "-f", "vignette:opacity=0")
    add(window, "Crop")
    window.wait_for_text("Drag the frame")

    window.drag(on_screen(window, 100, 100), on_screen(window, 400, 300))
    wait_for_frame(window, 100, 100, 400, 300)
    wait_for(lambda: colour_at(window, 500, 50)[0] < 120, "the surround to darken")
    window.drag(on_screen(window, 400, 200), on_screen(window, 450, 240))
    wait_for_frame(window, 100, 100, 450, 300)
    window.drag(on_screen(window, 200, 200), on_screen(window, 20, 230))
    wait_for_frame(window, 0, 130, 350, 330)
    xdotool("key", "shift+Right")
    wait_for_frame(window, 20, 130, 370, 330)

    xdotool("key", "Return")
    window.wait_for_text("→ 350 × 200")
    xdotool("key", "ctrl+z", "ctrl+z")
    wait_for_frame(window, 100, 100, 450, 300)


def test_a_frame_keeps_its_ratio_under_a_later_turn(start):
    window = start("photo.png", "-f", "crop:ratio=1x1", "-f", "rotate")
    window.click("Adjust the Frame")
    window.wait_for_text("→ 400 × 600")

    # The top right on the screen is the photo's top left.
    corners = [on_screen(window, x, y, (HEIGHT, WIDTH)) for x, y in ((398, 102), (298, 230))]
    window.drag(*corners)
    wait_for(lambda: (f := frame(window))[1] > 50 and f[2:] == pytest.approx([500, 400], abs=1))
    left, top, right, bottom = frame(window)
    assert right - left == pytest.approx(bottom - top, abs=0.5)

    xdotool("key", "Escape")
    window.wait_for_text(f"→ {round(right - left)} × {round(right - left)}")


def test_ratios(start):
    window = start("photo.png", "-f", "crop:ratio=2.35x1")
    window.wait_for_text("2.35\N{RATIO}1")
    window.click("Switch Between Landscape and Portrait")
    window.wait_for_text("→ 170 × 400")
    window.open_popover("Ratio", "Original", "combo box")
    xdotool("key", "End", "Up", "Up", "Return")
    window.wait_for_text("→ 267 × 400")


def test_straighten_by_a_line(start):
    window = start("photo.png", "-f", "straighten", "-f", "flip")
    window.click("Draw Along the Horizon")
    window.wait_for_text("should be level")
    window.drag(on_screen(window, 100, 180), on_screen(window, 500, 220))
    window.wait_for_value("Degrees", 5.71)
    wait_for(lambda: not any("should be level" in text for text in window.texts()))


def test_the_eyedropper_takes_the_steps_input(start):
    filters = ["invert", "white-balance:temperature=0", "flip"]
    window = start("photo.png", *(word for text in filters for word in ("-f", text)))
    window.click("Pick from the Image")
    window.wait_for_text("Click on the color")
    window.click_at(*on_screen(window, 100, 200))

    wait_for(lambda: np.ptp(colour_at(window, 50, 200)) <= 1, "that half to turn gray")
    assert saved(window)[1]["neutral"] == "#3787d7"


def test_a_ring_follows_a_crop_and_a_turn(start):
    filters = ["vignette:center=0.6x0.5", "crop:from=0.5x0", "straighten:degrees=10"]
    window = start("photo.png", *(word for text in filters for word in ("-f", text)))
    middle = complex(*window.point(window.preview))
    expected = middle - 90 * np.exp(1j * np.radians(10))
    ring = window.find("Vignette: Center")
    wait_for(lambda: abs(complex(*window.point(ring)) - expected) < 2, "the ring's place")

    window.drag(window.point(ring), window.point(window.preview))
    assert [window.value("Center X"), window.value("Center Y")] == pytest.approx([75, 50], abs=0.4)


def test_curves(start):
    window = start("photo.png", "-f", "invert", "-f", "curves")
    window.click("Red")
    editor = window.find("Curve")

    def column(level):
        x, y, width, height = window.bounds(editor)
        return screen(x + 7 + round((width - 14) * level / 255), y + height - 40, 1, 1)[0, 0]

    wait_for(lambda: np.ptp(column(55)) > 10 > np.ptp(column(200)), "the histogram of the input")
    window.drag(window.point(editor, 0.5, 0.5), window.point(editor, 0.5, 0.25))
    wait_for(lambda: colour_at(window, 450, 200)[0] > 80, "more red")
    assert colour_at(window, 450, 200)[1:] == (135, 215)
    assert saved(window)[1]["red"].count("/") == 2

    window.click_at(*window.point(editor, 0.5, 0.25), button=3)
    wait_for(lambda: colour_at(window, 450, 200) == (55, 135, 215), "the point to go")


def test_a_length_starts_to_suit_the_photo_and_can_be_relative(start):
    window = start("photo.png", "-f", "flip")
    add(window, "Pixelate")
    window.wait_for_value("Size", 12)
    window.click("Switch Between Pixels and Percent of the Longer Side")
    wait_for(lambda: "%" in window.texts(), "the unit to change")
    xdotool("key", "Tab", "Up")
    assert saved(window)[1]["size"] == "2.1%"


def test_a_picture_and_a_table(start):
    Image.new("RGB", (30, 20), (0, 255, 0)).save("logo.png")
    Path("dim.cube").write_text("LUT_1D_SIZE 2\n0 0 0\n0.2 0.2 0.2\n")
    window = start("photo.png", "-f", "picture:file=")
    window.click("File", "push button")
    window.choose_file("Open Picture", "logo.png")
    wait_for(lambda: colour_at(window, 330, 220) == (0, 255, 0), "the picture")

    xdotool("key", "ctrl+alt+o")
    window.choose_file("Open Filter", "dim.cube")
    wait_for(lambda: colour_at(window, 330, 220) == (0, 51, 0), "the table")
    assert saved(window)[0]["file"] == "logo.png"
    window.export("out.png")
    wait_for(Path("out.png").exists, "the export")
    assert Image.open("out.png").getpixel((330, 220)) == (0, 51, 0)
