"""What one window leaves for the next."""

import configparser
import os
from pathlib import Path

import pytest
from driver import wait_for, xdotool
from PIL import Image

FILE = Path("glib-2.0/settings/keyfile")
GROUP = "org/kernlens/Kernlens"


@pytest.fixture(autouse=True)
def settings_in_a_file(desktop, tmp_path, monkeypatch):
    monkeypatch.setenv("GSETTINGS_BACKEND", "keyfile")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))


def store(*lines):
    FILE.parent.mkdir(parents=True, exist_ok=True)
    FILE.write_text("\n".join([f"[{GROUP}]", *lines, ""]))


def stored(key):
    keys = configparser.ConfigParser(interpolation=None)
    keys.read(FILE)
    return keys.get(GROUP, key, fallback=None)


def quit(window):
    xdotool("key", "ctrl+q")
    assert window.process.wait(60) == 0


def test_size_backend_export_and_recent_images(start):
    Image.new("RGB", (77, 66)).save("holiday.png")
    Image.new("RGB", (11, 22)).save("gone.png")
    store(f"recent-files=['{Path('gone.png').absolute().as_uri()}']")
    window = start("holiday.png", "-f", "flip")
    window.export("out", "JPEG")
    wait_for(Path("out.jpg").exists, "the export")
    xdotool("key", "F9")
    window.wait_for_text(" ms + ")
    xdotool("key", "alt+r", "sleep", 0.5, "key", "End", "Return")
    wait_for(lambda: stored("backend") == "'opencl'", "the backend to be stored")
    window.resize(1200, 700)
    quit(window)

    os.remove("gone.png")
    window = start("-f", "flip")
    assert window.size() == (1200, 700)
    window.wait_for_text(stored("opencl-device").strip("'"))
    window.wait_for_text("holiday.png")
    assert "gone.png" not in window.texts()
    window.click("holiday.png", "label")
    window.wait_for_text("77 × 66")
    xdotool("key", "ctrl+e")
    window.wait_for_text("Small, with some loss")


@pytest.mark.slow
def test_device_that_is_gone(start):
    store("backend='opencl'", "opencl-device='Old <Card>'")
    window = start("-f", "flip")
    window.wait_for_text("“Old <Card>”, which you chose last time, is not there")
    window.wait_for_text("CPU")
    wait_for(lambda: stored("backend") is None, "the backend to be forgotten")


@pytest.mark.slow
def test_option_wins_and_is_not_stored(start):
    store("backend='reference'")
    window = start("-f", "flip", "--backend", "cpu")
    assert "CPU" in window.texts() and "Reference" not in window.texts()
    quit(window)
    assert stored("backend") == "'reference'"
    assert "Reference" in start("-f", "flip").texts()


@pytest.mark.slow
def test_no_history_when_the_desktop_keeps_none(start):
    Path("gtk-4.0").mkdir()
    Path("gtk-4.0/settings.ini").write_text("[Settings]\ngtk-recent-files-enabled=false\n")
    Image.new("RGB", (7, 6)).save("photo.png")
    quit(start("photo.png"))
    assert stored("recent-files") is None
