"""An X server and message buses of our own, and windows on them."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from driver import Window, screen, xdotool
from PIL import Image


@pytest.fixture(scope="session")
def desktop(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    for name in ("WAYLAND_DISPLAY", "NO_AT_BRIDGE", "GTK_A11Y", "GDK_SCALE"):
        os.environ.pop(name, None)
    os.environ.update(
        GDK_BACKEND="x11",
        GIO_USE_VFS="local",
        GSETTINGS_BACKEND="memory",
        GSK_RENDERER="cairo",
        GTK_USE_PORTAL="0",
        ADW_DISABLE_PORTAL="1",
        XDG_CONFIG_HOME=str(home),
        XDG_RUNTIME_DIR=str(home),
    )
    servers = []

    def start(*command):
        servers.append(
            subprocess.Popen(
                ["setpriv", "--pdeathsig", "TERM", *command],
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                text=True,
                env=os.environ | {"G_DEBUG": ""},  # their warnings are not ours
                start_new_session=True,
            )
        )
        return servers[-1].stdout.readline().strip()

    # The driver reads the pixels from a file, where the pointer would be drawn over them.
    options = ["-screen", "0", "2600x1700x24", "-fbdir", home, "-nocursor"]
    options += ["-nolisten", "tcp", "-noreset"]
    os.environ["DISPLAY"] = ":" + start("Xvfb", "-displayfd", "1", *options)
    for name, config in {
        "DBUS_SESSION_BUS_ADDRESS": Path(__file__).with_name("session-bus.conf"),
        "AT_SPI_BUS_ADDRESS": "/usr/share/defaults/at-spi2/accessibility.conf",
    }.items():
        # Set first: what a bus starts must know its address.
        address = os.environ[name] = f"unix:abstract=kernlens-{os.getpid()}-{name}"
        start("dbus-daemon", f"--config-file={config}", f"--address={address}", "--print-address")
    yield
    for server in servers:
        os.killpg(server.pid, signal.SIGTERM)
        server.wait()


@pytest.fixture
def start(desktop, programs, monkeypatch, tmp_path_factory):
    """Opens a window, and waits for its first exact frame."""
    # A killed window leaves its unsaved text there, for the next one to offer.
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    # The photos of many tests are alike, and each would find the edits of another.
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
    xdotool("mousemove", 2500, 1600)  # or a tooltip shows where the last test left the pointer
    windows = []

    def start(*arguments, env=None, until="Exact", say=str):
        windows.append(Window(programs / "kernlens", arguments, env or {}, say))
        windows[-1].wait_for_text(say(until))
        return windows[-1]

    yield start
    # For whoever looks into a failure: pytest keeps the folders of its last few runs.
    Image.fromarray(screen(0, 0, 1300, 840)).save("last-screen.bmp")
    for window in windows:
        status = window.process.poll()
        window.process.kill()
        window.process.wait()
        sys.stderr.write(window.log())
        assert status in (None, 0), window.last_words()
