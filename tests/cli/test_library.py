"""The bundled filters do what their names say, on cpu. test-backends checks the other backends."""

import re
from pathlib import Path

import library_oracle
import numpy as np
import oracle
import pytest
from oracle import flat, gray, noise_in_every_format

FOLDER = Path(__file__).parents[2] / "data/filters"
FILTERS = sorted(
    path.stem for path in FOLDER.glob("*.mfg") if "category=mask" not in path.read_text()
)
PATTERNS = {"grain", "halftone", "vignette", "dither"}  # these draw on a flat image
REPAINTS = {"edges", "emboss", "bloom"}  # and these change its colour, as the colour filters do
CHANGES_ALPHA = {"fill", "erase", "color-to-alpha", "drop-shadow"}

# In 16-bit levels, half of which is rounding. Some sum many floats, or have a float for a place.
TOLERANCES = {
    "oil-paint": 1,
    "dehaze": 1.5,
    "exposure": 1.5,
    "swirl": 2,
    "perspective": 2,
    "lens-distortion": 2,
}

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
    ("bilateral", {"radius": 4, "tolerance": 40}),
    ("edges", {"width": 1, "amount": 1, "paper": 0}),
    ("edges", {"width": 3, "amount": 2, "paper": 1}),
    ("emboss", {"width": 1, "depth": 0.5, "light": 0.6, "colors": 0}),
    ("emboss", {"width": 2, "depth": 1, "light": -2, "colors": 1}),
    ("oil-paint", {"size": 3}),
    ("exposure", {"stops": 1.5}),
    ("exposure", {"stops": -5}),
    ("fill", {"color": "#20408060"}),
    ("erase", {}),
    ("shadows-highlights", {"shadows": 80, "highlights": -60, "radius": 1}),
    ("clarity", {"amount": 70, "radius": 2}),
    ("clarity", {"amount": -70, "radius": 1}),
    ("dehaze", {"amount": 60, "radius": 1, "haze": "#d0e0ff"}),
    ("vibrance", {"amount": 80}),
    ("vibrance", {"amount": -100}),
    ("black-and-white", dict(reds=10, yellows=120, greens=-30, cyans=70, blues=45, magentas=90)),
    ("split-toning", {"shadows": "#0040c0", "highlights": "#ffc020", "balance": 20, "amount": 70}),
    ("color-to-alpha", {"color": "#e0c040"}),
    ("bloom", {"amount": 150, "threshold": 40, "radius": 5}),
    ("drop-shadow", {"distance": 5, "angle": 2, "softness": 4, "color": "#102040c0"}),
    ("erode", {"radius": 2}),
    ("dilate", {"radius": 3}),
    ("lens-distortion", {"amount": 70}),
    ("lens-distortion", {"amount": -100}),
    ("perspective", {"vertical": 60, "horizontal": -25}),
    ("swirl", {"degrees": 250, "size": 120}),
    ("chromatic-aberration", {"red": 2.5, "blue": -1}),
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
    "motion-blur:size=1,angle=1",
    "zoom-blur:amount=0",
    "lens-blur:radius=0",
    "median:radius=0",
    "denoise:amount=0",
    "bloom:amount=0",
    "erode:radius=0",
    "dilate:radius=0",
    "split-toning:amount=0",
    "swirl:degrees=0",
    "chromatic-aberration:red=0,blue=0",
    "drop-shadow:color=#00000000",
    "picture:file=",
    "bilateral:radius=0",
    "emboss:depth=0,colors=1",
]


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
        error[(expected[..., 3] < 0.5) | (result[..., 3] == 0), :3] = 0
        if has_hint(name, "halo=all"):  # where alpha is nearly nothing, colour means little
            error[..., :3] *= expected[..., 3:] / 65535
        assert error.max() < TOLERANCES.get(name, 0.75)


@pytest.mark.parametrize("text", NEUTRAL)
def test_neutral_settings_change_nothing(apply, text):
    images = noise_in_every_format()
    for image, result in zip(images, apply(text, *images), strict=True):
        visible = image[..., 3] > 0
        assert np.array_equal(result[visible], image[visible])
        assert np.array_equal(result[..., 3], image[..., 3])


@pytest.mark.parametrize("name", sorted(set(FILTERS) - PATTERNS - CHANGES_ALPHA))
def test_flat_stays_flat(apply, name):
    images = [
        flat([65535, 12345, 1, 65535]),
        flat([54321, 65535, 777, 20001]),
        flat([255, 99, 1, 3], dtype="uint8"),
    ]
    for image, result in zip(images, apply(name, *images), strict=True):
        changes_colour = has_hint(name, "category=color") or name in REPAINTS
        assert (result == (result[0, 0] if changes_colour else image)).all()
        assert np.array_equal(result[..., 3], image[..., 3])


@pytest.mark.parametrize(
    "name",
    [
        *FILTERS,
        "median",
        "lens-blur",
        "motion-blur:angle=1",
        "zoom-blur",
        "denoise",
        "straighten:degrees=9",
    ],
)
def test_transparent_pixels_lend_no_colour(apply, name):
    image = oracle.noise(47, 31, 16, alpha=True)
    image[8:20, 10:30, 3] = 0
    repainted = image.copy()
    repainted[image[..., 3] == 0, :3] ^= 0xFFFF

    first, second = apply(name, image, repainted)

    assert np.array_equal(oracle.premultiplied(first), oracle.premultiplied(second))


@pytest.mark.parametrize(
    "name", sorted(set(FILTERS) - {"posterize", "threshold", "dither", "fill", "erase"})
)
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


@pytest.mark.parametrize(("radius", "tolerance"), [(10, 25), (6, 60), (20, 10), (40, 25)])
def test_bilateral_is_within_40_db_on_a_photograph(apply, data, radius, tolerance):
    image = oracle.read(data / "photos/astronaut.png")[70:150, 170:270]
    result = apply(f"bilateral:radius={radius},tolerance={tolerance}", image)
    assert oracle.psnr(result, library_oracle.bilateral(image / 255, radius, tolerance) * 255) > 40


def test_oil_paint_draws_no_ghosts_beside_an_edge(apply):
    ramp = np.tile(np.where(np.arange(160) < 80, 10000, 40000) + np.arange(160) * 40, (8, 1))
    rise = np.diff(apply("oil-paint", gray(ramp))[4, :, 0].astype(int))
    assert rise.argmax() == 79 and rise[79] > 29000
    assert np.abs(np.diff(rise[:78])).max() < 12 > np.abs(np.diff(rise[81:])).max()


def test_shadows_and_highlights_leave_no_halo(apply):
    edge = gray(np.tile(np.where(np.arange(400) < 200, 8000, 54000), (4, 1)))
    result = apply("shadows-highlights:shadows=100,highlights=-100", edge)[0, :, 0] / 257
    assert result[0] > 60 and result[-1] < 180
    assert np.ptp(result[:200]) < 3 > np.ptp(result[200:])


def test_auto_levels(apply):
    ramp = np.tile(np.arange(60, 188), (64, 1))
    image = np.dstack([ramp, ramp + 20, ramp - 30, ramp * 0 + 255]).astype("uint8")
    image[0, 0], image[1, :8] = [255, 255, 255, 255], 0  # a speck, and some that are hidden
    together, apart = (apply(f"auto-levels:channels={on}", image)[9] for on in (0, 1))

    assert np.abs(together[:, :3] - (image[9, :, :3] - 30.0) * 255 / 177).max() <= 1
    assert np.abs(apart[:, :3] - np.linspace(0, 255, 128)[:, None]).max() <= 1


@pytest.mark.parametrize("pattern", ["Ordered", "Scattered"])
def test_dither_keeps_the_tone_of_an_area(apply, pattern):
    image = flat([65535, 20000, 40000, 65535], 96, 96)
    result = apply(f"dither:levels=3,size=2,pattern={pattern}", image)
    assert set(result.ravel()) == {0, 32768, 65535}
    assert np.array_equal(result[::2, ::2], result[1::2, 1::2])
    assert np.abs(result.reshape(3, 32, 3, 32, 4).mean((1, 3)) - image[0, 0]).max() < 3 * 257


def test_color_to_alpha_has_a_range(apply):
    result = apply("color-to-alpha:tolerance=20,solid=60", gray(np.array([[9, 6, 3]]) * 6553.5))
    assert np.abs(result[0, :, 3] - np.array([0, 32768, 65535])).max() <= 2
    assert result[0, 2, 0] == 19660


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
@pytest.mark.parametrize("name", sorted(set(FILTERS) - CHANGES_ALPHA - {"exposure", "auto-levels"}))
def test_defaults_show_on_a_large_photograph(cli, data, name):
    photo = data / "photos/sunset-pier.jpg"
    shrink = ["-f", "resize:percent=25", "--backend", "cpu", "-o"]
    cli("apply", photo, *shrink, "before.bmp")
    cli("apply", photo, "-f", name, *shrink, "after.bmp")

    change = np.abs(oracle.read("after.bmp").astype(int) - oracle.read("before.bmp")).max(-1)
    assert (change >= 4).mean() > 0.01
