"""Several photos at once, each with its own stack."""

import contextlib
import os
import signal
from pathlib import Path

import numpy as np
import pytest
from driver import screen, wait_for, xdotool
from PIL import Image
from test_editor import LIFT, retype, set_value, wait_for_colour
from test_kept_edits import records, wait_until_saved

slow = pytest.mark.slow


def colour(number, lift=0):
    return (10 * number, 100, 200 - 10 * number + lift)


def save_day(*numbers):
    Path("day").mkdir()
    for number in numbers:
        Image.new("RGB", (96, 64), colour(number)).save(f"day/p{number}.png")
    Path("lift.mfg").write_text(LIFT)


def wait_for_slide(window, name, expected):
    def probe():
        pixel = screen(*window.point(window.find(name, "image")), 1, 1)[0, 0]
        return np.abs(pixel.astype(int) - expected).max() <= 1

    wait_for(probe, f"{name} to show {expected}")


def select(window, *names):
    window.click(names[0], "image")
    for name in names[1:]:
        xdotool("keydown", "ctrl")
        window.click(name, "image")
        xdotool("keyup", "ctrl")
    window.wait_for_text(f"{len(names)} Selected")


def signal_all(processes, number):
    for process in processes:
        with contextlib.suppress(ProcessLookupError):  # the filmstrip's ends when it is idle
            os.kill(process, number)


def test_a_stack_for_each(start):
    save_day(1, 2, 3, 10)
    Path("day/._p1.png").write_text("what macOS leaves")
    Path("day/notes.txt").write_text("no picture")
    window = start("day", "-f", "lift.mfg")
    window.wait_for_text("1 of 4")
    set_value(window, "Lift", 30)
    wait_for_slide(window, "p1.png, edited", colour(1, 30))

    xdotool("key", "alt+Right")
    wait_for_colour(window, *colour(2, 30))  # carried over, but not yet its own
    window.click("p10.png", "image")
    window.wait_for_text("4 of 4")
    wait_for_colour(window, *colour(10, 30))
    set_value(window, "Lift", 5)
    window.click("p1.png, edited", "image")
    wait_for_colour(window, *colour(1, 30))
    wait_for_slide(window, "p10.png, edited", colour(10, 5))
    wait_for_slide(window, "p2.png", colour(2))
    assert len(records()) == 2

    select(window, "p1.png, edited", "p3.png", "p10.png, edited")
    xdotool("key", "ctrl+g")
    wait_for_slide(window, "p10.png, edited", colour(10, 30))
    wait_for_slide(window, "p3.png, edited", colour(3, 30))
    window.find("Undo", "push button", index=1).do_action(0)  # the first is the header's
    wait_for_slide(window, "p3.png", colour(3))
    wait_for_slide(window, "p10.png, edited", colour(10, 5))

    xdotool("key", "ctrl+e")
    window.activate("Export")
    window.wait_for_text("Exported 3 photos")
    exported = {path.name: Image.open(path).getpixel((0, 0)) for path in Path("day").glob("*-f*")}
    assert exported == {
        "p1-filtered.png": colour(1, 30),
        "p3-filtered.png": colour(3),
        "p10-filtered.png": colour(10, 5),
    }


@slow
def test_a_filter_that_has_no_file_yet_stays_with_its_photo(start):
    save_day(1, 2)
    window = start("day")
    xdotool("key", "ctrl+n")
    retype(window, LIFT)
    set_value(window, "Lift", 30)
    window.click("p2.png", "image")
    wait_for_colour(window, *colour(2, 30))
    set_value(window, "Lift", 5)
    window.click("p1.png, edited", "image")
    wait_for_colour(window, *colour(1, 30))


@slow
def test_a_gift_reaches_a_photo_that_is_still_opening(start):
    save_day(1, 2)
    window = start("day", "-f", "lift.mfg")
    window.click("p2.png", "image")
    wait_for_colour(window, *colour(2, 10))
    set_value(window, "Lift", 5)
    window.click("p1.png", "image")
    wait_for_colour(window, *colour(1, 5))
    set_value(window, "Lift", 30)
    wait_for_slide(window, "p1.png, edited", colour(1, 30))

    helpers = window.helpers()
    signal_all(helpers, signal.SIGSTOP)
    window.click("p2.png, edited", "image")
    window.wait_for_text("2 of 2")
    xdotool("sleep", 0.3, "key", "ctrl+g", "ctrl+a")
    window.wait_for_text("2 Selected")
    signal_all(helpers, signal.SIGCONT)
    wait_for_colour(window, *colour(2, 30))


@slow
def test_a_bad_photo_can_be_passed(start):
    save_day(1, 3)
    Path("day/p2.png").write_text("no image")
    window = start("day")
    xdotool("key", "Next")
    window.wait_for_text("p2.png")
    window.dismiss("Could Not Open")
    window.focus()
    xdotool("key", "Next")
    wait_for_colour(window, *colour(3))


@slow
def test_no_photo_goes_out_without_one_of_its_filters(start):
    save_day(1, 2)
    window = start("day", "-f", "lift.mfg")
    set_value(window, "Lift", 30)
    wait_until_saved('"lift": 30')
    window.kill()
    os.remove("lift.mfg")
    window = start("day/p2.png", "day/p1.png")
    xdotool("key", "ctrl+shift+e")
    window.wait_for_text("The edits of “p1.png” cannot be read")


@slow
def test_a_thousand_photos_need_few_widgets(start):
    save_day(1, 9)
    for number in range(10, 1008):
        os.link("day/p1.png", f"day/p{number}.png")
    os.rename("day/p9.png", "day/z.png")
    window = start("day")
    window.wait_for_text("1 of 1000")
    window.click("p1.png", "image")
    xdotool("key", "End")
    wait_for_colour(window, *colour(9))
    wait_for_slide(window, "z.png", colour(9))
    assert len(window.widgets("list item")) < 300
