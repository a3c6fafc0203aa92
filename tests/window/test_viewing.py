"""The image view, and the ways to get an image into it."""

from pathlib import Path

import numpy as np
import oracle
import pytest
from driver import wait_for, xdotool
from PIL import Image

RED, GRAY = (255, 0, 0), (54, 54, 54)


def middle(window):
    view = window.view()
    return view[view.shape[0] // 2 - 100 : view.shape[0] // 2 + 100]


def count(view, colour):
    return (view == colour).all(2).sum()


def centre_of(view, colour):
    rows, columns = np.nonzero((view == colour).all(2))
    return np.array([columns.mean(), rows.mean()]) if len(rows) else np.full(2, np.inf)


def test_zoom_at_the_pointer_and_pan(start):
    image = Image.new("RGB", (2400, 1600), "white")
    image.paste(RED, (600, 500, 640, 540))
    image.save("in.png")
    window = start("in.png", "-f", "flip:opacity=0")
    corner = np.array(window.bounds(window.preview)[:2])
    fitted = wait_for(lambda: count(window.view(), RED))
    spot = centre_of(window.view(), RED)

    xdotool("mousemove", *(corner + spot).round().astype(int), "click", "--repeat", 5, 4)
    wait_for(lambda: count(window.view(), RED) > 8 * fitted, "a larger square")
    assert np.abs(centre_of(window.view(), RED) - spot).max() < 4

    spot = centre_of(window.view(), RED)
    window.drag((600, 400), (690, 430))
    wait_for(lambda: np.abs(centre_of(window.view(), RED) - spot - (90, 30)).max() < 2, "a pan")

    xdotool("key", "ctrl+0")
    wait_for(lambda: count(window.view(), RED) == fitted, "the whole image")


def test_enlarged_pixels_are_crisp(start):
    image = oracle.noise(300, 300)
    Image.fromarray(image).save("in.png")
    window = start("in.png", "-f", "flip:opacity=0")
    xdotool("key", "ctrl+1", *["ctrl+plus"] * 3)
    window.wait_for_text("800%")
    colours = {tuple(pixel) for pixel in image[..., :3].reshape(-1, 3)}
    wait_for(lambda: {tuple(pixel) for pixel in middle(window)[0]} <= colours, "unmixed pixels")
    changes = np.flatnonzero(np.diff(middle(window)[0], axis=0).any(1))
    assert set(np.diff(changes)) == {8}


def test_sharp_on_a_dense_screen(start):
    image = oracle.noise(301, 201)
    Image.fromarray(image).save("in.png")
    window = start("in.png", "-f", "flip", env={"GDK_SCALE": "2"})

    def shown():
        view = window.view()
        top, left = (view.shape[0] - 201) // 2, (view.shape[1] - 301) // 2
        return view[top : top + 201, left : left + 301]

    wait_for(lambda: np.array_equal(shown(), np.fliplr(image)[..., :3]), "one pixel for each")


def test_checkerboard_under_alpha(start):
    Image.new("RGBA", (160, 160), (255, 0, 0, 0)).save("in.png")
    window = start("in.png")
    light, dark = (204,) * 3, (153,) * 3
    wait_for(lambda: count(middle(window), light) == count(middle(window), dark) == 160 * 80)


def test_before_and_after(start):
    Image.new("RGB", (600, 400), RED).save("in.png")
    window = start("in.png", "-f", "grayscale", "-f", "box-blur")

    def red_share():
        row = middle(window)[:1]
        return count(row, RED) / max(count(row, RED) + count(row, GRAY), 1)

    def peek():
        xdotool("keydown", "b")
        wait_for(lambda: red_share() == 1, "only before")
        xdotool("keyup", "b")
        wait_for(lambda: red_share() == 0, "only after")

    peek()
    window.enter("Width", "7")  # which keeps the focus
    peek()
    assert window.find("Width", "spin button").get_text() == "7"

    window.click("Before and After")
    wait_for(lambda: abs(red_share() - 0.5) < 0.01, "a split")
    x, y = window.point(window.preview)
    window.drag((x, y), (x - 150, y))
    wait_for(lambda: abs(red_share() - 0.25) < 0.01, "a moved split")


def test_sample_and_paste(start):
    Image.new("RGB", (123, 45), RED).save("in.jpg")
    window = start()
    assert {"Sample", "Gaussian Blur", "CPU"} <= set(window.texts())
    wait_for(lambda: len(np.unique(window.view().reshape(-1, 3), axis=0)) > 5000, "a picture")

    xdotool("key", "ctrl+v")
    window.wait_for_text("no image to paste")
    window.paste("in.jpg", "image/jpeg", until="123 × 45")


@pytest.mark.slow
def test_drop(start):
    Image.new("RGB", (77, 66), RED).save("a b.png")
    window = start()
    window.drop(["a b.png"], (500, 400), until=lambda: window.wait_for_text("77 × 66"))


def test_bad_file_gets_a_message(start):
    Path("bad.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    window = start("bad.png")
    window.wait_for_text("Could Not Open “bad.png”")
    window.wait_for_text("ends before")
    window.wait_for_text("Sample")
