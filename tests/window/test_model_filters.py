"""ONNX models in the window's stack."""

import json
import os
import signal
from pathlib import Path

import families
import numpy as np
import pytest
from driver import wait_for, xdotool
from networks import Network
from PIL import Image
from test_filmstrip import signal_all

MIDDLE = (500, 400)


def wait_for_colour(window, colour):
    wait_for(lambda: (np.abs(window.view() - colour).max(2) <= 1).mean() > 0.05, f"{colour}")


@pytest.fixture
def files():
    Image.new("RGB", (300, 200), (200, 100, 40)).save("photo.png")
    net = Network()
    gains = np.reshape([0.5, 1.0, 2.0], (3, 1, 1))
    dimmed = net.op("Mul", net.op("Mul", "x", gains), net.input("strength", [1]))
    net.save("tint.onnx", dimmed, save_as_external_data=True, location="data", size_threshold=0)
    net = Network((1, 3, 32, 32))
    net.save("label.onnx", net.op("GlobalAveragePool", "x"))
    net = Network((1, 784))
    net.save("digit.onnx", net.op("MatMul", "x", np.eye(784, 10)))
    net = Network()
    net.save("bytes.onnx", net.op("Mul", net.op("Div", "x", 255.0), 0.5))


def test_dropped_model_joins_the_stack(start, files):
    window = start("photo.png", "-f", "flip")
    window.drop(["tint.onnx"], MIDDLE, until=lambda: wait_for_colour(window, (100, 100, 80)))
    # A new helper gets the model from the window, not from the disk.
    Path("tint.onnx").unlink()
    Path("data").unlink()
    for helper in window.helpers():
        os.kill(helper, signal.SIGKILL)
    window.enter("strength", "0.5")
    wait_for_colour(window, (50, 50, 40))


@pytest.mark.slow
def test_recipe_and_other_models(start, files):
    steps = [{"id": "tint.onnx", "params": {"order": "bgr"}}]
    Path("r.json").write_text(json.dumps({"version": 1, "filters": steps}))
    window = start("photo.png", "-f", "flip")
    window.drop(["r.json"], MIDDLE, until=lambda: wait_for_colour(window, (255, 100, 20)))
    window.drop(["digit.onnx"], MIDDLE, until=lambda: window.wait_for_text("digit.onnx"))
    assert not any("Could Not" in text for text in window.texts())
    window.drop(["label.onnx"], MIDDLE, until=lambda: window.wait_for_text("Not a digit model"))


@pytest.mark.slow
def test_other_model_gets_its_shapes(start, files):
    start("label.onnx", until="it takes “x” float32 [1, 3, 32, 32]")


@pytest.mark.slow
def test_slow_model_shows_progress(start):
    Image.new("RGB", (3000, 2000)).save("photo.png")
    window = start("photo.png", "-f", "upscale", "-f", "upscale", "-b", "cpu", until="Draft")
    window.find("Progress of the Picture")


def test_settings_are_found_shown_and_kept(start, files):
    painted = (100, 50, 20)
    window = start("photo.png", "-f", "flip")
    window.drop(["bytes.onnx"], MIDDLE, until=lambda: window.wait_for_text("Input Range: 0 to 255"))
    wait_for_colour(window, painted)
    # Finding them is no step of the history.
    xdotool("key", "ctrl+z")
    wait_for_colour(window, (200, 100, 40))
    xdotool("key", "ctrl+shift+z")
    wait_for_colour(window, painted)

    window.enter("Scale", "1 2 4", role="text")
    wait_for_colour(window, (100, 100, 80))
    store = Path(os.environ["XDG_DATA_HOME"], "kernlens/edits")
    wait_for(
        lambda: any(b"1x2x4" in each.read_bytes() for each in store.glob("*/*/" + "?" * 32)),
        "the edits",
    )
    window.kill()
    wait_for_colour(start("photo.png"), (100, 100, 80))


def save_before_settings(start):
    """Adds a model and asks for its recipe, while the helpers are stopped. Returns those too."""
    window = start("photo.png", "-f", "flip")
    helpers = window.helpers()
    signal_all(helpers, signal.SIGSTOP)
    window.drop(["bytes.onnx"], MIDDLE, until=lambda: window.wait_for_text("Finding the settings"))
    window.focus()
    xdotool("key", "ctrl+s")
    window.wait_for_text("Waiting for the model’s settings")
    return window, helpers


def test_saving_waits_for_the_settings(start, files):
    window, helpers = save_before_settings(start)
    signal_all(helpers, signal.SIGCONT)
    window.choose_file("Save Recipe", "saved.json")
    wait_for(Path("saved.json").exists, "the recipe")
    assert json.loads(Path("saved.json").read_text())["filters"][1]["params"]["range"] == 255


@pytest.mark.slow
def test_an_edit_ends_the_waiting(start, files):
    window, helpers = save_before_settings(start)
    xdotool("key", "ctrl+z")
    wait_for(lambda: "Finding the settings…" not in window.texts(), "the model to go")
    xdotool("key", "ctrl+shift+z")
    signal_all(helpers, signal.SIGCONT)
    wait_for_colour(window, (100, 50, 20))
    assert not window.widgets("dialog")


@pytest.mark.slow
def test_a_mask_gets_its_settings(start):
    Image.fromarray(families.scene(900, 600)).save("photo.png")
    model = families.save(families.deeplab)
    window = start("photo.png", "-f", "invert", "--mask", model)
    wait_for_colour(window, (2, 102, 203))
    window.click("Opacity, Blend and Mask")
    window.wait_for_text("Channel: 8")


@pytest.mark.slow
def test_reset_finds_the_settings_again(start, files):
    window = start("photo.png", "-f", "bytes.onnx:range=1,output-range=1")
    assert "Found by trying the model" not in window.texts()
    window.choose_from_menu("Reset", "Filter Menu")
    window.wait_for_text("Input Range: 0 to 255")
    wait_for_colour(window, (100, 50, 20))
