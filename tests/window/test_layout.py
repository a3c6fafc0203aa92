"""What has which room: on a phone, and when bars and toasts come."""

import itertools
import re
from pathlib import Path

import numpy as np
from driver import wait_for, xdotool
from PIL import Image
from test_access import assert_all_named, assert_inside
from test_viewing import count

PHONE = (360, 720)
GREEN = (40, 160, 60)
SLOWER = """@title "Tardy"
def result_u8 |x, y| {
  let n = reduce(init=i32(input_u8(x, y)).x + x + y, 0..<4000) |i, a| { a * a + i }
  ifel(n == 7, u8[0, 0, 0, 255], input_u8(x, y))
}
"""


def assert_apart(window, *widgets):
    for (x, y, width, height), (left, top, across, down) in itertools.combinations(
        map(window.bounds, widgets), 2
    ):
        assert x + width <= left or left + across <= x or y + height <= top or top + down <= y


def fills_the_view(window):
    """Whether a plain 3:2 photo is all there, as large as the view allows."""
    view = window.view()
    zoom = min(view.shape[1] / 1500, view.shape[0] / 1000)
    return count(view, GREEN) >= (round(1500 * zoom) - 4) * (round(1000 * zoom) - 4)


def test_nothing_covers_the_photo(start):
    Image.new("RGB", (1500, 1000), GREEN).save("in.png")
    window = start("in.png", "-f", "straighten:degrees=0")
    room = window.bounds(window.preview)
    xdotool("key", "ctrl+v")
    toast = window.find("There is no image to paste", "label")
    assert window.bounds(window.preview) == room

    window.click("Draw Along the Horizon")
    done = window.find("Done", "push button")
    wait_for(lambda: window.bounds(window.preview) != room, "the bar to take its room")
    assert_apart(window, window.preview, done, toast, window.find("Zoom In"))


def test_on_a_phone(start):
    Path("photos").mkdir()
    for name in "ab":
        Image.new("RGB", (1500, 1000), GREEN).save(f"photos/{name}.png")
    window = start("photos", "-f", "exposure:stops=0", "--backend", "cpu")
    window.resize(*PHONE)
    wait_for(lambda: "Stops" not in window.texts(), "the sidebar to fold away")
    assert_inside(window, "Open…", "Export…", "Main Menu", "Next Photo", "Compare Speed", "Sidebar")
    wait_for(lambda: fills_the_view(window), "the whole photo")

    window.click("Sidebar")
    slider = window.find("Stops", "slider")
    wait_for(
        lambda: window.bounds(slider)[1] > sum(window.bounds(window.preview)[1::2]), "a column"
    )
    assert_all_named(window)

    def shows_the_change():
        wait_for(lambda: np.median(window.view()[..., 1]) > 180, "a lighter photo")

    window.drag(window.point(slider, 0.6), window.point(slider, 0.7), halfway=shows_the_change)
    xdotool("key", "F7")
    wait_for(lambda: "Stops" not in window.texts(), "the sidebar to go")
    xdotool("key", "alt+Right")
    advice = window.find(window.wait_for_text("They stay with this photo"), "label")
    controls_top = window.bounds(window.find("Zoom In"))[1]
    wait_for(lambda: sum(window.bounds(advice)[1::2]) <= controls_top, "the whole toast")
    xdotool("key", "ctrl+f")
    window.wait_for_text("Geometry")
    assert window.size() == PHONE


def test_times_of_filters_and_of_kernels(start):
    Image.new("RGB", (300, 200), GREEN).save("in.png")
    Path("tardy.mfg").write_text(SLOWER)
    quick = ["-f", "flip"] * 4
    window = start("in.png", *quick, "-f", "tardy.mfg", *quick, "--backend", "reference")

    def strip():
        top = window.bounds(window.find("Compare Speed"))[1] - 10
        labels = [w for w in window.widgets("label") if window.bounds(w)[1] >= top]
        return [w.get_name() for w in labels if window.bounds(w)[2] > 0]

    xdotool("key", "F7")
    wait_for(
        lambda: "Axis" not in window.texts() and {"Flip", "Tardy"} <= set(strip()), "the times"
    )
    assert "result_u8" not in window.texts()
    window.resize(*PHONE)

    def slowest_shows():
        x, _, width, _ = window.bounds(window.find("Tardy", "label"))
        return width > 25 and x + width < window.bounds(window.find("Compare Speed"))[0]

    wait_for(slowest_shows, "room for the slowest")

    xdotool("key", "F4")
    window.wait_for_text("result_u8")
    assert "result_u8" not in strip()
    assert window.size() == PHONE


def test_comparison_has_a_verdict(start, no_drivers):
    Image.new("RGB", (300, 200), GREEN).save("in.png")
    window = start("in.png", "-f", "box-blur", env=no_drivers)
    xdotool("key", "F9")
    verdict = window.wait_for_text("as fast as the reference")
    assert re.fullmatch(
        r"Fastest: CPU, in [\d.]+ ms, which is [\d.]+× as fast as the reference.", verdict
    )
    bar = window.find("Progress of the Comparison")
    wait_for(lambda: bar.get_current_value() == 1, "all the figures")
    window.click("Box Blur", "check box")
    window.wait_for_text("There is no filter to time.")
