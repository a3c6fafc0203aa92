"""Drives the real window: finds widgets as a screen reader does, and uses them with real events."""

import os
import subprocess
import time
from pathlib import Path

import gi
import numpy as np
from PIL import ImageGrab

gi.require_version("Atspi", "2.0")
from gi.repository import Atspi, GLib  # noqa: E402

PATIENCE_S = 60
WINDOW_WIDTH = 1280

# Warnings are fatal in the window, but here they only say that a window has gone.
GLib.log_set_always_fatal(GLib.LogLevelFlags.LEVEL_ERROR)


def wait_for(probe, what="a condition"):
    """Returns the first true value of probe()."""
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        while GLib.MainContext.default().iteration(False):
            pass
        try:
            if value := probe():
                return value
        except GLib.Error:  # a widget went away while we looked at it
            pass
        time.sleep(0.05)
    raise AssertionError(f"gave up waiting for {what}")


def xdotool(*arguments):
    command = ["xdotool", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True).stdout


def descendants(widget):
    for index in range(widget.get_child_count()):
        if child := widget.get_child_at_index(index):
            yield child
            yield from descendants(child)


class Window:
    def __init__(self, program, arguments, env):
        self.process = subprocess.Popen([program, *map(str, arguments)], env=os.environ | env)
        self.app = wait_for(self._find_application, "the application")
        self.app.set_cache_mask(Atspi.Cache.NONE)
        self.border = 0
        self.preview = self.find("Canvas" if "digits" in arguments else "Preview")
        self.border = (WINDOW_WIDTH - self.bounds(self.app.get_child_at_index(0))[2]) // 2
        self.focus("Kernlens")

    def _find_application(self):
        assert self.process.poll() is None, "the window has ended"
        desktop = Atspi.get_desktop(0)
        desktop.clear_cache()
        apps = (desktop.get_child_at_index(i) for i in range(desktop.get_child_count()))
        return next((a for a in apps if a and a.get_process_id() == self.process.pid), None)

    def widgets(self, role=None):
        assert self.process.poll() is None, "the window has ended"
        return [w for w in descendants(self.app) if role in (None, w.get_role_name())]

    def texts(self):
        return wait_for(lambda: [w.get_name() for w in self.widgets("label")])

    def wait_for_text(self, part):
        return wait_for(lambda: next((t for t in self.texts() if part in t), None), repr(part))

    def find(self, name, role=None, index=0):
        def probe():
            names = (name, f"{name} {name}")  # GTK 4.8 says a button's label twice
            named = [w for w in self.widgets(role) if w.get_name().replace("_", "") in names]
            shown = [w for w in named if self.bounds(w)[2] > 0]
            return len(shown) > index and shown[index]

        return wait_for(probe, f"{role or 'a widget'} {name!r}")

    def bounds(self, widget):
        """In the main window, which is at the corner of the screen."""
        rect = widget.get_extents(Atspi.CoordType.WINDOW)
        return rect.x + self.border, rect.y + self.border, rect.width, rect.height

    def point(self, widget, across=0.5, down=0.5):
        x, y, width, height = self.bounds(widget)
        return round(x + width * across), round(y + height * down)

    def click(self, name, role=None, index=0):
        xdotool("mousemove", *self.point(self.find(name, role, index)), "click", 1)

    def activate(self, name, role="push button"):
        """For dialogs and popovers, whose place on the screen is not known."""
        self.find(name, role).do_action(0)

    def drag(self, start, end, steps=12, halfway=lambda: None):
        xdotool("mousemove", *start, "mousedown", 1)
        for step in range(1, steps + 1):
            x, y = (round(a + (b - a) * step / steps) for a, b in zip(start, end, strict=True))
            xdotool("mousemove", x, y, "sleep", 0.03)
            if step == steps // 2:
                halfway()
        xdotool("mouseup", 1)

    def value(self, name, index=0):
        return self.find(name, "spin button", index).get_current_value()

    def wait_for_value(self, name, value, index=0):
        wait_for(lambda: self.value(name, index) == value, f"{name} to be {value}")

    def focus(self, title):
        """With no window manager, nothing else gives a window the keyboard."""
        search = ["search", "--all", "--onlyvisible", "--pid", self.process.pid, "--name", title]
        found = wait_for(lambda: xdotool(*search).split(), f"the window {title!r}")
        xdotool("windowfocus", "--sync", found[-1])
        return search

    def choose_file(self, title, path):
        search = self.focus(title)
        xdotool("sleep", 0.5, "key", "ctrl+l" if title.startswith("Open") else "ctrl+a")
        xdotool("sleep", 0.3, "type", Path(path).absolute())
        # The chooser ignores Enter while it is still looking the name up.
        wait_for(lambda: xdotool("sleep", 0.5, "key", "Return", "sleep", 1) or not xdotool(*search))
        self.focus("Kernlens")

    def export(self, path, file_format="PNG"):
        xdotool("key", "ctrl+e")
        self.activate(file_format)
        self.activate("Save As…")
        self.choose_file("Export Image", path)

    def helpers(self):
        children = []
        for stat in Path("/proc").glob("[0-9]*/stat"):
            try:
                pid, name, state, parent = stat.read_text().split()[:4]
            except OSError:
                continue
            if name == "(kernlens-helper)" and parent == str(self.process.pid) and state != "Z":
                children.append(int(pid))
        return children

    def view(self, scale=1):
        """What the screen shows of the image view, as rows of RGB."""
        x, y, width, height = (n * scale for n in self.bounds(self.preview))
        screen = ImageGrab.grab(xdisplay=os.environ["DISPLAY"])
        return np.asarray(screen.convert("RGB")).astype(int)[y : y + height, x : x + width]
