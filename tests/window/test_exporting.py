"""Exporting at another size, and several photos at once."""

import os
from pathlib import Path

import numpy as np
import oracle
import pytest
from driver import wait_for, xdotool
from PIL import Image

PHOTO = oracle.noise(40, 30)


def save(*names):
    for name in names:
        Image.fromarray(PHOTO).convert("RGB").save(name)


def is_flipped(name):
    return np.array_equal(oracle.read(name), np.fliplr(PHOTO))


def ask_to_export(window):
    window.focus()
    xdotool("key", "ctrl+shift+e")
    window.find("Change…")


def choose_size(window, title, long_side):
    window.focus(title)
    xdotool("key", "alt+z")
    window.wait_for_text("Other")
    xdotool("sleep", 0.3, "key", *["Down"] * [0, 4096, 2048, 1024].index(long_side), "Return")


def add_to_names(window, text):
    window.focus("Export . Photos")
    xdotool("key", "alt+n", "ctrl+a", "BackSpace")
    xdotool("type", "--", text)
    wait_for(lambda: any(w.get_text() == text for w in window.widgets("text")), repr(text))


def test_dropped_photos_with_a_bad_one(start):
    names = ["a.png", "b <i>&.bmp", os.fsdecode(b"caf\xe9.png"), "bad.png"]
    save(*names)
    Path("bad.png").write_text("no image")
    Path("a-filtered.png").write_text("old")
    window = start("-f", "flip")
    window.drop(names, (500, 400), until=lambda: window.wait_for_text("1 of 4"))

    ask_to_export(window)
    window.activate("Export")
    window.wait_for_text("1 of these files: “a-filtered.png”")
    assert Path("a-filtered.png").read_text() == "old"
    window.activate("Replace")
    window.wait_for_text("Exported 3 of 4 photos")
    window.wait_for_text("bad.png: ")
    assert all(is_flipped(f"{Path(name).stem}-filtered.png") for name in names[:3])
    assert not Path("bad-filtered.png").exists()


def test_clashes_are_refused_and_originals_asked_about(start):
    save("a.png", "a-x.png")
    window = start("a.png", "a-x.png", "-f", "flip")
    ask_to_export(window)
    add_to_names(window, "-x")
    window.activate("Export")
    window.wait_for_text("The original “a-x.png” would be overwritten")
    window.dismiss("Names Clash")

    add_to_names(window, "")
    window.activate("Export")
    window.wait_for_text("Overwrite the Originals?")
    assert sorted(os.listdir()) == ["a-x.png", "a.png"] and not is_flipped("a.png")
    window.activate("Replace")
    window.wait_for_text("Exported 2 photos")
    assert is_flipped("a.png") and is_flipped("a-x.png")


def test_one_at_a_size_with_an_estimate_and_its_folder(start, tmp_path):
    applications = Path(os.environ["XDG_DATA_HOME"], "applications")
    applications.mkdir()
    (applications / "mimeapps.list").write_text(
        "[Default Applications]\ninode/directory=files.desktop\n"
    )
    (applications / "files.desktop").write_text(
        f"[Desktop Entry]\nType=Application\nName=Files\nExec=ln -s %f {tmp_path}/shown\n"
    )
    Path("a 'b'").mkdir()
    Image.fromarray(oracle.noise(1200, 600)).convert("RGB").save("wide.png")
    window = start("wide.png")
    xdotool("key", "ctrl+e")
    window.wait_for_text("1200 × 600 pixels")
    choose_size(window, "^Export$", 1024)
    assert window.wait_for_text("1024 × 512 pixels\nAbout 1.").endswith("MB")
    window.activate("Save As…")
    window.choose_file("Export Image", "a 'b'/small.png")
    window.activate("Show in Folder")
    wait_for(Path("shown/small.png").exists, "the folder to be shown")
    assert Image.open("shown/small.png").size == (1024, 512)
    assert 1e6 < Path("shown/small.png").stat().st_size < 2e6


@pytest.mark.slow
def test_two_results_of_one_name_are_refused(start):
    save("a.png", "a.bmp")
    window = start("a.png", "a.bmp")
    ask_to_export(window)
    window.activate("Export")
    window.wait_for_text("Several photos would be exported as “a-filtered.png”")
    assert sorted(os.listdir()) == ["a.bmp", "a.png"]


@pytest.mark.slow
def test_a_format_that_is_only_read_gives_way_to_its_twin(start):
    save("a.png", "a.GIF")
    window = start("a.png", "a.GIF")
    ask_to_export(window)
    window.activate("Export")
    window.wait_for_text("Exported 2 photos")
    assert sorted(os.listdir()) == ["a-filtered.png", "a.GIF", "a.GIF-filtered.png", "a.png"]


@pytest.mark.slow
def test_cancelling_counts_what_was_written(start):
    save("a.png")
    os.mkfifo("b.png")  # the batch waits here, for as long as the test likes
    save("c.png")
    window = start("a.png", "b.png", "c.png", "-f", "flip")
    ask_to_export(window)
    window.activate("Export")
    window.wait_for_text("Exporting photo 2 of 3")
    window.focus()
    xdotool("key", "ctrl+q")
    window.wait_for_text("Stop Exporting?")
    window.dismiss("Stop Exporting?")

    window.activate("Cancel")
    window.wait_for_text("Stopping…")
    Path("b.png").write_bytes(Path("a.png").read_bytes())
    window.wait_for_text("Exported 1 of 3 photos")
    assert sorted(os.listdir()) == ["a-filtered.png", "a.png", "b.png", "c.png"]


@pytest.mark.slow
def test_a_folder_to_another_folder(start):
    for folder in ("in", "out"):
        Path(folder).mkdir()
    save("in/a.png")
    window = start("-f", "flip")
    xdotool("key", "ctrl+shift+f")
    window.choose_file("Open Folder", "in")
    window.wait_for_text("40 × 30")
    ask_to_export(window)
    window.activate("JPEG")
    window.activate("Change…")
    window.choose_file("Export to Folder", "out")
    wait_for(lambda: any(text.endswith("/out") for text in window.texts()), "the folder")
    window.activate("Export")
    window.wait_for_text("Exported 1 photo")
    assert Image.open("out/a-filtered.jpg").format == "JPEG"
