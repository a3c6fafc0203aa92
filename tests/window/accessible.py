"""A program's widgets as a screen reader sees them, through the D-Bus interfaces of AT-SPI.

Anything asked of a widget or a program that has gone raises GLib.Error.
"""

import collections
import contextlib
import functools
import os
from dataclasses import dataclass

from gi.repository import Gio, GLib

PATIENCE_MS = 60_000
ROOT = "/org/a11y/atspi/accessible/root"
CACHE = "/org/a11y/atspi/cache"
BUS = ("org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus")
IN_WINDOW = 1  # of AtspiCoordType
FOCUSED = 12  # of AtspiStateType

# Of AtspiRole. Others go by their number.
ROLES = {
    7: "check box",
    11: "combo box",
    16: "dialog",
    23: "frame",
    27: "image",
    29: "label",
    32: "list item",
    35: "menu item",
    37: "page tab",
    39: "panel",
    42: "progress bar",
    43: "push button",
    44: "radio button",
    51: "slider",
    52: "spin button",
    56: "table cell",
    61: "text",
    62: "toggle button",
    79: "entry",
}


def role_name(role):
    return ROLES.get(role, str(role))


@functools.cache
def connection():
    flags = Gio.DBusConnectionFlags
    return Gio.DBusConnection.new_for_address_sync(
        os.environ["AT_SPI_BUS_ADDRESS"], flags.AUTHENTICATION_CLIENT | flags.MESSAGE_BUS_CONNECTION
    )


def call(peer, path, interface, method, types="", *arguments):
    values = GLib.Variant(f"({types})", arguments)
    reply = connection().call_sync(peer, path, interface, method, values, None, 0, PATIENCE_MS)
    return reply.get_child_value(0) if reply.n_children() else None


@dataclass(frozen=True)
class Accessible:
    peer: str
    path: str

    def _call(self, interface, *request):
        return call(self.peer, self.path, f"org.a11y.atspi.{interface}", *request)

    def _property(self, interface, name):
        request = ("Get", "ss", f"org.a11y.atspi.{interface}", name)
        return call(self.peer, self.path, "org.freedesktop.DBus.Properties", *request).unpack()

    def children(self):
        return [Accessible(*child) for child in self._call("Accessible", "GetChildren").unpack()]

    def get_name(self):
        return self._property("Accessible", "Name")

    def get_description(self):
        return self._property("Accessible", "Description")

    def has_state(self, state):
        return bool(self._call("Accessible", "GetState").unpack()[0] >> state & 1)

    def get_role_name(self):
        return role_name(self._call("Accessible", "GetRole").get_uint32())

    def get_extents(self):
        """x, y, width and height, in its own window."""
        return self._call("Component", "GetExtents", "u", IN_WINDOW).unpack()

    def get_text(self):
        length = self._property("Text", "CharacterCount")
        return self._call("Text", "GetText", "ii", 0, length).get_string()

    def get_current_value(self):
        return self._property("Value", "CurrentValue")

    def get_minimum_value(self):
        return self._property("Value", "MinimumValue")

    def get_maximum_value(self):
        return self._property("Value", "MaximumValue")

    def set_current_value(self, value):
        request = ("Set", "ssv", "org.a11y.atspi.Value", "CurrentValue", GLib.Variant("d", value))
        call(self.peer, self.path, "org.freedesktop.DBus.Properties", *request)

    def do_action(self, index):
        return self._call("Action", "DoAction", "i", index).get_boolean()


def application(pid):
    """The top of the tree of process @pid, once it has announced itself; else None."""
    for app in Accessible("org.a11y.atspi.Registry", ROOT).children():
        with contextlib.suppress(GLib.Error):  # the registry still lists one that has just ended
            if call(*BUS, "GetConnectionUnixProcessID", "s", app.peer).get_uint32() == pid:
                return app
    return None


def survey(app):
    """(widget, role, name) for everything in @app, from the top down.

    One call describes all the widgets that GTK has ever been asked about, so only those whose
    children are new need calls of their own.
    """
    known, families = {}, collections.defaultdict(list)
    items = call(app.peer, CACHE, "org.a11y.atspi.Cache", "GetItems")
    for index in range(items.n_children()):
        field = items.get_child_value(index).get_child_value  # much faster than unpacking it all
        widget, parent = (
            Accessible(app.peer, field(i).get_child_value(1).get_string()) for i in (0, 2)
        )
        families[parent].append((field(3).get_int32(), widget))
        known[widget] = (
            role_name(field(7).get_uint32()),
            field(6).get_string(),
            field(4).get_int32(),
        )

    def below(parent, count):
        family = dict(families[parent])
        complete = count is not None and sorted(i for i, _ in families[parent]) == [*range(count)]
        for child in [family[i] for i in range(count)] if complete else parent.children():
            role, name, size = known.get(child) or (child.get_role_name(), child.get_name(), None)
            yield child, role, name
            yield from below(child, size)

    return list(below(app, None))
