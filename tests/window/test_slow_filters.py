"""What the window shows while a filter works on its first frame."""

from pathlib import Path

import pytest
from driver import wait_for, xdotool
from faulty_icd import FaultyDriver
from PIL import Image
from test_editor import wait_for_colour, wait_until_gone
from test_idle import wait_for_rest

ORANGE, BLUE = (200, 100, 40), (40, 100, 200)

# Minutes for a photo, though each pixel is soon done.
SLOW = """def result_u8 |x, y| {
  let n = reduce(init=i32(input_u8(x, y)).x + x + y, 0..<1000000) |i, a| { a * a + i }
  u8[n & 255, 0, 0, 255]
}
"""


@pytest.fixture(autouse=True)
def files(in_empty_folder):
    Image.new("RGB", (1500, 1000), ORANGE).save("orange.png")
    Image.new("RGB", (1000, 1500), BLUE).save("blue.png")
    Path("slow.mfg").write_text(SLOW)


def open_image(window, path):
    xdotool("key", "ctrl+o")
    window.choose_file("Open Image", path)


def signs_of_work(window):
    names = [widget.get_name() for widget in window.widgets()]
    return {"Working on the Picture", "Progress of the Picture"}.intersection(names)


def test_photo_shows_at_launch_and_when_opened_later(start):
    window = start("orange.png", "-f", "invert", "-f", "slow.mfg", "-b", "cpu", until="Working…")
    wait_for_colour(window, *ORANGE)
    window.find("Progress of the Picture")

    xdotool("key", "ctrl+b")
    open_image(window, "blue.png")
    wait_for_colour(window, *BLUE)  # with no line down the middle, as there is nothing to compare
    wait_for(lambda: signs_of_work(window), "a spinner or a bar")
    xdotool("key", "ctrl+b", "ctrl+1")
    window.find("100%")

    window.click("slow", "check box")
    wait_for_colour(window, *(255 - level for level in BLUE))
    window.wait_for_text("Exact")
    wait_for(lambda: not signs_of_work(window), "the spinner and the bar to go")
    xdotool("mousemove", 2500, 1600)
    wait_for_rest(window)


@pytest.mark.slow
def test_last_photo_s_state_goes_with_it(start):
    Image.new("RGB", (2, 2), ORANGE).save("tiny.png")
    window = start("tiny.png", "-f", "slow.mfg", "-b", "cpu")
    open_image(window, "blue.png")
    wait_for_colour(window, *BLUE)
    wait_until_gone(window, "Exact")
    window.wait_for_text("Working…")


@pytest.mark.slow
def test_photo_shows_during_one_long_launch(start, programs, tmp_path):
    faulty = FaultyDriver(programs, tmp_path)
    env = faulty.env("launch:hang") | {"KERNLENS_DRIVER_TIMEOUT": "600"}
    window = start("orange.png", "-f", "grayscale", "-b", "opencl", env=env, until="Working…")
    wait_for(lambda: faulty.count("fault"), "the launch")
    wait_for_colour(window, *ORANGE)
    window.find("Working on the Picture")
