"""The Digits page, drawn on with real pointer events."""

import os
import signal
from pathlib import Path

import handwriting
import pytest
from driver import wait_for, xdotool


@pytest.fixture
def window(start):
    return start("--page", "digits", until=" ms")


def draw(window, strokes, lift=True):
    x, y, side, _ = window.bounds(window.find("Canvas"))
    for stroke in strokes:
        first, *rest = ([round(x + a * side), round(y + b * side)] for a, b in stroke)
        moves = [word for point in rest for word in ("mousemove", *point, "sleep", 0.01)]
        xdotool("mousemove", *first, "mousedown", 1, *moves, *["mouseup", 1] * lift)


def expect(window, digit):
    window.wait_for_text("No prediction" if digit is None else f"Prediction: {digit}")


def test_all_ten_digits(window):
    for digit, strokes in enumerate(handwriting.STROKES):
        expect(window, None)
        draw(window, strokes)
        expect(window, digit)
        xdotool("key", "Delete")


def test_scores_follow_the_pointer_and_undo(window):
    draw(window, handwriting.STROKES[8][1:], lift=False)
    expect(window, 0)
    xdotool("mouseup", 1)
    bars = [window.find(f"Score of {digit}", "progress bar") for digit in range(10)]
    wait_for(lambda: abs(sum(bar.get_current_value() for bar in bars) - 1) < 0.02, "a total of one")
    assert bars[0].get_current_value() > 0.5

    draw(window, handwriting.STROKES[8][:1])
    expect(window, 8)
    window.click("Clear", "push button")
    expect(window, None)
    for digit in (8, 0, None):
        xdotool("key", "ctrl+z")
        expect(window, digit)

    # A helper that is killed between two strokes loses neither.
    draw(window, handwriting.STROKES[4][:1])
    for helper in window.helpers():
        os.kill(helper, signal.SIGKILL)
    draw(window, handwriting.STROKES[4][1:])
    expect(window, 4)


def test_picture(window):
    handwriting.picture(3, "gray", "navy").save("3.jpg")
    Path("bad.png").write_text("no image")
    xdotool("key", "ctrl+o")
    window.choose_file("Open Image", "3.jpg")
    expect(window, 3)

    xdotool("key", "ctrl+o")
    window.choose_file("Open Image", "bad.png")
    window.wait_for_text("Could Not Open “bad.png”")
    expect(window, 3)


def test_other_model_and_feature_maps(window, data):
    window.click("Feature Maps", "label")
    window.wait_for_text("Convolution 2")
    window.click("Load…", "push button")
    window.choose_file("Open Model", data / "models/mnist-8.onnx")
    window.wait_for_text("mnist-8.onnx")
    window.wait_for_text("Input Range")
    draw(window, handwriting.STROKES[2])
    expect(window, 2)

    window.click("Load…", "push button")
    window.choose_file("Open Model", data / "models/selfie-segmentation.onnx")
    window.wait_for_text("Could Not Open “selfie-segmentation.onnx”")
    assert "mnist-8.onnx" in window.texts()


@pytest.mark.slow
def test_comparison_of_one_image_and_a_batch(window):
    xdotool("key", "F9")
    window.wait_for_text(" ms + ")
    wait_for(lambda: window.texts().count("No transfers") == 2, "one image on each backend")
    window.click("1000 Images", "push button")
    window.wait_for_text("Estimate")
