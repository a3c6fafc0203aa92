"""The window without a mouse, without sight, and on a small screen."""

from pathlib import Path

import accessible
import pytest
from driver import soon, wait_for, xdotool
from test_controls import WIDGETS
from test_digits import expect
from test_editing import wait_for_stack

CONTROLS = {"check box", "combo box", "entry", "page tab", "progress bar", "push button"}
CONTROLS |= {"radio button", "slider", "spin button", "text", "toggle button"}


def assert_all_named(window):
    """GTK falls back on the name of a widget's type, which tells nobody anything."""
    widgets = wait_for(lambda: accessible.survey(window.app))
    controls = [(role, name) for _, role, name in widgets if role in CONTROLS]
    assert len(controls) > 10
    assert [c for c in controls if not c[1] or c[1].startswith(("Gtk", "Adw", "Kl"))] == []


def assert_inside(window, *names):
    width, height = window.size()
    for name in names:
        x, y, across, down = window.bounds(window.find(name))
        assert x >= 0 and x + across <= width and y + down <= height, name


def tab_to(name, window, role=None):
    target = window.find(name, role)

    def arrives():
        xdotool("key", "Tab")
        return soon(lambda: target.has_state(accessible.FOCUSED), 0.2)

    wait_for(arrives, f"the focus to reach {name!r}")


def test_names_in_a_narrow_window(start):
    Path("all.mfg").write_text(WIDGETS)
    window = start(
        "-f",
        "all.mfg",
        "-f",
        "zoom-blur:opacity=0",
        "-f",
        "grain",
        "--mask",
        "brush",
        "--backend",
        "cpu",
    )
    xdotool("key", "F4", "F9")
    window.find("Source Code")
    window.wait_for_text("Reference")
    assert_all_named(window)
    window.resize(720, 760)
    window.wait_for_text("Table")
    assert_inside(window, "Main Menu", "Add Filter", "Close Editor", "Zoom In", "Compare Speed")

    xdotool("key", "F9", "alt+2")
    window.find("Canvas")
    assert_inside(window, "Canvas", "Score of 9", "Load…")
    assert_all_named(window)
    assert window.size() == (720, 760)


def test_by_keys_alone(start):
    window = start("-f", "flip", "-f", "zoom-blur:opacity=0")
    tab_to("Zoom Blur: Center", window)
    xdotool("key", "shift+Right", "Up")
    wait_for(lambda: window.value("Center X") > 50 > window.value("Center Y"), "the ring to move")
    tab_to("Flip", window, "check box")
    xdotool("key", "alt+Down")
    wait_for_stack(window, "Zoom Blur", "Flip")

    xdotool("key", "alt+2")
    expect(window, None)
    xdotool("key", *["Up"] * 4, *["Left"] * 3, "space", *["Right"] * 6)
    xdotool("key", *["Down", "Down", "Left"] * 4, "space")
    expect(window, 7)

    xdotool("key", "ctrl+question")
    window.wait_for_text("Hold to see before")


@pytest.mark.slow
def test_about_has_the_devices(start, cli):
    window = start("--backend", "cpu")
    xdotool("key", "F10")
    window.wait_for_text("About Kernlens")
    xdotool("key", "a")
    window.wait_for_text("Troubleshooting")
    first_device = cli("devices").stdout.splitlines()[0]
    wait_for(lambda: any(first_device in w.get_text() for w in window.widgets("text")), "devices")
    assert "pocl" not in Path(f"/proc/{window.process.pid}/maps").read_text()
