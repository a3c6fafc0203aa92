"""A photographer's day, from a folder to the exports, and on after a kill."""

import shutil
from pathlib import Path

import numpy as np
from driver import screen, wait_for, xdotool
from picture import add
from PIL import Image
from test_editor import set_value
from test_exporting import choose_size
from test_kept_edits import wait_until_saved
from test_looks import save_as

GRAY = 90
BRIGHTER = 125  # by one stop
OTHERS = [f"IMG_{number}" for number in range(2, 14)]


def fill_folder(data):
    Path("day").mkdir()
    shutil.copy(data / "formats/modern/iphone-13.HEIC", "day/IMG_1.HEIC")
    for number, name in enumerate(OTHERS):
        Image.new("RGB", (2400, 600 + number), (GRAY,) * 3).save(f"day/{name}.jpg")


def middle(window):
    view = window.view()
    return view[len(view) // 2, view.shape[1] // 2, 1]


def edit_the_first(window, look):
    add(window, "Straighten")
    set_value(window, "Degrees", 2)
    look("straighten")

    add(window, "Crop")
    window.open_popover("Ratio", "Original", "combo box")
    xdotool("key", "Down", "Down", "Down", "Return")
    look("crop")
    window.activate("Done")
    window.wait_for_text("→ 2891 × 3614")

    def histogram():
        return screen(*window.bounds(window.find("Histogram of the Result")))

    before = histogram()
    add(window, "Exposure")
    set_value(window, "Stops", 1)
    wait_for(lambda: not np.array_equal(histogram(), before), "the histogram to follow")
    window.wait_for_text("Highlights clipped")
    look("correct")

    add(window, "Denoise")
    look("denoise")


def test_a_day(start, data, look=lambda step: None):
    """To see each step, pass a @look that takes a picture of the screen."""
    fill_folder(data)
    window = start()
    xdotool("key", "ctrl+shift+f")
    window.choose_file("Open Folder", "day")
    window.wait_for_text("3024 × 4032")
    window.wait_for_text("1 of 13")
    look("open")
    edit_the_first(window, look)

    save_as(window, "Today")
    look("save")
    xdotool("key", "Return")
    window.wait_for_text("“Today” is among your looks")

    window.focus()
    window.click("IMG2.jpg", "image")
    window.wait_for_text("2400 × 600")
    xdotool("key", "shift+End")
    window.open_popover("12 Selected", "Give Them a Look")
    window.activate("Give Them a Look", "menu item")
    window.activate("Today", "menu item")
    window.wait_for_text("12 photos have the look now")
    wait_for(lambda: middle(window) == BRIGHTER, "the look")
    look("give")

    window.focus()
    xdotool("key", "ctrl+e")
    choose_size(window, "Export 12 Photos", 2048)
    window.wait_for_text("in all")
    look("export")
    window.activate("Export")
    window.wait_for_text("Exported 12 photos")
    look("exported")
    for name in OTHERS:
        result = Image.open(f"day/{name}-filtered.jpg")
        assert result.width == 2048 and 512 <= result.height <= 522
        assert abs(result.convert("L").getpixel((1000, 200)) - BRIGHTER) <= 1

    window.kill()
    window = start(until="2 of 13")
    wait_for(lambda: middle(window) == BRIGHTER, "the look to be back")
    look("again")
    window.click("IMG1.HEIC, edited", "image")
    window.wait_for_value("Degrees", 2)
    set_value(window, "Degrees", -3)
    wait_until_saved('"degrees": -3')
    look("adjust")
