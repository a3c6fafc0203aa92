"""Each photo's stack comes back."""

import os
from pathlib import Path

import pytest
from driver import wait_for, xdotool
from PIL import Image
from test_editor import (  # noqa: F401
    BLUE,
    GREEN,
    LIFT,
    PHOTO,
    RED,
    SWAP,
    answer,
    photo,
    set_value,
    wait_for_colour,
)
from test_settings import quit

slow = pytest.mark.slow


def records(home="XDG_DATA_HOME"):
    return list(Path(os.environ[home]).glob("kernlens/**/edits/[0-9]*/*/" + "?" * 32))


def wait_until_saved(text, home="XDG_DATA_HOME"):
    wait_for(lambda: any(text in path.read_text() for path in records(home)), f"{text} to be saved")


def wait_until_noted(text):
    def notes():
        return Path(os.environ["XDG_STATE_HOME"]).glob("kernlens/windows/*/window")

    wait_for(lambda: any(text in path.read_text() for path in notes()), f"a note of {text}")


def lift_by(start, amount):
    Path("lift.mfg").write_text(LIFT)
    window = start("photo.png", "-f", "lift.mfg")
    set_value(window, "Lift", amount)
    return window


@pytest.fixture
def no_history(desktop, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    Path("gtk-4.0").mkdir()
    Path("gtk-4.0/settings.ini").write_text("[Settings]\ngtk-recent-files-enabled=false\n")


def test_after_a_kill_and_a_rename(start):
    original = Path("photo.png").read_bytes()
    window = lift_by(start, 33)
    wait_until_saved('"lift": 33')
    window.kill()
    assert sorted(os.listdir()) == ["lift.mfg", "photo.png"]
    assert Path("photo.png").read_bytes() == original

    Path("sorted").mkdir()
    os.rename("photo.png", "sorted/best.png")
    window = start("sorted/best.png")
    wait_for_colour(window, RED, GREEN, BLUE + 33)
    set_value(window, "Lift", 44)
    quit(window)  # with no question, and no time to spare
    assert ['"lift": 44' in path.read_text() for path in records()] == [True]


def test_opencl_still_asks(start):
    Path("swap.cl").write_text(SWAP)
    window = start("photo.png", "-f", "swap.cl")
    window.export("out.png")
    wait_until_saved("swap.cl")
    window.kill()

    window = start("photo.png")
    window.wait_for_text("Run OpenCL Code?")
    answer(window, "Run OpenCL Code?", "Leave Off")
    wait_for_colour(window, *PHOTO)
    quit(window)

    window = start("photo.png")
    answer(window, "Run OpenCL Code?", "Run")
    wait_for_colour(window, BLUE, GREEN, RED)


def test_a_pasted_image_is_kept(start):
    window = start("-f", "invert")
    window.paste("photo.png", "image/png", until="96 × 64")
    wait_until_noted("pasted")
    window.kill()
    os.remove("photo.png")

    window = start(until="This is where you were")
    wait_for_colour(window, 255 - RED, 255 - GREEN, 255 - BLUE)


@slow
def test_closing_asks_about_the_sample(start):
    window = start()
    set_value(window, "Width", 7)
    xdotool("key", "ctrl+q")
    window.wait_for_text("Export Changes?")
    window.dismiss("Export Changes?")
    window.wait_for_value("Width", 7)


@slow
def test_the_command_line_prevails_and_undo_leads_back(start):
    quit(lift_by(start, 33))
    window = start("photo.png", "-f", "invert")
    wait_for_colour(window, 255 - RED, 255 - GREEN, 255 - BLUE)
    assert '"lift": 33' in records()[0].read_text()
    xdotool("key", "ctrl+z")
    wait_for_colour(window, RED, GREEN, BLUE + 33)


@slow
def test_a_filter_that_is_away_costs_nothing(start):
    quit(lift_by(start, 33))
    os.rename("lift.mfg", "away")
    quit(start("photo.png", until="Not all of this photo’s edits came back"))
    os.rename("away", "lift.mfg")
    wait_for_colour(start("photo.png"), RED, GREEN, BLUE + 33)


@slow
def test_without_history_only_a_crash_leaves_anything(start, no_history):
    window = lift_by(start, 33)
    wait_until_saved('"lift": 33', "XDG_STATE_HOME")
    wait_until_noted("photo.png")
    window.kill()

    window = start("photo.png")
    wait_for_colour(window, RED, GREEN, BLUE + 33)
    set_value(window, "Lift", 44)
    xdotool("key", "ctrl+q")
    window.wait_for_text("Export Changes?")
    window.activate("Discard")
    assert window.process.wait(60) == 0
    for home in ("XDG_DATA_HOME", "XDG_STATE_HOME"):
        assert not [path for path in Path(os.environ[home]).rglob("*") if path.is_file()]


@slow
@pytest.mark.parametrize("photos", [["photo.png"], ["photo.png", "other.png"]])
def test_closing_exports_from_the_digits_page_too(start, no_history, photos):
    Image.new("RGB", (96, 64)).save("other.png")
    window = start(*photos, "-f", "gaussian-blur:width=5")
    set_value(window, "Width", 9)
    xdotool("key", "alt+2")
    window.find("Canvas")
    xdotool("key", "ctrl+q")
    window.wait_for_text("Export Changes?")
    window.find("Export…", "push button", -1).do_action(0)
    window.find("PNG")


@slow
def test_forgetting(start):
    window = lift_by(start, 33)
    wait_until_saved('"lift": 33')
    window.choose_from_menu("Forget All Edits…")
    answer(window, "Forget All Edits?", "Forget")
    wait_for_colour(window, *PHOTO)
    quit(window)
    assert not records() and Image.open("photo.png").getpixel((0, 0)) == PHOTO


@slow
def test_a_store_that_cannot_be_written_is_named_and_closing_asks(start):
    Path(os.environ["XDG_DATA_HOME"], "kernlens").write_text("in the way")
    window = lift_by(start, 33)
    window.wait_for_text("Your edits cannot be saved")
    xdotool("key", "ctrl+q")
    window.wait_for_text("Export Changes?")
