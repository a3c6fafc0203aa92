"""Writing filters in the real window, on a picture of one colour so that results are plain."""

import json
import os
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
from driver import soon, wait_for, xdotool
from PIL import Image
from test_access import tab_to

RED, GREEN, BLUE = PHOTO = (200, 100, 40)
slow = pytest.mark.slow

LIFT = """@param_i32 lift(SLIDER, label="Lift", min=0, max=50, init=10)
def result_u8 |x, y| {
let c = i32(input_u8(x, y))
u8[c.x + lift, c.y, c.z, c.w]
}
"""
LIFT_GREEN = LIFT.replace("c.x + lift, c.y", "c.x, c.y + lift")
BROKEN = LIFT.replace("c.y,", "oops,")

SWAP = """kernel void swap(global const uchar4 *src, global uchar4 *dst, int width, int height)
{
int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
if (x >= width || y >= height) return;
dst[i] = src[i].zyxw;
}
"""
ENDLESS = SWAP.replace(
    "dst[i] =", "while (width > 0) ((volatile global uchar *)dst)[0]++; dst[i] ="
)


@pytest.fixture(autouse=True)
def photo(in_empty_folder):
    Image.new("RGB", (96, 64), PHOTO).save("photo.png")


@pytest.fixture
def user_folder(start):
    return Path(os.environ["XDG_DATA_HOME"], "kernlens/filters")


def wait_for_colour(window, *colour):
    def probe():
        view = window.view()
        return np.array_equal(view[len(view) // 2, view.shape[1] // 2], colour)

    wait_for(probe, f"the colour {colour}")


def code(window, name="Source Code"):
    return window.find(name).get_text()


def wait_for_code(window, text):
    wait_for(lambda: code(window) == text, repr(text))


def wait_until_gone(window, part):
    wait_for(lambda: not any(part in text for text in window.texts()), f"{part!r} to go")


def retype(window, text):
    """Pastes it, since the editor would indent what is typed."""
    window.click("Source Code")
    command = ["xclip", "-quiet", "-selection", "clipboard"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as owner:
        owner.stdin.write(text.encode())
        owner.stdin.close()
        owner.stderr.readline()  # it has the clipboard

        def pasted():
            xdotool("key", "ctrl+a", "ctrl+v")
            return soon(lambda: code(window) == text, 3)

        try:
            wait_for(pasted, repr(text))
        finally:
            owner.terminate()


def set_value(window, name, value):
    window.enter(name, str(value))
    window.wait_for_value(name, value)


def answer(window, question, response):
    window.wait_for_text(question)
    window.activate(response)
    wait_until_gone(window, question)
    window.focus()


def save_by_rename(path, text):
    Path("swap-file").write_text(text)
    os.rename("swap-file", path)


def backups():
    return list(Path(os.environ["XDG_STATE_HOME"]).glob("kernlens/unsaved/*/text"))


def kill_with_unsaved(window, text):
    retype(window, text)
    wait_for(lambda: any(text.encode() in path.read_bytes() for path in backups()), "the backup")
    window.kill()


def edit(start, name, text, *arguments):
    Path(name).write_text(text)
    window = start("photo.png", "-f", name, *arguments)
    xdotool("key", "F4")
    wait_for_code(window, text)
    return window


def test_type_break_and_recover(start):
    window = start("photo.png", "-f", "flip")
    xdotool("key", "ctrl+n")
    window.find("Amount", "slider")
    retype(window, LIFT)
    wait_for_colour(window, RED, GREEN, BLUE + 10)
    set_value(window, "Lift", 30)
    wait_for_colour(window, RED, GREEN, BLUE + 30)

    retype(window, BROKEN)
    assert "oops" in window.wait_for_text("Line 4, column 16: ")
    wait_for_colour(window, RED, GREEN, BLUE + 30)
    xdotool("key", "F8", *["Delete"] * 4)
    xdotool("type", "7")
    wait_for_colour(window, RED, 7, BLUE + 30)
    window.wait_for_text("No problems")

    xdotool("key", "ctrl+shift+n")
    answer(window, "Save Changes?", "Discard")
    window.find("Gain", "slider")
    retype(window, ENDLESS)
    window.wait_for_text("Working…")
    window.wait_for_text("stopped")
    window.wait_for_text("“untitled.cl” is left out")
    wait_for_colour(window, *PHOTO)
    retype(window, SWAP)
    wait_for_colour(window, BLUE, GREEN, RED)
    wait_until_gone(window, "left out")


def test_typing_where_there_is_a_scrollbar(start):
    """Each key changes the text's height, and some come just before a frame. GTK must not warn."""
    text = LIFT + "#\n" * 80
    window = edit(start, "lift.mfg", text)
    window.click("Source Code")
    xdotool("key", "ctrl+End")
    for delay_ms in (10, 30, 50):
        xdotool("key", "--delay", delay_ms, *["Return", "Return", "BackSpace"] * 15)
    wait_for_code(window, text + "\n" * 45)


@slow
def test_transparency_that_a_filter_adds(start):
    window = edit(start, "lift.mfg", LIFT)

    def ask_about_jpeg(answer):
        window.wait_for_text("Exact")
        xdotool("key", "ctrl+e")
        window.activate("JPEG")
        window.wait_for_text(answer)
        window.activate("Cancel")
        wait_until_gone(window, answer)
        window.focus()

    def shows_squares():
        view = window.view()
        middle = view[len(view) // 2, view.shape[1] // 2 - 30 :][:60]
        return np.ptp(middle, axis=1).max() < 8 and np.ptp(middle[:, 0]) > 8

    ask_about_jpeg("Small, with some loss")
    save_by_rename("lift.mfg", LIFT.replace("c.w]", "0]"))
    wait_for(shows_squares, "the checkerboard")
    ask_about_jpeg("Transparency becomes white")


@slow
def test_new_filter_is_scrolled_to(start):
    window = start("photo.png", *["-f", "box-blur"] * 6)
    window.open_popover("Add Filter", "Effects")
    window.activate("New MFG Filter")
    _, top, _, height = window.bounds(window.preview)
    wait_for(lambda: window.point(window.find("Amount", "slider"))[1] < top + height, "its slider")


def test_file_is_reloaded(start):
    Path("lift.mfg").write_text(LIFT)
    window = start("photo.png", "-f", "lift.mfg")
    set_value(window, "Lift", 30)
    save_by_rename("lift.mfg", LIFT_GREEN)
    wait_for_colour(window, RED, GREEN + 30, BLUE)

    save_by_rename("lift.mfg", BROKEN)
    window.wait_for_text("Line 4, column 16: ")
    wait_for_colour(window, RED, GREEN + 30, BLUE)

    Path("lift.mfg").write_text(LIFT.replace("lift", "renamed"))
    wait_for_colour(window, RED, GREEN, BLUE + 10)
    wait_until_gone(window, "Line 4")
    Path("lift.mfg").write_text(LIFT)
    wait_for_colour(window, RED, GREEN, BLUE + 30)

    # The one thing to undo is the slider, and the text stays the newest.
    save_by_rename("lift.mfg", LIFT_GREEN)
    wait_for_colour(window, RED, GREEN + 30, BLUE)
    window.click("Undo")
    wait_for_colour(window, RED, GREEN + 10, BLUE)


def test_unsaved_text_survives_a_kill(start):
    kill_with_unsaved(edit(start, "lift.mfg", LIFT), LIFT_GREEN)
    window = start("photo.png", "-f", "flip")
    answer(window, "Restore Unsaved Text?", "Restore")
    wait_for_code(window, LIFT_GREEN)
    wait_for_colour(window, RED, GREEN + 10, BLUE)
    assert Path("lift.mfg").read_text() == LIFT

    window.click("Source Code")
    xdotool("key", "ctrl+s")
    wait_for(lambda: Path("lift.mfg").read_text() == LIFT_GREEN, "the save")
    wait_for(lambda: not backups(), "the backup to go")


def write_recipe():
    Path("look").mkdir()
    Path("look/swap.cl").write_text(SWAP)
    Path("look/lift.mfg").write_text(LIFT)
    steps = [{"id": "lift.mfg", "params": {"lift": 5}}, {"id": "swap.cl"}]
    Path("look/recipe.json").write_text(json.dumps({"version": 1, "filters": steps}))


def test_opencl_in_a_recipe_waits_for_consent(start):
    write_recipe()
    window = start("photo.png", "--recipe", "look/recipe.json")
    window.wait_for_text("look/swap.cl")
    answer(window, "Run OpenCL Code?", "Leave Off")
    wait_for_colour(window, RED, GREEN, BLUE + 5)

    window.click("swap", "check box")
    answer(window, "Run OpenCL Code?", "Run")
    wait_for_colour(window, BLUE + 5, GREEN, RED)


@slow
def test_copy_of_a_bundled_filter(start, user_folder):
    window = start("photo.png", "-f", "invert")
    xdotool("key", "F4")
    window.wait_for_text("invert-copy.mfg")
    original = (Path(__file__).parents[2] / "data/filters/invert.mfg").read_text()
    assert code(window) == original.replace("# kernlens: category=color\n", "")
    assert "kernlens:" not in code(window)
    retype(window, LIFT)
    wait_for_colour(window, RED, GREEN, BLUE + 10)  # so the original has gone

    xdotool("key", "ctrl+shift+c")
    window.wait_for_text("Save the Filter First?")
    window.activate("Save Filter")
    window.choose_file("Save Filter$", user_folder / "mine")
    window.wait_for_text("Command copied")
    assert (user_folder / "mine.mfg").read_text() == LIFT
    paste = ["xclip", "-selection", "clipboard", "-o"]
    assert f"{user_folder}/mine.mfg:lift=10" in subprocess.check_output(paste, text=True)


TWO_PASSES = """@bounds(input_u8.extent(0), input_u8.extent(1))
def swapped |x, y| { input_u8(x, y).zyxw }
def result_u8 |x, y| { swapped(x, y).yyxw }
"""


def test_tensor_and_generated_code(start):
    window = edit(start, "passes.mfg", TWO_PASSES)
    wait_for_colour(window, RED, GREEN, GREEN)
    window.click("Result", "label")
    xdotool("sleep", 0.5, "key", "Down", "Return")
    window.wait_for_text("This is the tensor “swapped”")
    wait_for_colour(window, BLUE, GREEN, RED)

    window.export("out.png")
    window.wait_for_text("Exported")
    assert Image.open("out.png").getpixel((9, 9))[:3] == (RED, GREEN, GREEN)
    window.click("Show Result")
    wait_for_colour(window, RED, GREEN, GREEN)

    window.click("OpenCL", "label")
    wait_for(lambda: "swapped" in code(window, "Generated OpenCL"), "the generated code")
    save_by_rename("passes.mfg", TWO_PASSES.replace("swapped", "turned"))
    wait_for(lambda: "turned" in code(window, "Generated OpenCL"), "the newer code")


def wait_for_report(window, *parts):
    wait_for(lambda: all(p in code(window, "Report of the Compiler") for p in parts), repr(parts))


def test_report_follows_the_filter(start):
    window = edit(start, "passes.mfg", TWO_PASSES)
    window.click("OpenCL", "label")
    window.find("Generated OpenCL")
    xdotool("key", "Right", "space")
    wait_for_report(window, "swapped", "result_u8")
    tab_to("Report of the Compiler", window)
    save_by_rename("passes.mfg", TWO_PASSES.replace("swapped", "turned"))
    wait_for_report(window, "turned")

    window.click("MFG", "label")
    retype(window, TWO_PASSES)
    window.click("Report", "label")
    wait_for_report(window, "swapped")


@slow
def test_report_of_a_filter_that_never_compiled(start):
    Path("lift.mfg").write_text(BROKEN)
    window = start("photo.png", "-f", "lift.mfg")
    window.wait_for_text("Line 4, column 16: ")
    window.click("Report", "label")
    wait_for_report(window, "once the filter compiles")
    xdotool("key", "F8")
    wait_for_code(window, BROKEN)


def test_interpreted_times_are_marked(start):
    Path("lift.mfg").write_text(LIFT)
    window = start("photo.png", "-f", "lift.mfg", "-b", "cpu", env={"KERNLENS_NATIVE": "0"})
    set_value(window, "Lift", 30)  # a frame from the cache would have interpreted nothing
    window.wait_for_text("Interpreted on ")
    xdotool("key", "F9")
    wait_for(lambda: "Interpreted" in window.texts(), "the row to say so")
    window.click("lift", "check box")
    window.wait_for_text("No transfers")
    wait_until_gone(window, "Interpreted")


@slow
def test_keys_belong_to_the_text(start):
    window = edit(start, "lift.mfg", LIFT)
    set_value(window, "Lift", 30)
    window.click("Source Code")
    xdotool("key", "ctrl+End", "numbersign", "b", "backslash", "x", "BackSpace")
    xdotool("key", "shift+Home", "ctrl+c", "End", "ctrl+v")
    wait_for_code(window, LIFT + "#b\\#b\\")
    xdotool("key", "ctrl+z")
    wait_for_code(window, LIFT + "#b\\")
    assert window.value("Lift") == 30


@slow
def test_both_editors_have_changes(start):
    window = edit(start, "lift.mfg", LIFT)
    retype(window, LIFT + "# mine")
    save_by_rename("lift.mfg", LIFT_GREEN)
    window.wait_for_text("Another program has changed")
    assert code(window) == LIFT + "# mine"
    window.click("Reload", "label")
    wait_for_colour(window, RED, GREEN + 10, BLUE)
    xdotool("key", "ctrl+z")
    wait_for_code(window, LIFT + "# mine")

    save_by_rename("lift.mfg", BROKEN)
    window.click("Keep Mine", "label")
    wait_until_gone(window, "Another program has changed")
    xdotool("key", "ctrl+s")
    wait_for(lambda: Path("lift.mfg").read_text() == LIFT + "# mine", "the save")


@slow
def test_closing_asks_about_the_text(start):
    window = edit(start, "lift.mfg", LIFT)
    retype(window, LIFT_GREEN)
    xdotool("key", "ctrl+w")
    answer(window, "Save Changes?", "Cancel")
    wait_for_colour(window, RED, GREEN + 10, BLUE)
    xdotool("key", "ctrl+w")
    answer(window, "Save Changes?", "Discard")
    wait_for_colour(window, RED, GREEN, BLUE + 10)
    assert not backups()

    xdotool("key", "F4")
    retype(window, LIFT_GREEN)
    xdotool("key", "ctrl+q")
    window.activate("Save Filter")
    assert window.process.wait(60) == 0
    assert Path("lift.mfg").read_text() == LIFT_GREEN


@slow
def test_broken_file_opens_in_the_editor(start):
    Path("lift.mfg").write_text(BROKEN)
    window = start("photo.png", "-f", "lift.mfg", "-f", "invert")
    window.wait_for_text("Line 4, column 16: ")
    retype(window, LIFT)
    wait_for_colour(window, 255 - RED, 255 - GREEN, 255 - (BLUE + 10))


@slow
def test_recipe_is_refused_while_a_file_is_broken(start):
    Path("lift.mfg").write_text(LIFT)
    window = start("photo.png", "-f", "lift.mfg")
    save_by_rename("lift.mfg", BROKEN)
    window.wait_for_text("last version of “lift.mfg” that worked")
    xdotool("key", "ctrl+s")
    window.wait_for_text("File Does Not Work")
    window.find("Close", "push button", index=1).do_action(0)  # the first is the window's own
    wait_until_gone(window, "File Does Not Work")
    window.click("Edit", "label")
    wait_for_code(window, BROKEN)


@slow
def test_error_of_the_driver_keeps_the_picture(start):
    window = edit(start, "swap.cl", SWAP)
    retype(window, SWAP.replace("src[i]", "oops[i]"))
    assert "oops" in window.wait_for_text("Line 5, column 10: ")
    wait_for_colour(window, BLUE, GREEN, RED)


@slow
def test_crash_outside_the_editor(start):
    Path("crash.cl").write_text(SWAP.replace("dst[i] =", "dst[(long)width << 40] ="))
    window = start("photo.png", "-f", "crash.cl", "-f", "invert")
    window.wait_for_text("“crash.cl” is left out")
    wait_for_colour(window, 255 - RED, 255 - GREEN, 255 - BLUE)
    save_by_rename("crash.cl", SWAP)
    wait_for_colour(window, 255 - BLUE, 255 - GREEN, 255 - RED)


@slow
def test_file_dropped_on_the_text_joins_the_stack(start):
    window = edit(start, "swap.cl", SWAP)
    Path("Green.CL").write_text(SWAP.replace("zyxw", "xyyw"))
    place = window.point(window.find("Source Code"))
    window.drop(["Green.CL"], place, until=lambda: wait_for_colour(window, BLUE, GREEN, GREEN))
    assert code(window) == SWAP


@slow
def test_opened_recipe_asks_too(start):
    write_recipe()
    window = start("photo.png", "-f", "flip")
    xdotool("key", "ctrl+shift+o")
    window.choose_file("Open Recipe", "look/recipe.json")
    wait_for_colour(window, RED, GREEN, BLUE + 5)
    answer(window, "Run OpenCL Code?", "Run")
    wait_for_colour(window, BLUE + 5, GREEN, RED)


@slow
def test_backup_is_offered_to_one_window_and_restored_opencl_waits(start):
    first = edit(start, "swap.cl", SWAP)
    changed = SWAP.replace("zyxw", "yyyw")
    retype(first, changed)
    second = start("photo.png")
    assert "Restore Unsaved Text?" not in second.texts()
    second.kill()
    first.focus()
    kill_with_unsaved(first, changed)

    window = start("photo.png", "-f", "swap.cl")
    answer(window, "Restore Unsaved Text?", "Restore")
    wait_for_code(window, changed)
    window.wait_for_text("No problems")
    wait_for_colour(window, *PHOTO)
    window.click("swap", "check box")
    answer(window, "Run OpenCL Code?", "Run")
    wait_for_colour(window, GREEN, GREEN, GREEN)


@slow
def test_package_is_opened_and_saved_as_a_project(start):
    strings = json.dumps({"en": {"NAME": "Höher"}})
    with zipfile.ZipFile("lift.mar", "w") as package:
        package.writestr("lift/lift.mfg", LIFT.replace('"Lift"', "$NAME"))
        package.writestr("lift/strings.json", strings)
    window = start("photo.png", "-f", "flip")
    xdotool("key", "ctrl+alt+o")
    window.choose_file("Open Filter", "lift.mar")
    set_value(window, "Höher", 30)
    xdotool("key", "F4")
    window.wait_for_text("lift-copy.mfg")
    assert window.value("Höher") == 30

    kill_with_unsaved(window, "# mine\n" + LIFT.replace('"Lift"', "$NAME"))
    window = start("photo.png", "-f", "flip")
    answer(window, "Restore Unsaved Text?", "Restore")
    set_value(window, "Höher", 30)
    window.click("Source Code")
    xdotool("key", "ctrl+s")
    window.choose_file("Save Filter", "mine.mfg")
    wait_for(Path("mine/mine.mfg").exists, "the project")
    assert Path("mine/strings.json").read_text() == strings
    save_by_rename("mine/mine.mfg", LIFT_GREEN.replace('"Lift"', "$NAME"))
    wait_for_colour(window, RED, GREEN + 30, BLUE)
    assert window.value("Höher") == 30


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("color.mfg", (RED + 19, GREEN, BLUE - 20)),  # 19.125 levels each way, truncated
        ("neighbors.mfg", PHOTO),
        ("rgba.cl", (255, 150, 60)),
        ("rgb.cl", (255 - RED, GREEN, BLUE)),
    ],
)
def test_template_runs(cli, name, expected):
    template = Path(__file__).parents[2] / "data/templates" / name
    assert cli("apply", "photo.png", "-f", template, "-o", "out.png").stderr == ""
    assert Image.open("out.png").convert("RGB").getcolors() == [(96 * 64, expected)]
