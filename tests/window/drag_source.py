"""A window from which the files on the command line can be dragged, as from a file manager."""

import sys

import gi

gi.require_version("Gdk", "4.0")
gi.require_version("Gtk", "4.0")
from gi.repository import Gdk, Gio, GLib, Gtk  # noqa: E402

lines = [f"{Gio.File.new_for_path(path).get_uri()}\r\n" for path in sys.argv[1:]]
uris = GLib.Bytes("".join(lines).encode())
window = Gtk.Window(title="Drag source", default_width=200, default_height=200, decorated=False)
window.add_controller(
    Gtk.DragSource(content=Gdk.ContentProvider.new_for_bytes("text/uri-list", uris))
)
window.present()
GLib.MainLoop().run()
