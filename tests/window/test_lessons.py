"""The lessons of docs/course.md, opened from the main menu."""

from pathlib import Path

import pytest
from PIL import Image
from test_editor import PHOTO, wait_for_code, wait_for_colour

TEMPLATES = Path(__file__).parents[2] / "data/templates"


def open_lesson(start, title):
    Image.new("RGB", (96, 64), PHOTO).save("photo.png")
    window = start("photo.png")
    wait_for_colour(window, *PHOTO)
    window.open_popover("Main Menu", "New Filter")
    window.activate("New Filter", "menu item")
    window.activate(title, "menu item")
    (lesson,) = TEMPLATES.glob(f"lesson{title[0]}-*.cl")
    wait_for_code(window, lesson.read_text())
    return window


def test_first_lesson_runs(start):
    window = open_lesson(start, "1. A First Kernel")
    wait_for_colour(window, 117, 117, 117)
    window.find("Amount")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("title", "control"),
    [
        ("2. Why a GPU Can Lose", "Steps"),
        ("3. Work-Groups", "Show Groups"),
        ("4. Memory Order", "Degrees"),
        ("5. Local Memory", "Radius"),
        ("6. Atomics", "Show"),
    ],
)
def test_lesson_has_the_control_that_the_page_names(start, title, control):
    open_lesson(start, title).find(control)
