"""What the tests of tools on the picture share."""

import json
from pathlib import Path

from driver import screen, wait_for, xdotool
from PIL import Image

WIDTH, HEIGHT = 600, 400
ORANGE, BLUE = (200, 120, 40), (20, 60, 180)


def save_photo():
    image = Image.new("RGB", (WIDTH, HEIGHT), ORANGE)
    image.paste(BLUE, (0, 0, WIDTH // 2, HEIGHT))
    image.save("photo.png")


def on_screen(window, x, y, size=(WIDTH, HEIGHT)):
    """Of a result of that size, which shows at 100%."""
    middle = window.point(window.preview)
    return middle[0] - size[0] // 2 + x, middle[1] - size[1] // 2 + y


def colour_at(window, x, y):
    return tuple(screen(*on_screen(window, x, y), 1, 1)[0, 0])


def add(window, name, label=None):
    """Its card has that @label, or else its name."""
    window.open_popover("Add Filter", "Geometry")
    xdotool("type", name)
    wait_for(lambda: "Box Blur" not in window.texts(), "the search")
    xdotool("key", "Return")
    window.find(label or name, "label")
    wait_for(lambda: "Geometry" not in window.texts(), "the list to close")
    window.focus()


def open_mix(window, index=0):
    """Shows the opacity, the blend mode and the masks of a card that has them hidden."""
    before = window.texts().count("Opacity")
    window.find("Opacity, Blend and Mask", "push button", index).do_action(0)
    wait_for(lambda: window.texts().count("Opacity") > before, "the opacity")


def saved_steps(window, name="saved.json"):
    xdotool("key", "ctrl+s")
    window.choose_file("Save Recipe", name)
    wait_for(Path(name).exists, "the recipe")
    return json.loads(Path(name).read_text())["filters"]
