"""The bundled filters do what their names say, on cpu. test-backends checks the other backends."""

import re
from pathlib import Path

import library_oracle
import numpy as np
import oracle
import pytest

FOLDER = Path(__file__).parents[2] / "data/filters"
FILTERS = sorted(path.stem for path in FOLDER.glob("*.mfg"))
PATTERNS = {"grain", "halftone", "vignette"}  # these draw on a flat image

FORMULAS = [
    ("invert", {}),
    ("brightness-contrast", {"brightness": 40, "contrast": 30}),
    ("brightness-contrast", {"brightness": -70, "contrast": -45}),
    ("levels", {"black": 20, "white": 210, "gamma": 1.7}),
    ("hue-saturation", {"hue": 50, "saturation": 30, "lightness": 20}),
    ("hue-saturation", {"hue": -120, "saturation": -60, "lightness": -35}),
    ("white-balance", {"temperature": 60, "tint": -25}),
    ("sepia", {"amount": 80, "tone": "#a07850"}),
    ("threshold", {"level": 100, "channels": 0}),
    ("threshold", {"level": 200, "channels": 1}),
    ("posterize", {"levels": 7}),
    (
        "vignette",
        {"amount": 90, "size": 60, "softness": 50, "center": "0.3x0.6", "color": "#204080"},
    ),
    ("pixelate", {"size": 8}),
    ("pixelate", {"size": 5.25}),
    ("two-pass-blur", {"width": 2}),
    ("two-pass-blur", {"width": 100}),
    ("median", {"radius": 1}),
    ("median", {"radius": 4}),
    ("median", {"radius": 10}),
    ("bilateral", {"radius": 4, "tolerance": 40}),
    ("edges", {"width": 1, "amount": 1, "paper": 0}),
    ("edges", {"width": 3, "amount": 2, "paper": 1}),
    ("emboss", {"width": 1, "depth": 0.5, "light": 0.6, "colors": 0}),
    ("emboss", {"width": 2, "depth": 1, "light": -2, "colors": 1}),
    ("oil-paint", {"size": 3}),
]

NEUTRAL = [
    "brightness-contrast:brightness=0,contrast=0",
    "levels:black=0,white=255,gamma=1",
    "hue-saturation:hue=0,saturation=0,lightness=0",
    "white-balance:temperature=0,tint=0",
    "sepia:amount=0",
    "vignette:amount=0",
    "grain:amount=0",
    "pixelate:size=1",
    "motion-blur:size=1",
    "zoom-blur:amount=0",
    "lens-blur:radius=0",
    "median:radius=0",
    "bilateral:radius=0",
    "emboss:depth=0,colors=1",
]


@pytest.fixture
def apply(cli):
    """Runs filters on each of some images, in one command."""

    def run(filters, *images):
        names = [f"{i}.png" for i in range(len(images))]
        for name, image in zip(names, images, strict=True):
            oracle.write_png(name, np.ascontiguousarray(image))
        options = [word for text in filters.split() for word in ("-f", text)]
        cli("apply", *names, *options, "--backend", "cpu", "--overwrite", "-o", "out/")
        results = [oracle.read_png(f"out/{name}") for name in names]
        assert [result.dtype for result in results] == [image.dtype for image in images]
        return results if len(images) > 1 else results[0]

    return run


def noise_in_every_format():
    return [oracle.noise(47, 31, bits, alpha) for bits in (8, 16) for alpha in (False, True)]


def flat(rgba, width=40, height=30, dtype="uint16"):
    return np.full((height, width, 4), rgba, dtype)


def gray(values):
    return np.dstack([values, values, values, np.full_like(values, 65535)]).astype("uint16")


def has_hint(name, hint):
    return hint in (FOLDER / f"{name}.mfg").read_text().splitlines()[1].split()


def test_all_are_listed(cli):
    assert len(FILTERS) >= 20
    listing = cli("filters").stdout.split()
    table = (FOLDER / "../../docs/filters.md").read_text()
    for name in FILTERS:
        assert name in listing
        row = re.search(rf"^\| \[`{name}`\].*", table, re.MULTILINE)[0]
        for parameter in re.findall(r"@param_\w+ (\w+)", (FOLDER / f"{name}.mfg").read_text()):
            assert f"`{parameter}`" in row


@pytest.mark.parametrize(("name", "values"), FORMULAS, ids=[case[0] for case in FORMULAS])
def test_formula(apply, name, values):
    text = ",".join(f"{key}={value}" for key, value in values.items())
    images = noise_in_every_format()
    results = apply(f"{name}:{text}".rstrip(":"), *images)

    for image, result in zip(images, results, strict=True):
        formula = getattr(library_oracle, name.replace("-", "_"))
        expected = formula(image / np.iinfo(image.dtype).max, **values) * 65535
        # An 8-bit result stands for all the 16-bit ones that have it as their high byte.
        span = 256 if image.itemsize == 1 else 1
        lowest = result.astype(float) * span
        error = np.maximum(lowest - expected, expected - (lowest + span - 1))
        if not has_hint(name, "halo=0"):
            error[expected[..., 3] < 0.5, :3] = 0
        # Half a level is rounding. The bilateral blur's second pass magnifies that of its first.
        assert error.max() < (3 if name == "bilateral" else 0.75)


@pytest.mark.parametrize("text", NEUTRAL)
def test_neutral_settings_change_nothing(apply, text):
    images = noise_in_every_format()
    for image, result in zip(images, apply(text, *images), strict=True):
        visible = image[..., 3] > 0
        assert np.array_equal(result[visible], image[visible])
        assert np.array_equal(result[..., 3], image[..., 3])


@pytest.mark.parametrize("name", sorted(set(FILTERS) - PATTERNS))
def test_flat_stays_flat(apply, name):
    images = [
        flat([65535, 12345, 1, 65535]),
        flat([54321, 65535, 777, 20001]),
        flat([255, 99, 1, 3], dtype="uint8"),
    ]
    for image, result in zip(images, apply(name, *images), strict=True):
        changes_colour = has_hint(name, "category=color") or name in ("edges", "emboss")
        assert (result == (result[0, 0] if changes_colour else image)).all()
        assert np.array_equal(result[..., 3], image[..., 3])


@pytest.mark.parametrize("name", FILTERS)
def test_transparent_pixels_lend_no_colour(apply, name):
    image = oracle.noise(47, 31, 16, alpha=True)
    image[8:20, 10:30, 3] = 0
    repainted = image.copy()
    repainted[image[..., 3] == 0, :3] ^= 0xFFFF

    first, second = apply(name, image, repainted)

    assert np.array_equal(oracle.premultiplied(first), oracle.premultiplied(second))


@pytest.mark.parametrize("name", sorted(set(FILTERS) - {"posterize", "threshold"}))
def test_low_bytes_matter(apply, name):
    coarse = oracle.noise(47, 31, 16) // 4 + 24000 & 0xFF00
    coarse[..., 3] = 65535
    fine = coarse | oracle.noise(47, 31, 8, seed=2)

    first, second = apply(name, coarse, fine)

    assert not np.array_equal(first, second)
    assert (second % 257 != 0).any()


def test_hue_takes_red_to_green(apply):
    result = apply("hue-saturation:hue=120,saturation=0", flat([255, 0, 0, 255], dtype="uint8"))
    assert (result == [0, 255, 0, 255]).all()


def test_white_balance_makes_the_neutral_colour_gray(apply):
    cast = flat([0xC0 * 257, 0xA0 * 257, 0x70 * 257, 65535])
    result = apply("white-balance:temperature=0,neutral=#c0a070", cast)
    assert np.ptp(result[..., :3]) <= 1
    assert result[0, 0, 0] == pytest.approx(library_oracle.luma(cast[0, 0])[0], rel=0.02)


@pytest.mark.parametrize(("x", "y"), [(1, 0), (0, 1), (1, 1), (-1, 1)])
def test_motion_blur_is_the_mean_along_a_line(apply, x, y):
    image = oracle.noise(80, 70, 16, alpha=True)
    result = apply(f"motion-blur:size={49 * np.hypot(x, y)},angle={np.arctan2(y, x)}", image)

    values = oracle.premultiplied(image)
    line = np.mean([library_oracle.shifted(values, i * x, i * y) for i in range(-24, 25)], 0)
    assert oracle.worst_error(result[24:-24, 24:-24], line[24:-24, 24:-24]) <= 1


def test_zoom_blur_averages_toward_the_center(apply):
    y, x = np.mgrid[:101, :201]
    ramps = np.dstack([x * 300, y * 300, x % 2 * 60000, x * 0 + 65535]).astype("uint16")
    result = apply("zoom-blur:amount=30,center=0.25x0.8", ramps) / 300

    # The mean of a ramp is its value halfway along the streak; stripes across it vanish.
    assert np.abs(result[..., 0] - (x + (50 - x) * 0.15)).max() < 1.5
    assert np.abs(result[..., 1] - (y + (80 - y) * 0.15)).max() < 1.5
    assert np.abs(result[:, 150:, 2] - 100).mean() < 25


@pytest.mark.parametrize(("shape", "height"), [("Circle", 1), ("Hexagon", np.sqrt(3) / 2)])
@pytest.mark.parametrize(("glow", "power"), [(0, 2), (1, 4)])
def test_lens_blur_spreads_a_light_over_the_aperture(apply, shape, height, glow, power):
    y, x = np.mgrid[-40:41, -40:41]
    lamp = np.hypot(x, y) < 2.5
    result = apply(f"lens-blur:radius=24,shape={shape},glow={glow}", gray(lamp * 65535))

    light = (result[..., 0] / 65535) ** power
    assert light.sum() == pytest.approx(lamp.sum(), rel=0.001)
    assert (light[np.hypot(x, y) < 18] > light.max() / 4).all()
    assert (light[np.hypot(x, y) > 32] == 0).all()
    # Mean squared distance: r²/2 in a disc, 5r²/12 in a hexagon, and a little for the softening.
    spread = (light * (x**2 + y**2)).sum() / light.sum()
    assert spread == pytest.approx(24**2 * (1 / 2 if height == 1 else 5 / 12) + 14, rel=0.04)


def test_median_removes_specks_and_keeps_an_edge(apply):
    clean = gray(np.tile(np.where(np.arange(60) < 30, 10001, 50003), (40, 1)))
    specked = clean.copy()
    specked[3::7, 2:24:5, :3] = 65535
    specked[5::7, 37::5, :3] = 0
    assert np.array_equal(apply("median:radius=2", specked), clean)


def test_grain(apply):
    image = flat([32768, 32768, 32768, 65535], 200, 200)
    fine, coarse, strong, other = (
        apply(f"grain:{values}", image)[..., :3] - 32768.0
        for values in (
            "amount=20,size=1",
            "amount=20,size=6",
            "amount=60,size=1",
            "amount=20,size=1,seed=77",
        )
    )

    def likeness(a, b):
        return np.corrcoef(a.ravel(), b.ravel())[0, 1]

    assert (fine == fine[..., :1]).all()
    assert abs(fine.mean()) < fine.std() / 20
    assert np.abs(strong - 3 * fine).max() <= 2 < fine.std()
    assert abs(likeness(fine, other)) < 0.05
    assert likeness(fine[:, 2:], fine[:, :-2]) < 0.1
    assert likeness(coarse[:, 2:], coarse[:, :-2]) > 0.7


def test_halftone_keeps_tones_in_dots_of_the_given_size(apply):
    tones = [0, 0.1, 0.3, 0.5, 0.8, 1]
    images = [gray(np.full((120, 120), round(tone * 65535))) for tone in tones]
    results = [result[..., 0] / 65535 for result in apply("halftone:size=20,angle=0", *images)]

    assert (results[0] == 0).all() and (results[-1] == 1).all()
    for tone, result in zip(tones[1:-1], results[1:-1], strict=True):
        assert result.mean() == pytest.approx(tone, abs=0.09)
        assert np.isin(result, [0, 1]).mean() > 0.7
        assert np.abs(np.fft.rfft(result.mean(0)))[1:].argmax() + 1 == 120 / 20


def test_halftone_in_color_prints_each_ink_by_itself(apply):
    result = apply("halftone:size=10,inks=Color", flat([65535, 32768, 0, 65535], 100, 100))
    assert (result[..., 0] == 65535).all() and (result[..., 2] == 0).all()
    assert result[..., 1].mean() == pytest.approx(32768, rel=0.03)
    assert result[..., 1].std() > 20000


@pytest.mark.slow
@pytest.mark.parametrize("name", FILTERS)
def test_defaults_show_on_a_large_photograph(cli, data, name):
    photo = data / "photos/sunset-pier.jpg"
    shrink = ["-f", "resize:percent=25", "--backend", "cpu", "-o"]
    cli("apply", photo, *shrink, "before.bmp")
    cli("apply", photo, "-f", name, *shrink, "after.bmp")

    change = np.abs(oracle.read("after.bmp").astype(int) - oracle.read("before.bmp")).max(-1)
    assert (change >= 4).mean() > 0.01
