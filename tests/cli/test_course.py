"""The lessons of docs/course.md against NumPy, and every command on that page."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from formulas import at, correlate, counts, window
from judge import FIRST, HEIGHT, LUMA, WIDTH, Case, judge
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
LESSONS = dict(enumerate(sorted(ROOT.glob("data/templates/lesson*.cl")), 1))
PAGE = (ROOT / "docs/course.md").read_text(encoding="utf-8")
SECTIONS = dict(enumerate(re.split(r"^## \d\. ", PAGE, flags=re.MULTILINE)[1:], 1))
COMMANDS = re.findall(r"^kernlens-cli (.*)", PAGE, re.MULTILINE)
slow = pytest.mark.slow


def drained(amount):
    return FIRST.rgb + ((FIRST.rgb @ LUMA)[..., None] - FIRST.rgb) * amount


def contrasted(steps):
    color = FIRST.rgb / 255
    for _ in range(steps):
        color = color + (3 * color**2 - 2 * color**3 - color) / steps
    return color * 255


def sharpened():
    return correlate(FIRST.rgb, [[0, -1, 0], [-1, 5, -1], [0, -1, 0]]).clip(0, 255)


def turned(degrees):
    """NaN where two pixels are equally near."""
    middle = complex(WIDTH // 2, HEIGHT // 2)
    source = (FIRST.x + 1j * FIRST.y - middle) * np.exp(-1j * np.radians(degrees)) + middle
    x, y = np.rint([source.real, source.imag]).astype(int)
    result = at(FIRST.rgb, x, y) * ((x >= 0) & (x < WIDTH) & (y >= 0) & (y < HEIGHT))[..., None]
    result[np.maximum(abs(source.real - x), abs(source.imag - y)) > 0.499] = np.nan
    return result


def blurred(across, down):
    return window(FIRST.rgb, across, down).mean(axis=0)


def with_histogram():
    bars = counts(FIRST.rgb @ (54, 183, 19) // 256)[FIRST.x * 256 // WIDTH] * 64 // WIDTH
    return np.where((HEIGHT - FIRST.y <= bars)[..., None], 255, FIRST.rgb // 2)


@pytest.mark.parametrize(
    ("number", "settings", "expected"),
    [
        (1, "", drained(1)),
        (2, "steps=20", contrasted(20)),
        (3, "show_groups=off", sharpened()),
        (4, "", turned(30)),
        (5, "", blurred(4, 4)),
        (6, "", with_histogram()),
        pytest.param(1, "amount=0.4", drained(0.4), marks=slow),
        pytest.param(2, "", contrasted(1), marks=slow),
        pytest.param(4, "kernel=rows,turn=90", turned(90), marks=slow),
        pytest.param(4, "kernel=columns,turn=200", turned(200), marks=slow),
        pytest.param(4, "kernel=squares,turn=0", FIRST.rgb, marks=slow),
        pytest.param(5, "kernel=direct,radius=3", blurred(3, 3), marks=slow),
        pytest.param(5, "kernel=tiled,radius=1", blurred(1, 1), marks=slow),
        pytest.param(5, "kernel=tiled,radius=16", blurred(16, 16), marks=slow),
        pytest.param(5, "kernel=rows", blurred(4, 0), marks=slow),
        pytest.param(6, "show=grouped", with_histogram(), marks=slow),
    ],
    ids=lambda value: "" if isinstance(value, np.ndarray) else None,
)
def test_lesson_is_right_and_has_no_warning(programs, number, settings, expected):
    case = Case(LESSONS[number], settings, lambda _: expected)
    assert judge(case, programs / "kernlens-cli") == ("right", "")


@slow
def test_groups_show_at_the_size_that_the_comment_suggests(programs, tmp_path):
    text = LESSONS[3].read_text()
    attribute = re.search(r"__attribute__\S+ 8, 1\)+", text)[0]
    path = tmp_path / "fixed.cl"
    path.write_text(text.replace("kernel void", f"kernel {attribute} void"))
    expected = sharpened() // (1 + (FIRST.x // 32 + FIRST.y // 8) % 2)[..., None]
    assert judge(Case(path, "", lambda _: expected), programs / "kernlens-cli") == ("right", "")


@pytest.mark.parametrize("number", range(1, 7))
def test_section_quotes_its_lesson_and_ends_in_a_measurement(number):
    lesson, section = LESSONS[number], SECTIONS[number]
    quoted = re.search(r"```c\n(.*?)\n```", section, re.DOTALL)[1].splitlines()
    assert {line.strip() for line in quoted} <= {
        line.strip() for line in lesson.read_text().splitlines()
    }
    assert re.search(f"^kernlens-cli bench .*{lesson.name}", section.split("**Measure**")[1], re.M)


@slow
@pytest.mark.parametrize("command", COMMANDS)
def test_command_runs(cli, command):
    for lesson in LESSONS.values():
        shutil.copy(lesson, ".")
    FIRST.save("photo.jpg")
    words = shlex.split(re.sub(r"--size \S+", "--size 96x64", command))
    result = cli(*words)
    assert "warning" not in result.stderr
    if words[0] == "apply":
        assert Image.open(words[-1]).size == (WIDTH, HEIGHT)
    if words[0] == "bench":
        for name in re.findall(r"lesson\S+\.cl", command):
            kernels = re.findall(r"^kernel\s[^{]*?void\s+(\w+)", Path(name).read_text(), re.M)
            assert kernels
            assert all(kernel in result.stdout for kernel in kernels)
