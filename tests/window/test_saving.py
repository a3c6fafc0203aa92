"""What the window writes, and what it leaves alone."""

import os
import resource
import zipfile
from pathlib import Path

import pytest
from driver import soon, wait_for, xdotool
from test_editor import LIFT, photo, retype, wait_until_gone  # noqa: F401

slow = pytest.mark.slow
FORGIVING = {"G_DEBUG": ""}  # GTK warns when it cannot save its recent files


def fill_disk(window, room_bytes):
    resource.prlimit(window.process.pid, resource.RLIMIT_FSIZE, (room_bytes, -1))


def test_filter_keeps_its_line_ends_and_recipe_its_points(start, decimal_comma):
    Path("lift.mfg").write_text("\ufeff" + LIFT, newline="\r\n")
    window = start("photo.png", "-f", "lift.mfg:opacity=0.25", env=decimal_comma)
    xdotool("key", "ctrl+s")
    window.choose_file("Save Recipe", "r.json")
    window.wait_for_text("Recipe saved")
    assert '"opacity": 0.25}' in Path("r.json").read_text()

    xdotool("key", "F4")
    retype(window, LIFT + "# more\n")
    xdotool("key", "ctrl+s")
    expected = f"\ufeff{LIFT}# more\n".replace("\n", "\r\n").encode()
    wait_for(lambda: Path("lift.mfg").read_bytes() == expected, "the file as Windows has it")


@slow
def test_refused_recipes_change_nothing(start):
    window = start("photo.png", "-f", "box-blur:width=7")
    for text, message in {
        '{"version": 3, "filters": []}': "needs a newer Kernlens",
        '{"version": 1, "filters": [{"id": "flip"}, {"id": "gone.mfg"}]}': "gone.mfg: No such file",
    }.items():
        Path("r.json").write_text(text)
        xdotool("key", "ctrl+shift+o")
        window.choose_file("Open Recipe", "r.json")
        window.wait_for_text(message)
        window.find("Close", "push button", index=1).do_action(0)  # the first is the window's own
        wait_until_gone(window, message)
        window.focus()
        assert Path("r.json").read_text() == text
        assert window.value("Width") == 7


@slow
@pytest.mark.parametrize("name", ["huge.json", "huge.onnx"])
def test_huge_file_is_not_read(start, name):
    with open(name, "wb") as sparse:
        sparse.truncate(3 << 30)
    start(name, "--page", "digits", until="larger than the limit")
    os.remove(name)


def replace(window, title, path):
    """Up to the file chooser's question. Unlike Enter, its button cannot answer that too."""
    window.focus(title)
    xdotool("key", "ctrl+a")
    xdotool("type", "--delay", 2, Path(path).absolute())

    def asks():
        window.activate(title.split()[0])
        return soon(lambda: any("already exists" in text for text in window.texts()), 5)

    wait_for(asks, "the question")


@slow
def test_the_photo_is_replaced_only_after_a_question(start):
    before = Path("photo.png").read_bytes()
    os.symlink("photo.png", "link.png")
    window = start("photo.png", "-f", "invert")
    xdotool("key", "ctrl+e")
    window.activate("Save As…")
    replace(window, "Export Image", "link.png")
    assert Path("photo.png").read_bytes() == before
    window.activate("Replace")
    wait_for(lambda: Path("photo.png").read_bytes() != before, "the export")


@slow
def test_full_disk_leaves_a_linked_recipe_whole(start):
    Path("old.json").write_text("old")
    os.link("old.json", "r.json")
    window = start("photo.png", "-f", "flip", env=FORGIVING)
    xdotool("key", "ctrl+s")
    replace(window, "Save Recipe", "r.json")
    fill_disk(window, 20)
    window.activate("Replace")
    window.wait_for_text("r.json: File too large")
    assert Path("r.json").read_text() == "old"


@slow
def test_full_disk_leaves_no_half_of_a_project(start):
    with zipfile.ZipFile("lift.mar", "w") as package:
        package.writestr("lift/lift.mfg", LIFT + "#" * 5000)
        package.writestr("lift/more/notes.txt", "small")
    window = start("photo.png", "-f", "lift.mar", env=FORGIVING)
    xdotool("key", "F4")
    window.click("Source Code")
    xdotool("key", "ctrl+s")
    fill_disk(window, 4096)
    window.choose_file("Save Filter", "mine.mfg")
    window.wait_for_text("mine.mfg: File too large")
    assert not Path("mine").exists()
