#!/usr/bin/python3
"""Runs a command that opens the window, and waits for the window to show a colourful picture.

Usage: see_window.py SCREENSHOT COMMAND...

It fails if the command ends, or logs a warning. The X server runs out here, so that a chroot needs
no package for its sake.
"""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time

from PIL import ImageGrab

PATIENCE_S = 3600  # the command may install and build first


def shows_picture(screen):
    """Whether a tenth of the screen has colour, which the window's own grey does not."""
    saturation = screen.reduce(8).convert("HSV").getchannel("S").histogram()
    return sum(saturation[48:]) > sum(saturation) / 10


def wait_for_picture(process, display, screenshot):
    deadline = time.monotonic() + PATIENCE_S
    seen = False
    while not seen and process.poll() is None and time.monotonic() < deadline:
        seen = shows_picture(ImageGrab.grab(xdisplay=display))
        time.sleep(5)  # once seen, for the thumbnails and for late warnings
    ImageGrab.grab(xdisplay=display).save(screenshot)
    return seen and process.poll() is None


def run(display, screenshot, command):
    # There is no session bus, for settings or for a screen reader.
    env = os.environ | {"DISPLAY": display, "GSETTINGS_BACKEND": "memory", "GTK_A11Y": "none"}
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = subprocess.Popen(command, env=env, stdout=log, stderr=log, start_new_session=True)
        try:
            seen = wait_for_picture(process, display, screenshot)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
        log.seek(0)
        output = log.read()
    if not seen or re.search(r"(WARNING|CRITICAL|ERROR) \*\*", output):
        sys.exit(f"{output}\nThe window {'warned' if seen else 'showed no picture'}: {screenshot}")
    print(f"The window showed its picture, with no warning: {screenshot}")


if __name__ == "__main__":
    xvfb = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "1280x860x24"]
    with subprocess.Popen(xvfb, stdout=subprocess.PIPE, text=True) as server:
        try:
            run(":" + server.stdout.readline().strip(), sys.argv[1], sys.argv[2:])
        finally:
            server.terminate()
