"""What the editor does for whoever writes: search, completion, help, indentation and discarding."""

import pytest
from driver import soon, wait_for, xdotool
from test_access import assert_all_named, assert_inside
from test_editing import wait_for_stack
from test_editor import (
    BLUE,
    GREEN,
    LIFT,
    PHOTO,
    RED,
    SWAP,
    answer,
    edit,
    photo,  # noqa: F401
    retype,
    set_value,
    wait_for_code,
    wait_for_colour,
    wait_until_gone,
)

slow = pytest.mark.slow


def type_text(text):
    xdotool("type", "--delay", 5, "--", text.replace("\n", "\r"))


def test_find_and_replace(start):
    window = edit(start, "lift.mfg", LIFT)
    xdotool("key", "ctrl+f")
    type_text("LIFT")
    window.wait_for_text("1 of 3")
    xdotool("key", "Return")
    window.wait_for_text("2 of 3")
    xdotool("key", "shift+Return", "ctrl+shift+g")
    window.wait_for_text("3 of 3")
    window.activate("Match Case", None)
    window.wait_for_text("0 matches")

    xdotool("key", "ctrl+h")
    type_text("lift\tlifted")
    window.wait_for_text("2 of 2")
    xdotool("key", "Return")
    wait_for_code(window, LIFT.replace("+ lift", "+ lifted"))
    assert_all_named(window)
    window.activate("Replace All")
    wait_for_code(window, LIFT.replace("+ lift", "+ lifted").replace("lift", "lifted"))
    xdotool("key", "ctrl+z")
    wait_for_code(window, LIFT.replace("+ lift", "+ lifted"))

    xdotool("key", "Escape")
    wait_until_gone(window, "Replace All")
    set_value(window, "Lift", 30)
    xdotool("key", "ctrl+f")
    window.wait_for_text("Effects")


@slow
def test_search_of_the_selection_and_of_generated_code(start):
    window = edit(start, "lift.mfg", LIFT)
    xdotool("key", "Down", *["Right"] * 4, *["shift+Right"] * 9, "ctrl+h")
    window.wait_for_text("1 of 1")
    assert window.find("Find").get_text() == "result_u8"
    window.resize(360, 760)
    assert_inside(window, "Find", "Replace All", "Close Search")

    window.click("OpenCL", "label")
    wait_until_gone(window, "Replace All")
    xdotool("key", "ctrl+h")
    type_text("kernel void")
    window.wait_for_text("1 of ")
    assert "Replace All" not in window.texts()


def test_typing_is_indented_and_completed(start):
    window = edit(start, "new.mfg", LIFT)
    xdotool("key", "ctrl+a")
    type_text("def result_u8 |x, y| {\nlet level = 7\nlet a = rsum(0..<2) |i| {\nlev")
    window.wait_for_text("Defined on line 2")
    type_text("\n")
    wait_until_gone(window, "Defined on line 2")
    type_text("\n}\nu8(vec4(cla")
    window.wait_for_text("Keeps a value between two limits")
    type_text("\t(a, 0, 9))) + u8[0, 0, 0, 246]\n}")
    wait_for_code(
        window,
        "def result_u8 |x, y| {\n  let level = 7\n  let a = rsum(0..<2) |i| {\n    level\n  }\n"
        "  u8(vec4(clamp(a, 0, 9))) + u8[0, 0, 0, 246]\n}",
    )
    wait_for_colour(window, 9, 9, 9)


@slow
def test_opencl_is_indented_and_completed(start):
    window = edit(start, "swap.cl", SWAP)
    xdotool("key", "ctrl+End")
    type_text("void f() {}")
    xdotool("key", "Left", "Return")
    type_text("barr")
    window.wait_for_text("Waits for the whole work-group")
    xdotool("key", "Escape")
    wait_until_gone(window, "Waits for the whole work-group")
    xdotool("key", "ctrl+End")
    type_text("\n// bind d")
    xdotool("key", "ctrl+space")
    window.wait_for_text("Defined on line 1")
    xdotool("key", "Return")
    wait_for_code(window, SWAP + "void f() {\n    barr\n}\n// bind dst")


@slow
def test_quitting_with_a_search_a_list_and_help(start):
    window = edit(start, "lift.mfg", LIFT)
    xdotool("key", "ctrl+f")
    type_text("lift")
    window.wait_for_text("1 of 3")
    window.click("Source Code")
    xdotool("key", "ctrl+Home", "Right", "F1")
    window.wait_for_text("A value that the user sets")
    xdotool("key", "ctrl+End", "ctrl+space")
    window.wait_for_text("Defined on line 1")
    xdotool("key", "ctrl+q")
    assert window.process.wait(60) == 0


def test_each_error_and_name_is_explained(start):
    text = "let a = atan(1.0)\nlet b = rsum(0:3) |i| { i }\nlet c = sqrt(2.0)\n" + LIFT
    window = edit(start, "lift.mfg", LIFT)
    retype(window, text)
    assert "atan2(y, x)" in window.wait_for_text("Line 1, column 9: ")
    window.wait_for_text("1 of 2")
    xdotool("key", "ctrl+Home", "Down", "Down", *["Right"] * 9, "F1")
    window.wait_for_text("The square root")
    xdotool("key", "Escape")
    wait_until_gone(window, "The square root")

    left, top, _, _ = window.bounds(window.find("Source Code"))

    def hovers():
        window.move_to(left + 135, top + 33)
        return soon(lambda: any("A range is written as 0..<3" in t for t in window.texts()), 2)

    wait_for(hovers, "the tooltip")


def test_discarded_new_filter_leaves_the_stack(start):
    window = start("photo.png", "-f", "flip")
    xdotool("key", "ctrl+n")
    window.find("Amount", "slider")
    retype(window, LIFT)
    wait_for_colour(window, RED, GREEN, BLUE + 10)
    xdotool("key", "ctrl+w")
    answer(window, "Save Changes?", "Discard")
    wait_for_colour(window, *PHOTO)
    wait_for_stack(window, "Flip")

    window.click("Undo")
    set_value(window, "Amount", 0)  # it is back as it began
    xdotool("key", "F4")
    window.wait_for_text("No problems")


@slow
def test_discarded_copy_gives_way_to_its_original(start):
    window = start("photo.png", "-f", "invert")
    xdotool("key", "F4")
    window.wait_for_text("invert-copy.mfg")
    retype(window, LIFT)
    wait_for_colour(window, RED, GREEN, BLUE + 10)
    xdotool("key", "ctrl+w")
    answer(window, "Save Changes?", "Discard")
    wait_for_colour(window, 255 - RED, 255 - GREEN, 255 - BLUE)
    xdotool("key", "F4")
    window.wait_for_text("invert-copy-2.mfg")


@slow
def test_discarding_goes_on_to_the_step_that_was_asked_for(start):
    window = start("photo.png", "-f", "invert")
    xdotool("key", "ctrl+n")
    retype(window, LIFT)
    set_value(window, "Lift", 30)
    xdotool("key", "alt+Up")
    wait_for_stack(window, "untitled", "Invert")
    window.activate("Edit a Copy")
    answer(window, "Save Changes?", "Discard")
    window.wait_for_text("invert-copy.mfg")
