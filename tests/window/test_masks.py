"""Masks and blend modes, set with the pointer and the keyboard."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from driver import wait_for, xdotool
from picture import (
    BLUE,
    HEIGHT,
    ORANGE,
    WIDTH,
    add,
    colour_at,
    on_screen,
    open_mix,
    save_photo,
    saved_steps,
)
from PIL import Image

NOT_ORANGE, NOT_BLUE = (55, 135, 215), (235, 195, 75)


@pytest.fixture(autouse=True)
def photo():
    save_photo()


def exported(window):
    window.export("out.png")
    wait_for(Path("out.png").exists, "the export")
    return np.asarray(Image.open("out.png").convert("RGB")).astype(int)


def wait_for_colours(window, colours):
    for place, colour in colours.items():
        wait_for(lambda p=place, c=colour: colour_at(window, *p) == c, f"{colour} at {place}")


def choose_mask(window, name, index=0):
    window.open_popover("Add Mask", "Copy Masks", index=index)
    window.activate(name, "menu item")
    wait_for(lambda: "Copy Masks" not in window.texts(), "the menu to close")
    window.focus()


def drag(window, start, end):
    window.drag(on_screen(window, *start), on_screen(window, *end))


def test_hide_an_area(start):
    noise = np.random.default_rng(1).integers(1, 256, (HEIGHT, WIDTH, 3), np.uint8)
    Image.fromarray(noise).save("photo.png")
    window = start("photo.png", "-f", "invert:opacity=0")
    add(window, "Hide an Area", "Rectangle")
    window.wait_for_text("Drag the shape")
    drag(window, (60, 280), (180, 330))
    wait_for(lambda: colour_at(window, 100, 300) == (0, 0, 0) != colour_at(window, 300, 180))
    xdotool("key", "Return")

    result = exported(window)
    rows, columns = np.nonzero((result != noise).any(2))
    box = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    assert box == pytest.approx([60, 280, 180, 330], abs=1)
    assert not result[box[1] : box[3], box[0] : box[2]].any()


def test_blur_the_background(start):
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    subject = np.hypot(x - 100, y - 150) < 50
    stripes = (x // 2 % 2 * 200)[..., None]
    image = np.uint8(
        np.where(subject[..., None], stripes * [0, 1, 0] + [255, 0, 0], stripes * [0, 0, 1])
    )
    Image.fromarray(image).save("photo.png")
    window = start("photo.png", "-f", "invert:opacity=0")
    add(window, "Blur the Background", "Ellipse")
    window.wait_for_text("Drag the shape")
    window.enter("Feather", "0")
    drag(window, (45, 95), (155, 205))
    wait_for(lambda: abs(colour_at(window, 300, 300)[2] - 168) < 15, "the blur")
    xdotool("key", "Escape")

    result = exported(window)
    assert (result[subject] == image[subject]).all()
    assert not result[~subject][:, :2].any()
    assert result[np.hypot(x - 100, y - 150) > 60][:, 2].std() < 10


def test_a_model_in_the_folder_finds_the_subject(start, data, tmp_path):
    folder = tmp_path / "data/kernlens/filters"
    folder.mkdir(parents=True)
    shutil.copy(data / "models/selfie-segmentation.onnx", folder)
    window = start(
        "photo.png", "-f", "invert:opacity=0", env={"XDG_DATA_HOME": str(tmp_path / "data")}
    )
    add(window, "Blur the Background", "Lens Blur")
    open_mix(window)
    choose_mask(window, "selfie-segmentation")
    first, second = [mask for step in saved_steps(window) for mask in step["masks"]]
    assert first["id"] == second["id"] and first["id"].endswith("selfie-segmentation.onnx")
    assert second["params"]["invert"] and second["params"]["snap"] == 15


def test_handles_and_keys(start):
    window = start("photo.png", "-f", "invert", "--mask", "rectangle:from=0.25x0.25,to=0.5x0.5")
    open_mix(window)
    window.click("Edit on the Image")
    window.wait_for_text("Drag the shape")

    def pull(name, by, index=0):
        x, y = window.point(window.find(name, index=index))
        window.drag((x, y), (x + by[0], y + by[1]))

    wait_for_colours(window, {(200, 120): NOT_BLUE})
    pull("Resize Mask", (120, 40), index=1)
    pull("Move Mask", (30, 60))
    xdotool("key", "shift+Right", "shift+Right", "shift+Right")
    pull("Feather Mask", (12, 0))
    window.wait_for_value("Feather", 12)
    pull("Turn Mask", (98, 98))
    (mask,) = saved_steps(window)[0]["masks"]
    corners = [float(n) for key in ("from", "to") for n in mask["params"][key].split("x")]
    assert corners == pytest.approx([0.4, 0.4, 0.85, 0.75], abs=0.004)
    assert mask["params"]["angle"] == pytest.approx(np.pi / 2, abs=0.02)


def test_brush_tint_and_undo(start):
    window = start("photo.png", "-f", "invert")
    open_mix(window)
    choose_mask(window, "Brush")
    window.wait_for_text("Paint where")
    drag(window, (100, 100), (500, 100))
    stroke = on_screen(window, 100, 300), on_screen(window, 500, 300)
    window.drag(*stroke, halfway=lambda: xdotool("key", "shift"))
    xdotool("keydown", "ctrl")
    drag(window, (200, 50), (200, 350))
    xdotool("keyup", "ctrl")
    wait_for_colours(window, {(400, 100): NOT_ORANGE, (150, 300): NOT_BLUE, (200, 100): BLUE})

    xdotool("key", "ctrl+z", "ctrl+z")
    wait_for_colours(window, {(150, 300): BLUE, (200, 100): NOT_BLUE})
    xdotool("key", "m")
    wait_for_colours(window, {(200, 100): (161, 38, 113), (150, 300): BLUE})
    assert tuple(exported(window)[100, 200]) == NOT_BLUE


def test_picking_copying_and_blending(start):
    window = start("photo.png", "-f", "invert", "-f", "grayscale:opacity=0.001")
    open_mix(window)
    choose_mask(window, "Tones")
    window.wait_for_text("Click on the color")
    window.click_at(*on_screen(window, 100, 100))
    window.wait_for_value("From", 40)
    wait_for_colours(window, {(100, 100): NOT_BLUE, (500, 100): ORANGE})
    window.open_popover("Blend Mode", "Multiply", "combo box")
    xdotool("key", "Down", "Return")
    wait_for_colours(window, {(100, 100): (20, 60, 75)})
    window.focus()

    choose_mask(window, "Copy Masks")
    window.click("Remove Mask")
    open_mix(window, 1)
    choose_mask(window, "Paste Masks", index=1)
    first, second = saved_steps(window)
    assert first["blend"] == "darken" and "masks" not in first
    assert second["masks"][0]["params"]["high"] == 80


def test_a_mask_stays_when_the_crop_changes(start):
    mask = "rectangle:from=0.6x0.4,to=0.8x0.6"
    window = start("photo.png", "-f", "crop", "-f", "invert", "--mask", mask)
    window.enter("Corner X", "50")
    window.wait_for_text("→ 300 × 400")
    (mask,) = saved_steps(window)[1]["masks"]
    assert (mask["params"]["from"], mask["params"]["to"]) == ("0.2x0.4", "0.6x0.6")


def test_a_native_mask_waits_for_consent(start):
    shutil.copy(Path(__file__).parents[2] / "data/templates/rgba.cl", "mine.cl")
    steps = [{"id": "invert", "masks": [{"id": "mine.cl"}]}]
    Path("r.json").write_text(json.dumps({"version": 2, "filters": steps}))
    window = start("photo.png", "--recipe", "r.json")
    window.wait_for_text("mine.cl")
    wait_for_colours(window, {(590, 390): ORANGE})
    window.activate("Run")
    wait_for(lambda: colour_at(window, 590, 390) != ORANGE, "the masked step")
