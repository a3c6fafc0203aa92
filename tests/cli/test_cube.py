""".cube files, in the forms that their writers give them."""

from itertools import permutations
from pathlib import Path

import numpy as np
import oracle
import pytest

RANDOM = np.random.default_rng(3)
GRID = RANDOM.uniform(-0.1, 1.1, (5, 5, 5, 3)).round(6)  # by blue, green and red
CURVES = np.sort(RANDOM.random((9, 3)), 0).round(6)


def rows(table):
    return "".join(f"{r:.6f} {g:.6f} {b:.6f}\n" for r, g, b in table.reshape(-1, 3))


def through_curves(colour):
    places = np.linspace(0, 1, len(CURVES))
    return np.dstack([np.interp(colour[..., c], places, CURVES[:, c]) for c in range(3)])


def through_grid(colour):
    place = colour.clip(0, 1) * 4
    cell = np.minimum(place.astype(int), 3)
    way, result = place - cell, np.zeros_like(colour)
    for order in map(list, permutations(range(3))):
        shares = -np.diff(way[..., order], prepend=1, append=0)
        corners = np.cumsum([[0, 0, 0], *np.eye(3, dtype=int)[order]], 0)
        values = [GRID[tuple(np.moveaxis(cell + corner, -1, 0)[::-1])] for corner in corners]
        inside = (shares >= 0).all(-1)
        result[inside] = np.einsum("yxk,kyxc->yxc", shares, values)[inside]
    return result


PLAIN = "LUT_3D_SIZE 5\n" + rows(GRID)
FORMS = {
    "photoshop": (
        '#Created by: an export\n#Copyright: (C) caf\xe9\nTITLE "a #1.psd"\n\n'
        "#LUT size\nLUT_3D_SIZE 5\n\n"
        "#data domain\nDOMAIN_MIN 0.0 0.0 0.0\nDOMAIN_MAX 1.0 1.0 1.0\n\n#LUT data points\n"
        + rows(GRID),
        through_grid,
    ),
    "domain": (
        "DOMAIN_MIN -1 0 0.25\nDOMAIN_MAX 1 2 0.75\n" + PLAIN,
        lambda c: through_grid((c - [-1, 0, 0.25]) / [2, 2, 0.5]),
    ),
    "curves": ("LUT_1D_SIZE 9\n" + rows(CURVES), through_curves),
    "resolve-shaper": (
        "LUT_1D_SIZE 9\nLUT_1D_INPUT_RANGE 0.0 2.0\nLUT_3D_SIZE 5\nLUT_3D_INPUT_RANGE 0.0 0.5\n\n"
        + rows(CURVES)
        + "\n"
        + rows(GRID),
        lambda c: through_grid(through_curves(c / 2) * 2),
    ),
    "resolve-video": (
        "LUT_IN_VIDEO_RANGE\nLUT_OUT_VIDEO_RANGE\n" + PLAIN,
        lambda c: (through_grid((c * 876 + 64) / 1023) * 1023 - 64) / 876,
    ),
    "windows": (
        "\xef\xbb\xbf" + PLAIN.lower().replace("\n", " \r\n").replace(" ", " \t"),
        through_grid,
    ),
    "old-mac": (PLAIN.replace("\n", "\r").strip(), through_grid),
}


@pytest.mark.parametrize("backend", ["reference", "cpu", "opencl"])
@pytest.mark.parametrize("form", FORMS)
def test_forms(apply, form, backend):
    text, formula = FORMS[form]
    Path("Look.CUBE").write_bytes(text.encode("latin-1"))
    images = oracle.noise_in_every_format()
    images[0][0, :4, :3] = [[0, 0, 0], [255, 255, 255], [90, 90, 90], [90, 90, 255]]
    for image, result in zip(images, apply("Look.CUBE", *images, backend=backend), strict=True):
        top = np.iinfo(image.dtype).max
        expected = formula(image[..., :3] / top).clip(0, 1) * top
        assert np.abs(result[..., :3] - expected).max() < 0.7
        assert np.array_equal(result[..., 3], image[..., 3])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "There is no LUT_1D_SIZE"),
        ("0 0 0\n", "Line 1: LUT_1D_SIZE or LUT_3D_SIZE must come before"),
        ("LUT_3D_SIZE 257\n", "from 2 to 256"),
        ("LUT_3D_SIZE 256\n0 0 0\n", "16777216 colors, but the file has 1"),
        (PLAIN + "0 0 0\n", "Line 127: There are more colors"),
        ("LUT_3D_SIZE 2\n" + PLAIN, "Line 2: The size is given twice"),
        ("LUT_1D_SIZE 2\r\n0 0 0\r\n0,5 1 1\r\n", "Line 3: Numbers take a decimal point"),
        ("LUT_1D_SIZE 2\n0 0 0\n1 nan 1\n", "Line 3: Expected 3 numbers"),
        ("LUT_1D_SIZE 2\n0 0 0\n1 1 1 1\n", "Line 3: Expected 3 numbers"),
        ("LUT_2D_SIZE 2\n", "“LUT_2D_SIZE” is not a keyword"),
        ("DOMAIN_MAX 1 0 1\n" + PLAIN, "must end above its start"),
        (PLAIN.encode("utf-16").decode("latin-1"), "UTF-16"),
    ],
    ids=lambda value: value[:20],
)
def test_mistakes(cli, text, words):
    Path("look.cube").write_bytes(text.encode("latin-1"))
    said = cli("check", "look.cube", status=1).stderr
    assert said.count("look.cube") == 1 and words in said
