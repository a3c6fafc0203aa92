"""Every backend against the formulas of oracle.py."""

import numpy as np
import oracle
import pytest

CASES = [
    ("box-blur:width=1", lambda v: oracle.box_blur(v, 1), 1, 2),
    ("box-blur:width=100", lambda v: oracle.box_blur(v, 100), 1, 2),
    ("gaussian-blur", lambda v: oracle.gaussian_blur(v, 5), 1, 128),
    ("gaussian-blur:width=25", lambda v: oracle.gaussian_blur(v, 25), 1, 128),
    ("sharpen:width=11,amount=2", lambda v: oracle.sharpen(v, 11, 2), 3, 384),
    ("grayscale", oracle.grayscale, 1, 2),
    ("rotate", lambda v: np.rot90(v, -1), 0, 0),
    ("flip:axis=vertical", np.flipud, 0, 0),
    ("resize:percent=37.5", lambda v: oracle.resize(v, 37.5), 1, 2),
    ("resize:percent=230", lambda v: oracle.resize(v, 230), 1, 2),
    ("resize:percent=37.5,method=area", lambda v: oracle.resize(v, 37.5, by_area=True), 1, 2),
    ("resize:percent=230,method=area", lambda v: oracle.resize(v, 230, by_area=True), 1, 2),
    ("grayscale:opacity=0.25", lambda v: oracle.grayscale(v) / 4 + v * 0.75, 1, 2),
]


@pytest.mark.parametrize("backend", ["reference", "cpu", "opencl"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_formula(cli, backend, case):
    text, formula, *tolerances = case
    images = {
        f"{bits}-{alpha}.png": oracle.noise(67, 41, bits, alpha)
        for bits in (8, 16)
        for alpha in (False, True)
    }
    for name, image in images.items():
        image[:20, 30:, :3] = np.iinfo(image.dtype).max  # a hard edge in the noise
        oracle.write_png(name, image)

    cli("apply", *images, "-f", text, "--backend", backend, "--overwrite", "-o", "out/")

    for name, image in images.items():
        result = oracle.read_png(f"out/{name}")
        assert result.dtype == image.dtype
        error = oracle.worst_error(result, formula(oracle.premultiplied(image)))
        assert error <= tolerances[image.itemsize - 1], name


def in_linear_light(image):
    top = np.iinfo(image.dtype).max
    stored, alpha = image[..., :3] / top, image[..., 3:].astype(float)
    light = np.where(stored <= 0.04045, stored / 12.92, ((stored + 0.055) / 1.055) ** 2.4)
    return np.dstack([light * alpha, alpha])


@pytest.mark.parametrize("backend", ["reference", "cpu"])
@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("blur", ["box", "gaussian"])
def test_linear_light(cli, backend, bits, blur):
    """Near white, rounding to a stored level alone moves the light by 1.14 levels."""
    image = oracle.noise(67, 41, bits, alpha=True)
    image[:20, 30:, :3] = np.iinfo(image.dtype).max
    image[20:, :30, :3] //= 16
    oracle.write_png("in.png", image)
    for width in 2, 25:
        text = f"{blur}-blur:width={width},linear=true"
        cli("apply", "in.png", "-f", text, "--backend", backend, "--overwrite", "-o", "out.png")
        expected = getattr(oracle, f"{blur}_blur")(in_linear_light(image), width)
        error = np.abs(in_linear_light(oracle.read_png("out.png")) - expected).max()
        assert error <= (128 if (bits, blur) == (16, "gaussian") else 1.5)


@pytest.mark.parametrize("backend", ["cpu", pytest.param("opencl", marks=pytest.mark.slow)])
def test_widest_gaussian_on_a_photograph(cli, data, backend):
    photo = data / "photos/sunset-pier.jpg"
    cli("apply", photo, "-f", "gaussian-blur:width=100", "--backend", backend, "-o", "out.png")
    source, result = oracle.read(photo), oracle.read("out.png")
    assert result.shape == (3646, 5470, 4)

    # The corners and the middle, less the margin that needs pixels from outside the crop.
    ends = [(slice(0, 500), slice(0, 330)), (slice(-500, None), slice(170, None))]
    middle = (slice(1550, 2300), slice(170, -170))
    for (rows, inner_rows), (columns, inner_columns) in [
        *((y, x) for y in ends for x in ends),
        (middle, middle),
    ]:
        expected = oracle.gaussian_blur(oracle.premultiplied(source[rows, columns]), 100)
        inner = (inner_rows, inner_columns)
        assert oracle.worst_error(result[rows, columns][inner], expected[inner]) <= 1
