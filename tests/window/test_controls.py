"""The controls that users' filters get, the rings on the image, and the user's own folder."""

import json
from pathlib import Path

import numpy as np
import pytest
from driver import wait_for, xdotool
from picture import open_mix
from PIL import Image

WIDTH, HEIGHT = 480, 320
RED = (255, 0, 0)

# Flat bands whose colours are the values, so the picture says what the filter was given.
WIDGETS = """
@title "<b>A_ll</b> & 全部"
@param_i32 level(SLIDER, label="_Level <i>", min=-100, max=100, init=0)
@param_f32 fixed(SLIDER, label="Fixed", min=7.0, max=7.0)
@param_i32 on(CHECKBOX, label="On")
@param_i32 few(DROPDOWN, label="Few", items=["<A>", "_B"])
@param_i32 many(DROPDOWN, label="Many", items=["Short", "Second", "%s"])
@param_f32 way(DIRECTION, init=0.0)
@param_f32v4 ink(COLOR_PICKER, label="Ink", init=[0.0, 0.0, 1.0, 1.0])
def result_u8 |x, y| {
  let red = ifel(x < 100, level + 100, on * 100 + few * 10 + many)
  let turn = i32(way * 57.29578 + 180.5)
  let bgr = ifel(x < 300, [turn / 2, 0, red], i32(ink.xyz * 255.0 + 0.5))
  u8[*ifel(x < 400, bgr, vec3(i32(ink.w * 255.0 + 0.5))), 255]
}
""" % ("Long " * 60)

# A red square around the point.
SPOT = """
@param_pos at(POINTER, label="At")
def result_u8 |x, y| {
  let away = abs(f32[x, y] + 0.5 - at * input_u8.extentf())
  ifel(max(away.x, away.y) < 30.0, u8[0, 0, 255, 255], u8[90, 90, 90, 255])
}
"""

GRAIN = "def result_u8 |x, y| { u8[*vec3(i32(rand() * 255.0)), 255] }"

RANGES = """
// param tiny: float 0..2e-12 = 0 "Tiny"
// param huge: float -1e30..1e30 = 0 "Huge"
// param odd: float 0.5..300 = 3 "Odd"
// param seed: int 0..9 = 7 "Seed"
kernel void first(global uchar4 *src, global uchar4 *dst, int w, int h, float tiny, float huge)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x < w && y < h)
        dst[y * w + x] = (uchar4)(tiny * 1e14f + 0.5f, huge * 1e-28f + 100.5f, 0, 255);
}
kernel void second(global uchar4 *src, global uchar4 *dst, int w, int h, float odd, int seed)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x < w && y < h)
        dst[y * w + x] = (uchar4)(src[y * w + x].xy, (uchar)(min(odd * 2, 200.0f) + seed), 255);
}
"""


@pytest.fixture(autouse=True)
def photo(in_empty_folder):
    Image.new("RGB", (WIDTH, HEIGHT), "gray").save("photo.png")


def start_with(start, name, text, *more, **options):
    Path(name).write_text(text)
    return start("photo.png", "-f", name, *more, **options)


def colour(window, x=WIDTH // 2):
    view = window.view()
    return tuple(view[view.shape[0] // 2, (view.shape[1] - WIDTH) // 2 + x])


def expect(window, expected, x=WIDTH // 2):
    wait_for(lambda: colour(window, x) == expected, f"{expected} at {x}")


def slide(window, name, to):
    slider = window.find(name, "slider")
    window.drag(window.point(slider), window.point(slider, to), steps=4)


def test_each_widget(start):
    window = start_with(start, "all.mfg", WIDGETS)
    assert {"<b>A_ll</b> & 全部", "_Level <i>", "<A>", "_B"} <= set(window.texts())
    assert window.value("Fixed") == 7
    view_width = window.bounds(window.preview)[2]

    slide(window, "Level <i>", -0.1)
    expect(window, (0, 0, 90), 50)
    window.click("On", "check box")
    window.click("B", "label")
    expect(window, (110, 0, 90))
    window.open_popover("Short", "Second", "label")
    xdotool("key", "End", "Return")
    expect(window, (112, 0, 90))
    assert window.bounds(window.preview)[2] == view_width

    x, y = window.point(window.find("way", "slider"))
    window.drag((x + 12, y), (x, y + 100), steps=4)
    expect(window, (112, 0, 135))
    xdotool("key", "Prior", "Left")
    window.wait_for_value("way", 104)
    window.enter("way", "270")
    expect(window, (112, 0, 45))

    expect(window, RED, 350)
    window.click("Ink", "push button")
    window.focus("Ink")
    window.find("Alpha value", "slider").set_current_value(0.4)
    entry = window.find("Hexadecimal color or color name")
    xdotool("key", "ctrl+a", "type", "#102030")
    wait_for(lambda: entry.get_text() == "#102030", "the colour's name")
    xdotool("key", "Tab")
    wait_for(lambda: window.find("Hue", "slider").get_current_value() > 0.5, "a blue")
    window.activate("Select")
    expect(window, (16, 32, 48), 350)
    expect(window, (102, 102, 102), 450)


def test_any_range(start):
    window = start_with(start, "ranges.cl", RANGES, "-f", "grayscale:opacity=0")
    expect(window, (0, 100, 13))

    window.enter("Tiny", "1.5e-12")
    slide(window, "Huge", 1.1)
    slide(window, "Odd", -0.1)
    expect(window, (150, 200, 8))
    window.enter("Odd", "nonsense")
    window.enter("Huge", "-2.5e29")
    expect(window, (150, 75, 8))

    window.enter("Odd", "2.125")
    xdotool("key", "ctrl+s")
    window.choose_file("Save Recipe", "saved.json")
    window.wait_for_text("Recipe saved")
    saved = json.loads(Path("saved.json").read_text())["filters"][0]["params"]
    assert saved == {"tiny": 1.5e-12, "huge": -2.5e29, "odd": 2.125, "seed": 7, "kernel": "all"}

    open_mix(window, 1)
    window.enter("Opacity", "100")
    expect(window, (86, 86, 86))

    xdotool("key", "F9")
    window.open_popover("ranges: Tiny", "ranges: Odd", "label")
    assert "ranges: Seed" not in window.texts()


@pytest.mark.slow
def test_new_seed(start):
    window = start_with(start, "noise.mfg", GRAIN)

    def patch():
        view = window.view()
        return view[view.shape[0] // 2, view.shape[1] // 2 :][:100]

    wait_for(lambda: len(np.unique(patch())) > 20, "noise")
    first = patch()
    window.click("New Seed", "push button")
    wait_for(lambda: (patch() != first).mean() > 0.9, "other noise")
    window.click("Undo")
    wait_for(lambda: (patch() == first).all(), "the first noise")


@pytest.mark.parametrize("scale", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_ring_stays_on_its_point(start, scale):
    after = ["-f", "rotate", "-f", "flip:axis=vertical", "-f", "resize:percent=150"] * (scale - 1)
    window = start_with(start, "spot.mfg", SPOT, *after, env={"GDK_SCALE": str(scale)})
    corner = np.array(window.bounds(window.preview)[:2]) * scale

    def ring():
        return np.array(window.point(window.find("spot: At"))) * scale

    def both_at(place):
        view, (x, y) = window.view(), place - corner
        columns, rows = (np.flatnonzero((line == RED).all(1)) for line in (view[y], view[:, x]))
        if len(rows) == 0 or len(columns) == 0:
            return False
        square = corner + np.array([columns[0] + columns[-1], rows[0] + rows[-1]]) / 2
        return np.abs([square - place, ring() - place]).max() <= 2 * scale

    def moved(*by):
        return home + by

    def drag_ring(to):
        window.drag(ring(), to, steps=4)
        xdotool("mousemove", *corner + 20)  # or the ring's tooltip covers the square

    home = ring()
    wait_for(lambda: both_at(home), "the square in the middle")
    drag_ring(moved(120, -60))
    wait_for(lambda: both_at(moved(120, -60)), "the moved square")
    window.wait_for_value("At X", 75 if scale == 1 else 58.3)

    xdotool("key", "ctrl+z")
    wait_for(lambda: both_at(home), "the whole drag undone")

    xdotool("key", *["ctrl+plus"] * 3)
    window.wait_for_text("800%")
    wait_for(lambda: both_at(ring()), "the enlarged square")
    home = ring()
    window.drag(moved(200, 200), moved(150, 170), steps=4)
    wait_for(lambda: both_at(moved(-50, -30)), "a pan")
    drag_ring(moved(30, 50))
    wait_for(lambda: both_at(moved(30, 50)), "the square moved again")


@pytest.mark.slow
def test_ring_and_split_are_dragged_apart(start):
    window = start_with(start, "spot.mfg", SPOT)
    window.click("Before and After")
    x, y = window.point(window.find("spot: At"))
    window.drag((x, y), (x + WIDTH, y), steps=4)
    window.wait_for_value("At X", 100)
    expect(window, (128, 128, 128), WIDTH // 2 - 40)
    expect(window, (90, 90, 90), WIDTH // 2 + 40)

    window.enter("At X", "25")
    wait_for(lambda: window.point(window.find("spot: At")) == (x - WIDTH // 4, y), "the ring")
    window.click("spot", "check box")
    wait_for(lambda: "spot: At" not in (w.get_name() for w in window.widgets("panel")), "no ring")


@pytest.mark.slow
def test_long_card_scrolls_and_keeps_its_place(start):
    sliders = "".join(f'@param_i32 p{i}(SLIDER, label="P{i}", max=200)\n' for i in range(31))
    formula = "def result_u8 |x, y| { u8[p30, p1, p0, 255 + i32(rand() / 2.0)] }"
    window = start_with(start, "long.mfg", sliders + formula)
    window.click("Edit", "push button")
    window.wait_for_text("long.mfg")
    xdotool("mousemove", *window.point(window.find("P1", "slider")))

    def last_shows():
        xdotool("click", "--repeat", 10, "--delay", 10, 5)
        return window.point(window.find("Opacity, Blend and Mask"))[1] < 780

    wait_for(last_shows, "the end of the card")
    window.enter("P30", "77")
    expect(window, (10, 10, 77))

    slider = window.find("P30", "slider")
    place = window.bounds(slider)
    Path("long.mfg").write_text(sliders.replace("P0", "New") + formula.replace("p0", "5"))
    expect(window, (5, 10, 77))
    assert "New" in window.texts()
    assert window.find("P30", "slider") == slider and window.bounds(slider) == place


def test_your_filters(start):
    folder = Path("data/kernlens/filters")
    (folder / "project").mkdir(parents=True)
    (folder / "gone.mfg").write_text(GRAIN)
    window = start("photo.png", env={"XDG_DATA_HOME": str(Path("data").absolute())})
    xdotool("key", "ctrl+f")
    window.wait_for_text("gone.mfg")

    (folder / "gone.mfg").unlink()
    mine = folder / "project/mine.mfg"
    mine.write_text("def result_u8 |x, y| {")
    window.wait_for_text("Has Errors")
    assert "gone.mfg" not in window.texts()

    mine.write_text('@title "Zebra"\ndef result_u8 |x, y| { u8[3, 2, 1, 255] }')
    window.wait_for_text("Zebra")
    xdotool("type", "zeb")
    xdotool("key", "Return")
    expect(window, (1, 2, 3))

    (folder / "broken.cl").write_text("kernel {")
    xdotool("key", "ctrl+f")
    window.wait_for_text("Has Errors")
    xdotool("type", "broken")
    xdotool("key", "Return")
    window.wait_for_text("Line 1")
