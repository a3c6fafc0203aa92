"""The Digits page, drawn on with real pointer events."""

import os
import signal
import subprocess
from pathlib import Path

import handwriting
import pytest
from driver import screen, wait_for, xdotool
from PIL import Image


@pytest.fixture
def window(start):
    return start("--page", "digits", until=" ms")


def spot(canvas, a, b, place=0):
    """A point of a digit from 0 to 1, on the screen. The canvas has room for five."""
    x, y, width, height = canvas
    side = min(width / 4, height)
    return [round(x + (0.75 * place + a) * side), round(y + height / 2 + (b - 0.5) * side)]


def draw(window, strokes, lift=True, place=0):
    canvas = window.bounds(window.find("Canvas"))
    for stroke in strokes:
        first, *rest = (spot(canvas, a, b, place) for a, b in stroke)
        moves = [word for point in rest for word in ("mousemove", *point, "sleep", 0.01)]
        xdotool("mousemove", *first, "mousedown", 1, *moves, *["mouseup", 1] * lift)


def write(window, number):
    for place, digit in enumerate(number):
        draw(window, handwriting.STROKES[int(digit)], place=place)
    expect(window, number)


def expect(window, number):
    text = "No prediction" if number is None else f"Prediction: {number}"
    wait_for(lambda: text in window.texts(), repr(text))


def expect_bars(window, digit):
    bar = window.find(f"Score of {digit}", "progress bar")
    wait_for(lambda: bar.get_current_value() > 0.5, f"the bars to show {digit}")


def orange_columns(window, name):
    """Where the heat map speaks for its digit, as shares of a widget's width."""
    pixels = screen(*window.bounds(window.find(name))).astype(int)
    red, green, blue = pixels.transpose(2, 0, 1)
    return ((red > green + 40) & (green > blue + 30)).any(axis=0).nonzero()[0] / pixels.shape[1]


def test_all_ten_digits(window):
    for number in ("01234", "56789"):
        expect(window, None)
        write(window, number)
        expect_bars(window, number[-1])
        assert window.find("Canvas").get_description() == f"Prediction: {number}"
        xdotool("key", "Delete")
    window.wait_for_text("Write a number, or open a picture")


def test_choosing_a_place_and_copying(window):
    write(window, "407")
    window.click_at(*spot(window.bounds(window.find("Canvas")), 0.5, 0.5, place=1))
    expect_bars(window, 0)
    xdotool("key", "Prior")
    expect_bars(window, 4)
    window.click_at(*window.point(window.find("Prediction: 407", "label"), 0.85))
    expect_bars(window, 7)

    window.activate("Copy the Number")
    paste = ["xclip", "-out", "-selection", "clipboard"]
    wait_for(lambda: subprocess.run(paste, capture_output=True).stdout == b"407", "the clipboard")

    # Had the click left a dot, that would be one of these two.
    xdotool("key", "ctrl+z", "ctrl+z")
    expect(window, 40)


def test_heat_map(window):
    def glows(left, right):
        columns = orange_columns(window, "Canvas")
        return len(columns) > 0 and left < columns.min() and columns.max() < right

    write(window, "17")
    wait_for(lambda: glows(0.2, 0.45), "the 7 to glow")
    wait_for(lambda: len(orange_columns(window, "The network’s input")), "the input to glow")
    xdotool("key", "Prior")
    wait_for(lambda: glows(0, 0.2), "the 1 to glow")
    assert "For 1" in window.texts()

    window.activate("Show What Speaks for 8")
    window.wait_for_text("Against 8")
    window.activate("Show What Speaks for 1")
    wait_for(lambda: glows(0, 0.2), "the 1 to glow again")
    window.click("Heat Map", "label")
    wait_for(lambda: len(orange_columns(window, "Canvas")) == 0, "the glow to go")


def test_what_is_no_digit(window):
    draw(window, handwriting.STROKES[3])
    draw(window, [[(0.25 + 0.1 * i, 0.2 + 0.6 * (i % 2)) for i in range(7)]], place=1)
    expect(window, "3, Not a digit")
    assert window.find("Prediction: 3, Not a digit", "label").get_text() == "3?"
    bars = [window.find(f"Score of {digit}", "progress bar") for digit in range(10)]
    wait_for(lambda: abs(sum(bar.get_current_value() for bar in bars) - 1) < 0.02, "a total of one")
    assert "Not a digit" in window.texts()
    xdotool("key", "Prior")
    wait_for(lambda: "Not a digit" not in window.texts(), "the 3 to be shown")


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
    page = Image.new("RGB", (400, 200))
    for place, digit in enumerate((3, 6)):
        page.paste(handwriting.picture(digit, "gray", "navy"), (200 * place, 0))
    page.save("36.jpg")
    Path("bad.png").write_text("no image")
    xdotool("key", "ctrl+o")
    window.choose_file("Open Image", "36.jpg")
    expect(window, 36)
    expect_bars(window, 3)
    window.click_at(*window.point(window.find("Canvas"), 0.72))
    expect_bars(window, 6)

    xdotool("key", "ctrl+o")
    window.choose_file("Open Image", "bad.png")
    window.wait_for_text("Could Not Open “bad.png”")
    expect(window, 36)


def test_other_model_and_feature_maps(window, data):
    window.click("Feature Maps", "label")
    draw(window, handwriting.STROKES[2])
    window.wait_for_text("Convolution 2")
    window.click("Load…", "push button")
    window.choose_file("Open Model", data / "models/mnist-8.onnx")
    window.wait_for_text("mnist-8.onnx")
    window.wait_for_text("Input Range")
    draw(window, handwriting.STROKES[3], place=1)
    expect(window, 23)
    wait_for(lambda: len(orange_columns(window, "Canvas")), "its heat map")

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
