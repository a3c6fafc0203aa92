"""The histogram, the warnings of clipping, and the values under the pointer."""

import re
from pathlib import Path

import numpy as np
import oracle
from driver import screen, wait_for, xdotool
from PIL import Image
from test_idle import wait_for_rest
from test_viewing import RED, count

SHADOW_MARK, GRAY = (0, 96, 255), (90, 90, 90)


def peak(window):
    """The level at which the graph has its first white column, leaving out the two ends."""
    x, y, width, height = window.bounds(window.find("Histogram of the Result"))
    margin = 6
    row = screen(x + margin, y + height - 8, width - 2 * margin, 1)[0].min(1)
    lit = np.flatnonzero(row[3:-3] > 100) + 3.5
    return lit[0] * 256 / len(row) if len(lit) else 0


def test_histogram_and_clipping(start, tmp_path):
    image = Image.new("RGB", (600, 400), GRAY)
    image.paste((0, 0, 0), (0, 0, 60, 400))
    image.paste((255, 255, 255), (450, 0, 600, 400))
    image.save("in.png")
    env = {"GSETTINGS_BACKEND": "keyfile", "XDG_CONFIG_HOME": str(tmp_path)}
    window = start("in.png", "-f", "exposure:stops=0", env=env)

    # It is of the whole result, though the view has only the gray middle.
    xdotool("key", *["ctrl+plus"] * 3)
    window.wait_for_text("800%")
    window.enter("Stops", "1")
    wait_for(lambda: abs(peak(window) - 125) < 3, "twice the light")
    window.wait_for_text("Shadows clipped: 10%")
    window.wait_for_text("Highlights clipped: 25%")
    xdotool("key", "ctrl+0")

    def follows():
        wait_for(lambda: 3 < peak(window) < 100, "a darker histogram, with the button still down")
        wait_for(lambda: not any("Highlights" in t for t in window.texts()), "the mark to go")

    slider = window.find("Stops", "slider")
    window.drag(window.point(slider, 0.45), window.point(slider, 0.3), halfway=follows)
    window.enter("Stops", "0")

    window.click("Show Clipping", "push button")
    wait_for(lambda: count(window.view(), RED) == 150 * 400, "red highlights")
    assert count(window.view(), SHADOW_MARK) == 60 * 400
    window.export("out.png")
    wait_for(Path("out.png").exists, "the export")
    assert np.array_equal(Image.open("out.png").convert("RGB"), image)
    window.click_at(*window.point(window.preview))
    xdotool("key", "j")
    wait_for(lambda: count(window.view(), RED) == 0, "the marks to go")

    xdotool("key", "ctrl+h")
    wait_for(lambda: not any("Shadows" in t for t in window.texts()), "the histogram to fold")
    settings = Path("glib-2.0/settings/keyfile")
    wait_for(lambda: settings.exists() and "show-histogram=false" in settings.read_text())


def test_values_are_those_of_the_files(start, cli):
    before = oracle.noise(200, 120, bits=16, alpha=True)
    oracle.write_png("in.png", before)
    filters = ["-f", "flip", "-f", "box-blur:width=3"]
    cli("apply", "in.png", "-o", "out.png", "-b", "cpu", *filters)
    after = oracle.read_png("out.png")
    window = start("in.png", "-b", "cpu", *filters)

    def numbers():
        lines = [text for text in window.texts() if re.match(r"[XYR] \d", text)]
        return sorted([text[0], *map(int, re.findall(r"\d+", text))] for text in lines)

    left, top, width, height = window.bounds(window.preview)
    left, top = left + (width - 200) // 2, top + (height - 120) // 2
    for x, y in ((0, 0), (199, 119), (37, 80)):
        window.move_to(left + x, top + y)
        wanted = [["X", x], ["Y", y], ["R", *before[y, 199 - x]], ["R", *after[y, x]]]
        wait_for(lambda wanted=wanted: numbers() == sorted(wanted), f"the values at {x}, {y}")
    wait_for_rest(window)

    window.move_to(left + 200, top)
    wait_for(lambda: not numbers(), "the values to go")
