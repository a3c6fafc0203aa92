"""What a .cl filter's arguments can be given, and what a run says about a wrong guess or index."""

import re
from pathlib import Path

import numpy as np
import oracle
import pytest

MANUAL = (Path(__file__).parents[2] / "docs/opencl-filters.md").read_text(encoding="utf-8")
(EQUALIZE,) = [code for code in re.findall(r"```c\n(.*?)```", MANUAL, re.DOTALL) if "hist" in code]
RGBA = "global const uchar4 *s, global uchar4 *d, int w, int h"
XY = "int x = get_global_id(0), y = get_global_id(1), i = y * w + x;"
IMAGE = oracle.noise(60, 48)
RGB = IMAGE[..., :3].astype(int)
GRAY = np.dstack([IMAGE[..., 1]] * 3 + [IMAGE[..., 3]])


@pytest.fixture
def apply(cli):
    """Gives the picture, or None, and what was said."""

    def run(text, values="", image=IMAGE, **options):
        Path("k.cl").write_text(text)
        oracle.write_png("in.png", image)
        arguments = "apply", "in.png", "-f", "k.cl" + values, "-o", "out.png", "--overwrite"
        result = cli(*arguments, **options)
        return None if result.returncode else oracle.read_png("out.png"), result.stderr

    return run


def test_each_kind_of_parameter(apply):
    text = f"""// param on: switch = off
        // param mode: choice soft|hard|mean = hard
        // param tint: color = #0080ff
        // param at: point = 0.5x0.25
        // param turn: angle = 0
        // param other: picture
        kernel void k({RGBA}, int on, int mode, uchar4 tint, int2 at, float turn,
                      global const uchar4 *other) {{ {XY}
            d[i] = y == 0 ? (uchar4)(on, mode, turn * 10, 255)
                 : y == 1 ? tint : y == 2 ? (uchar4)(at.x, at.y, 0, 255) : other[i]; }}"""
    oracle.write_png("red.png", np.full((5, 7, 4), (200, 10, 20, 255), np.uint8))
    result, said = apply(text, ":on=true,mode=mean,turn=2,other=red.png")
    assert said == ""
    assert result[:4, 9, :3].tolist() == [[1, 2, 20], [0, 128, 255], [30, 12, 0], [200, 10, 20]]
    result, said = apply(text)
    np.testing.assert_array_equal(result[3:], IMAGE[3:])
    assert "No picture is chosen for “other”" in said


def test_a_mask_from_a_comment_a_parameter_or_nowhere(apply):
    text = f"""kernel void k({RGBA}, constant float *m, int size) {{ {XY} float sum = 0;
        for (int k = 0; k < size; k++) sum += m[k] * s[y * w + (x + k) % w].x;
        d[i].x = sum + 0.5f; }}"""
    box = sum(np.roll(RGB[..., 0], -k, axis=1) for k in range(3)) / 3
    assert np.abs(apply(text)[0][..., 0] - box).max() < 0.51
    commented = "// param m: values =\n// 0 0 0\n// 0 1\n" + text
    np.testing.assert_array_equal(apply(commented)[0][..., 0], np.roll(RGB[..., 0], -4, axis=1))
    result, _ = apply(commented, ":m=0x1,size=2")
    np.testing.assert_array_equal(result[..., 0], np.roll(RGB[..., 0], -1, axis=1))
    assert "has 2 values, but the kernel reads 3. Set size=2" in apply(text, ":m=0x1", status=1)[1]


def test_the_manuals_histogram_and_one_kernel_alone(apply):
    below = np.cumsum(np.bincount(GRAY[..., 0].ravel(), minlength=256))
    result, said = apply(EQUALIZE, image=GRAY)
    assert said == ""
    np.testing.assert_array_equal(result[..., 0], below[GRAY[..., 0]] * 255 // below[-1])
    assert "cannot run by itself" in apply(EQUALIZE, ":kernel=stretch", status=1)[1]


@pytest.mark.parametrize(
    ("alpha", "values", "expected"),
    [("0", "", 255), ("255 - s[i].w", "", 255), ("s[i].w * fade", ":fade=0", 0)],
)
def test_alpha_that_is_left_at_zero(apply, alpha, values, expected):
    text = (
        f"kernel void k({RGBA}, float fade) {{ {XY} d[i] = (uchar4)(s[i].zyx, (uchar)({alpha})); }}"
    )
    result, _ = apply(text, values)
    assert (result[..., 3] == expected).all()
    assert expected == 0 or (result[..., :3] == RGB[..., ::-1]).all()


def test_a_key_on_its_own_colour_stays_transparent(apply):
    text = f"kernel void k({RGBA}) {{ {XY} d[i].w = all(s[i] == s[900 * w]) ? 0 : 255; }}"
    result, _ = apply(text, image=np.full((1000, 300, 4), (0, 255, 0, 255), np.uint8))
    assert not result[..., 3].any()


def test_a_check_by_fractions_keeps_the_true_size(apply):
    text = f"""kernel __attribute__((reqd_work_group_size(16, 16, 1))) void k({RGBA}) {{ {XY}
        if ((x + 0.5f) / w < 1 && (y + 0.5f) / h < 1) d[i] = (uchar4)(w, h, 0, 255); }}"""
    assert (apply(text)[0][..., :2] == (60, 48)).all()


def test_part_of_the_picture_is_not_written(apply):
    text = f"kernel void k({RGBA}) {{ {XY} if (CONDITION) d[i] = s[i]; }}"
    assert (
        "“k” wrote only part of the picture: 50%"
        in apply(text.replace("CONDITION", "y < h / 2"))[1]
    )
    assert apply("// bind d: destination\n" + text.replace("CONDITION", "y < h / 2"))[1] == ""
    assert apply(text.replace("CONDITION", "x > 1 && y < h - 2"))[1] == ""


@pytest.mark.parametrize(
    ("index", "status", "words"),
    [
        ("i + 2 * w", 0, "“k” wrote outside “d”, where it has no effect"),
        ("i + 200 * w", 1, "“k” (wrote outside|crashed)"),
        ("i + 100000000", 1, "“k” (crashed|failed)"),
        ("i - 2000000000", 1, "“k” (crashed|failed)"),
    ],
)
def test_writes_outside_name_the_kernel(apply, index, status, words):
    text = f"kernel void k({RGBA}) {{ {XY} d[{index}] = s[i]; }}"
    assert re.search(words, apply(text, status=status)[1])


def test_scratch_that_is_too_short_and_a_width_in_the_text(apply):
    text = f"""// bind n: scratch 16
        kernel void k({RGBA}, global uint *n) {{ {XY} atomic_inc(n + s[i].x); }}"""
    assert "“k” wrote outside “n”" in apply(text, status=1)[1]
    text = """kernel void k(global const float *s, global float *d) {
        int i = get_global_id(1) * 512 + get_global_id(0); d[i] = s[i]; }"""
    assert "512 pixels wide, and this one is 60" in apply(text, status=1)[1]


def test_check_shows_and_changes_roles(cli):
    Path("k.cl").write_text(
        "kernel void k(global uchar *b, const global uchar *a) {\n"
        "    b[get_global_id(0)] = ~a[get_global_id(0)];\n}\n"
    )
    result = cli("check", "k.cl")
    assert re.match(
        r"k: grid 3 \* width \* height\n  b: destination rgb +The picture that goes out\n",
        result.stdout,
    )
    assert "add: // bind a: source gray" in result.stderr
    result = cli("check", "k.cl", "--bind", "a=source gray")
    assert ("destination gray" in result.stdout, result.stderr) == (True, "")
    result = cli("check", "k.cl", "--bind", "a=source gray", "--emit", "opencl")
    assert result.stdout == "// bind a: source gray\n" + Path("k.cl").read_text()
    assert "--bind needs" in cli("check", "k.cl", "--bind", "gray", status=2).stderr


@pytest.mark.parametrize("name", ["one-d-rgba", "dest-first", "grey", "image", "scratch-buffer"])
def test_the_known_faults(apply, data, name):

    result, said = apply((data / f"faults/{name}.cl").read_text(), image=GRAY)
    expected = GRAY[..., 0] if name in ("image", "scratch-buffer") else 255 - GRAY[..., 0]
    np.testing.assert_array_equal(result[..., 0], expected)
    assert said == ""


def test_the_known_transpose(apply, data):
    text = (data / "faults/transpose.cl").read_text()
    assert "“swap”" in apply(text, image=oracle.noise(400, 100), status=1)[1]
