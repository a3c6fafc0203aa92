"""The window in each language of po/LINGUAS. Any warning ends it, and so fails the test."""

from pathlib import Path

import pytest
from driver import xdotool
from test_access import assert_inside


@pytest.mark.slow
def test_window_is_translated_and_still_fits(start, language):
    say = language.say
    Path("a.mfg").write_text("def result_u8 |x, y| { input_u8(x, y) }\n")
    env = language.env | {"G_DEBUG": "fatal-warnings"}
    window = start("-f", "vignette", "-f", "a.mfg", "--backend", "cpu", env=env, say=say)
    window.wait_for_text(say("Softness"))
    xdotool("key", "F4", "F9")
    window.wait_for_text(say("No problems"))
    window.wait_for_text(say("Reference"))
    window.resize(720, 760)
    window.wait_for_text(say("Table"))
    assert_inside(window, *map(say, ["Main Menu", "Add Filter", "Close Editor", "Zoom In"]))
    xdotool("key", "ctrl+n")
    window.wait_for_text(say("untitled"))
    window.wait_for_text(say("No problems"))

    xdotool("key", "F9", "alt+2")
    assert_inside(window, say("Canvas"), say("Score of %d") % 9)
    assert window.size() == (720, 760)

    window.resize(360, 760)
    xdotool("key", "F9")
    window.wait_for_text(say("Table"))
    assert_inside(window, say("Canvas"), say("Main Menu"))
    xdotool("key", "alt+1")
    assert_inside(window, *map(say, ["Close Editor", "Zoom In", "Sidebar"]))
    assert window.size() == (360, 760)
