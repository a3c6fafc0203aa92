"""At rest, no thread of the window or of its helpers is ever woken."""

import time
from pathlib import Path

import handwriting
import pytest
from driver import wait_for, xdotool
from test_digits import draw
from test_editing import drag_width

# Longer than any timer that might be left repeating. A busy computer only makes the wait longer.
QUIET_S = 1.2


def switches(window):
    """How often each thread has left a core, or None for one that wants a core now."""
    counts = {}
    for pid in (window.process.pid, *window.helpers()):
        for status in Path(f"/proc/{pid}/task").glob("*/status"):
            text = status.read_text()
            counts[status] = None if "(running)" in text else text.partition("\nvoluntary")[2]
    return counts


def wait_for_rest(window):
    def quiet():
        try:
            before = switches(window)
            time.sleep(QUIET_S)
            return all(before.values()) and switches(window) == before
        except OSError:  # a thread has ended
            return False

    wait_for(quiet, "the window to stop waking")


def test_after_a_drag_and_with_the_editor_open(start, tmp_path):
    Path("gtk-4.0").mkdir()
    Path("gtk-4.0/settings.ini").write_text("[Settings]\ngtk-cursor-blink=false\n")
    window = start("-f", "box-blur", "-f", "vignette", env={"XDG_CONFIG_HOME": str(tmp_path)})
    drag_width(window, 0.6)
    wait_for_rest(window)

    xdotool("key", "ctrl+n")
    window.find("Source Code")
    window.find("Amount", "slider")
    wait_for_rest(window)


def test_after_drawing_a_digit(start):
    window = start("--page", "digits", until=" ms")
    draw(window, handwriting.STROKES[1])
    window.wait_for_text("Prediction: 1")
    wait_for_rest(window)


@pytest.mark.slow
def test_on_opencl_with_the_speeds_compared(start):
    window = start("-f", "flip", "--backend", "opencl")
    xdotool("key", "F9")
    window.wait_for_text(" ms + ")
    wait_for_rest(window)
