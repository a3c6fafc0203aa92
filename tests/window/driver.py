"""Drives the real window: finds widgets as a screen reader does, and uses them with real events."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import accessible
import numpy as np
from gi.repository import GLib

PATIENCE_S = 60


def soon(probe, patience_s):
    """The first true value of probe(), or None if there is none in time."""
    deadline = time.monotonic() + patience_s
    while time.monotonic() < deadline:
        try:
            if value := probe():
                return value
        except GLib.Error:  # a widget went away while we looked at it
            pass
        time.sleep(0.05)
    return None


def wait_for(probe, what="a condition"):
    """Returns the first true value of probe()."""
    value = soon(probe, PATIENCE_S)
    assert value, f"gave up waiting for {what}"
    return value


def xdotool(*arguments):
    command = ["xdotool", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True).stdout


def screen(x, y, width, height):
    """Rows of RGB. The X server keeps its pixels in a file, after an XWD header and a palette."""
    file = np.memmap(Path(os.environ["XDG_RUNTIME_DIR"]) / "Xvfb_screen0", np.uint8, "r")
    header = file[:100].view(">u4")
    header_bytes, rows, row_bytes, colours = (int(header[i]) for i in (0, 5, 12, 19))
    pixels = file[header_bytes + 12 * colours :][: rows * row_bytes].reshape(rows, -1, 4)
    return np.array(pixels[y : y + height, x : x + width, 2::-1])


class Window:
    def __init__(self, program, arguments, env, say):
        self._log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self.process = subprocess.Popen(
            [program, *map(str, arguments)], env=os.environ | env, stderr=self._log
        )
        self.app = wait_for(self._find_application, "the application")
        self.scale = int(env.get("GDK_SCALE", 1))
        self.border = 0
        self.preview = self.find(say("Canvas" if "digits" in arguments else "Preview"))
        # Tooltips and popovers have the same title, and lie above it.
        self.id = wait_for(lambda: self._titled("Kernlens"), "the window")[0]
        self.focus()
        (self.border,) = wait_for(self._measure_border, "the first layout")

    def log(self):
        self._log.seek(0)
        return self._log.read()

    def last_words(self):
        """In one line, which is all that a summary of the failures keeps."""
        return f"status {self.process.returncode}: {' '.join(self.log().split())[-400:]}"

    def _measure_border(self):
        inside = self.app.children()[0].get_extents()[2]
        outside = self.size()[0] // self.scale
        return 1 < inside <= outside and [(outside - inside) // 2]

    def _find_application(self):
        assert self.process.poll() is None, self.last_words()
        return accessible.application(self.process.pid)

    def _survey(self, role):
        assert self.process.poll() is None, self.last_words()
        return [(w, name) for w, its, name in accessible.survey(self.app) if role in (None, its)]

    def widgets(self, role=None):
        return [widget for widget, _ in self._survey(role)]

    def texts(self):
        return wait_for(lambda: [name for _, name in self._survey("label")])

    def wait_for_text(self, part):
        return wait_for(lambda: next((t for t in self.texts() if part in t), None), repr(part))

    def find(self, name, role=None, index=0):
        def probe():
            names = (name, f"{name} {name}")  # GTK 4.8 says a button's label twice
            named = [w for w, its in self._survey(role) if its.replace("_", "") in names]
            shown = [w for w in named if self.bounds(w)[2] > 0]
            return len(shown) > index and shown[index]

        return wait_for(probe, f"{role or 'a widget'} {name!r}")

    def bounds(self, widget):
        """In the main window, which is at the corner of the screen."""
        x, y, width, height = widget.get_extents()
        return x + self.border, y + self.border, width, height

    def point(self, widget, across=0.5, down=0.5):
        x, y, width, height = self.bounds(widget)
        return round(x + width * across), round(y + height * down)

    def move_to(self, x, y):
        """In two moves, with a frame between them.

        After the first move since a popover closed, GTK 4.8 makes up one in that popover, which
        would get the click.
        """
        xdotool("mousemove", x + 1, y)
        self.app.get_name()
        time.sleep(0.03)
        self.app.get_name()
        xdotool("mousemove", x, y)

    def click_at(self, x, y, button=1):
        self.move_to(x, y)
        xdotool("click", button)

    def click(self, name, role=None, index=0):
        self.click_at(*self.point(self.find(name, role, index)))

    def activate(self, name, role="push button"):
        """For dialogs and popovers, whose place on the screen is not known."""
        self.find(name, role).do_action(0)

    def dismiss(self, heading):
        """Escapes from the dialog that has @heading."""
        self.focus(re.escape(heading))
        xdotool("key", "Escape")
        wait_for(lambda: heading not in self.texts(), f"{heading!r} to go")

    def size(self):
        fields = dict(
            f.split("=") for f in xdotool("getwindowgeometry", "--shell", self.id).split()
        )
        return int(fields["WIDTH"]), int(fields["HEIGHT"])

    def resize(self, width, height):
        """Returns once the window has laid itself out for that size."""
        xdotool("windowsize", self.id, width, height)
        inside = (width - 2 * self.border, height - 2 * self.border)
        wait_for(lambda: self.bounds(self.app.children()[0])[2:] == inside, f"{width} × {height}")

    def open_popover(self, name, text, role="push button", index=0):
        """Clicks a button until its popover, which has @text, shows.

        A click can be lost while the last popover is still letting go of the pointer.
        """

        def opens():
            self.click(name, role, index)
            return soon(lambda: text in self.texts(), 3)

        wait_for(lambda: text not in self.texts(), "the last popover to close")
        wait_for(opens, f"the popover of {name!r}")

    def choose_from_menu(self, item, button="Main Menu"):
        self.open_popover(button, item)
        self.activate(item, "menu item")
        wait_for(lambda: item not in self.texts(), "the menu to close")

    def drag(self, start, end, steps=12, halfway=lambda: None):
        self.move_to(*start)
        xdotool("mousedown", 1)
        for step in range(1, steps + 1):
            x, y = (round(a + (b - a) * step / steps) for a, b in zip(start, end, strict=True))
            xdotool("mousemove", x, y, "sleep", 0.03)
            if step == steps // 2:
                halfway()
        xdotool("mouseup", 1)

    def drop(self, paths, place, until):
        """Drags files in from another program, which stays until @until() returns."""
        command = [sys.executable, Path(__file__).with_name("drag_source.py"), *paths]
        search = ["search", "--onlyvisible", "--name", "Drag so"]
        with subprocess.Popen(command) as source:
            try:
                (found,) = wait_for(lambda: xdotool(*search).split())
                xdotool("windowmove", "--sync", found, 1400, 300, "sleep", 0.5)
                self.drag((1500, 400), place, steps=30)
                until()
            finally:
                source.terminate()

    def paste(self, path, kind, until):
        """Pastes a file's bytes from another program, which stays until the text @until shows."""
        command = ["xclip", "-quiet", "-selection", "clipboard", "-t", kind, path]
        with subprocess.Popen(command, stderr=subprocess.PIPE) as owner:
            owner.stderr.readline()  # it has the clipboard
            xdotool("sleep", 0.5, "key", "ctrl+v")
            try:
                self.wait_for_text(until)
            finally:
                owner.terminate()

    def enter(self, name, text, index=0, end="Return", role="spin button"):
        """Types into a field.

        A click misses one that has just moved, and the keys would then replace some other text.
        """

        def typed():
            field = self.find(name, role, index)
            self.click_at(*self.point(field, 0.2))
            if not soon(lambda: field.has_state(accessible.FOCUSED), 3):
                return False
            xdotool("key", "ctrl+a", "BackSpace")
            xdotool("type", "--", text)
            return soon(lambda: field.get_text() == text, 3)

        wait_for(typed, f"{name} to take {text!r}")
        xdotool("key", end)

    def value(self, name, index=0):
        return self.find(name, "spin button", index).get_current_value()

    def wait_for_value(self, name, value, index=0):
        wait_for(lambda: self.value(name, index) == value, f"{name} to be {value}")

    def _titled(self, title):
        search = ["search", "--all", "--onlyvisible", "--pid", self.process.pid, "--name", title]
        return xdotool(*search).split()

    def focus(self, title=None):
        """With no window manager, nothing else gives the main window, or another, the keyboard."""
        found = wait_for(lambda: self._titled(title), repr(title))[-1] if title else self.id
        xdotool("windowfocus", "--sync", found)

    def choose_file(self, title, path):
        self.focus(title)
        path = str(Path(path).absolute())

        def typed():
            xdotool("key", *["ctrl+l"] * title.startswith("Open"), "ctrl+a")
            xdotool("type", "--delay", 2, path)
            return soon(lambda: path in (entry.get_text() for entry in self.widgets("text")), 3)

        wait_for(typed, "the chooser to take the name")
        # The chooser ignores Enter while it is still looking the name up.
        wait_for(lambda: xdotool("key", "Return") or soon(lambda: not self._titled(title), 1))
        self.focus()

    def export(self, path, file_format="PNG"):
        xdotool("key", "ctrl+e")
        self.activate(file_format)
        self.activate("Save As…")
        self.choose_file("Export Image", path)

    def kill(self):
        """An end that the test wants, unlike a crash."""
        self.process.kill()
        self.process.wait()
        self.process.returncode = 0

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

    def view(self):
        """What the screen shows of the image view, as rows of RGB."""
        return screen(*(n * self.scale for n in self.bounds(self.preview))).astype(np.int16)
