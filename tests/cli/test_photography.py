"""The built-in filters for photographs, against NumPy. test-backends checks the other backends."""

import json
import os
from pathlib import Path

import library_oracle
import numpy as np
import oracle
import pytest
from oracle import flat, gray, noise_in_every_format
from PIL import Image, ImageCms


@pytest.mark.parametrize("radius", [1, 2, 3, 7])
def test_median_is_exact(apply, radius):
    images = noise_in_every_format()
    for image, result in zip(images, apply(f"median:radius={radius}", *images), strict=True):
        near = library_oracle.square(image, radius)
        order = near[..., :3].argsort(0)
        below = np.take_along_axis(near[..., [3, 3, 3]], order, 0).cumsum(0, int)
        middle = np.take_along_axis(order, (2 * below >= below[-1]).argmax(0)[None], 0)
        expected = np.take_along_axis(near[..., :3], middle, 0)[0]
        visible = image[..., 3] > 0
        assert np.array_equal(result[visible, :3], expected[visible])
        assert np.array_equal(result[..., 3], image[..., 3])


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
@pytest.mark.parametrize("radius", [1, 2])
def test_median_networks_sort_zeros_and_ones(apply, backend, radius):
    """A network that is right for those is right for all, and they are closest to half and half."""
    image = (oracle.noise(300, 200) >= 128).astype("uint8") * 255
    expected = np.median(library_oracle.square(image, radius), 0)
    assert np.array_equal(apply(f"median:radius={radius}", image, backend=backend), expected)


def test_median_leaves_no_specks_of_a_grid(apply):
    image = flat([255] * 4, 60, 60, "uint8")
    image[15:45:3, 15:45:3, :3] = 0
    assert (apply("median", image) == 255).all()


@pytest.mark.parametrize("shape", ["Circle", "Hexagon"])
@pytest.mark.parametrize(("radius", "glow", "power"), [(3.5, 0, 2), (24, 1, 4), (60, 0, 2)])
def test_lens_blur_spreads_a_light_evenly(apply, shape, radius, glow, power):
    y, x = abs(np.mgrid[-70:71, -70:71])
    result = apply(
        f"lens-blur:radius={radius},shape={shape},glow={glow}", gray((x + y == 0) * 65535)
    )

    hexagon = (y <= radius * 0.75**0.5) & (x * 3**0.5 + y <= radius * 3**0.5)
    inside = hexagon if shape == "Hexagon" else np.hypot(x, y) <= radius
    assert np.abs(result[..., 0] - inside * 65535 / inside.sum() ** (1 / power)).max() < 0.6


@pytest.mark.parametrize(("x", "y"), [(1, 0), (0, 1), (1, 1), (-1, 1)])
def test_motion_blur_is_the_mean_along_a_line(apply, x, y):
    image = oracle.noise(80, 70, 16, alpha=True)
    result = apply(f"motion-blur:size={49 * np.hypot(x, y)},angle={np.arctan2(y, x)}", image)

    values = oracle.premultiplied(image)
    line = np.mean([library_oracle.shifted(values, i * x, i * y) for i in range(-24, 25)], 0)
    assert oracle.worst_error(result, line) <= 1


@pytest.mark.parametrize("angle", [0.05, 0.4, 1.1, 2, -0.9])
def test_motion_blur_draws_one_even_streak(apply, angle):
    _, away = library_oracle.about_middle(np.zeros((181, 181)))
    spot = gray(np.exp(-(abs(away) ** 2) / 18) * 65535)
    result = apply(f"motion-blur:size=120,angle={angle}", spot)[..., 0]

    along = away * np.exp(-1j * angle)
    expected = np.exp(-(along.imag**2) / 18) * 65535 * np.sqrt(18 * np.pi) / 120
    assert np.abs(result - expected)[abs(along.real) < 48].max() < expected.max() * 0.03
    assert result[abs(along.real) > 75].max() == 0


@pytest.mark.parametrize(("amount", "center"), [(30, 0.25 + 0.8j), (50, 1), (4, 0.5 + 0.5j)])
def test_zoom_blur_is_the_mean_toward_the_center(apply, amount, center):
    y, x = np.mgrid[:100, :160]
    waves = gray(32768 + 30000 * np.sin(x / 4) * np.cos(y / 5 + x / 9))
    result = apply(f"zoom-blur:amount={amount},center={center.real}x{center.imag}", waves)

    focus = complex(center.real * 160, center.imag * 100) - 0.5 - 0.5j
    shares = (np.arange(80) + 0.5) / 80 * amount / 100
    places = [x + 1j * y + (focus - x - 1j * y) * share for share in shares]
    expected = np.mean([library_oracle.cubic(waves.astype(float), at) for at in places], 0)
    assert oracle.psnr(result, expected) > 39  # a streak also has half a pixel at each end


def test_denoise_cleans_a_photograph_and_keeps_an_edge(apply, data):
    clean = oracle.read(data / "photos/astronaut.png")[:256, 100:356]
    edge = gray(np.tile(np.where(np.arange(64) < 29, 60, 190), (64, 1)) * 257) // 257
    noise = np.random.default_rng(1).normal(0, [15, 15, 15, 0], clean.shape)
    noisy = [
        np.rint(each + noise[: len(each), : len(each)]).clip(0, 255).astype("uint8")
        for each in (clean, edge)
    ]
    photo, step = apply("denoise", *noisy)

    assert oracle.psnr(photo, clean) > oracle.psnr(noisy[0], clean) + 8
    assert np.diff(step[..., :3].mean((0, 2)))[28] > 125


def test_denoise_takes_colour_noise_by_itself(apply):
    noise = np.random.default_rng(1).normal(0, [8, 8, 8, 0], (64, 64, 4))
    image = (flat([128, 128, 128, 255], 64, 64, "uint8") + noise).astype("uint8")
    kept, taken = (
        apply(f"denoise:amount=8,color={color}", image).astype(int) for color in (0, 100)
    )
    assert (kept[..., 0] - kept[..., 2]).std() > 10 > 4 * (taken[..., 0] - taken[..., 2]).std()
    assert kept[..., :3].mean(-1).std() < 2


def test_resize_has_no_moire(apply):
    stripes = gray(np.tile(np.arange(200) % 2 * 65535, (8, 1)))
    result = apply("resize:percent=75", stripes)[:, 5:-5, 0] / 257
    assert result.min() >= 115 and result.max() <= 140


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("resize:long-side=64", (64, 43)),
        ("resize:width=60,height=30", (45, 30)),
        ("resize:height=500", (150, 100)),
        ("resize:height=500,long-side=300,enlarge=true", (300, 200)),
        ("resize:percent=10%,width=20%", (30, 20)),
        ("rotate resize:long-side=75", (50, 75)),
        ("crop:ratio=4x5", (80, 100)),
        ("crop:from=0.5x0.5,to=0.5x0.5", (1, 1)),
        ("crop:from=0.2x0,to=1x1,ratio=16:9", (120, 68)),
        ("straighten:degrees=-45", (84, 56)),
    ],
)
def test_sizes(apply, text, size):
    assert apply(text, flat([1, 2, 3, 255], 150, 100, "uint8")).shape[1::-1] == size


@pytest.mark.parametrize("degrees", [3, -20])
def test_straighten_turns_clockwise_and_shows_nothing_from_outside(apply, degrees):
    images = noise_in_every_format()
    for image, result in zip(images, apply(f"straighten:degrees={degrees}", *images), strict=True):
        middle, _ = library_oracle.about_middle(image)
        places = middle + library_oracle.about_middle(result)[1] * np.exp(-1j * np.radians(degrees))
        assert (
            oracle.worst_error(result, library_oracle.cubic(oracle.premultiplied(image), places))
            <= 1
        )
        assert -0.5 < places.imag.min() < 1 and places.real.min() > -0.5


def test_curves_pass_through_their_points_and_never_turn_back(apply):
    ramp = gray(np.arange(0, 65536, 51)[None])
    result = apply("curves:points=1x1/0x0/0.4x0.05/0.6x0.95,blue=0x1/1x0", ramp)[0].astype(int)

    assert np.abs(result[[0, 514, 771, -1], 0] - np.array([0, 0.05, 0.95, 1]) * 65535).max() <= 1
    assert np.diff(result[:, 0]).min() >= 0 and np.abs(np.diff(result[:, 0], 2)).max() < 8
    assert np.abs(result[:, 2] - result[::-1, 0]).max() <= 1


def test_a_relative_length_goes_by_the_longer_side_of_the_steps_input(apply):
    image = oracle.noise(40, 100)
    for relative, pixels in {
        "box-blur:width=7%": "box-blur:width=7",
        "median:radius=0.1%": "median:radius=1",
        "median:radius=90%": "median:radius=20",
        "resize pixelate:size=11%": "resize pixelate:size=5.5",
    }.items():
        assert np.array_equal(apply(relative, image), apply(pixels, image))


def test_picture_lies_over_the_photo(apply):
    logo, photo = oracle.noise(10, 6, 16, alpha=True, seed=2), oracle.noise(40, 30, 16)
    oracle.write_png("logo,1.png", logo)
    for angle, turned in (0, logo), (np.pi / 2, np.rot90(logo, -1)):
        result = apply(f"picture:file=logo,1.png,at=0.25x0.5,angle={angle}", photo)

        expected, (height, width, _) = photo.astype(float), turned.shape
        under = expected[15 - height // 2 :, 10 - width // 2 :][:height, :width]
        under[:] = oracle.premultiplied(turned) + under * (1 - turned[..., 3:] / 65535)
        assert oracle.worst_error(result, expected) <= 1


def test_picture_shrinks_without_moire_and_covers_to_its_edge(apply):
    oracle.write_png("bars.png", gray(np.tile(np.arange(600) % 2 * 65535, (450, 1))))
    oracle.write_png("dot.png", flat([9, 8, 7, 255], 2, 2, "uint8"))
    photo = flat([255, 0, 0, 255], 80, 60, "uint8")
    assert np.abs(apply("picture:file=bars.png,size=100", photo)[..., :3] - 127.5).max() < 8
    assert (apply("picture:file=dot.png,size=100", photo) == [9, 8, 7, 255]).all()


def test_picture_keeps_its_colours_under_another_profile(cli):
    """The photo's profile has red and blue the other way round."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    Image.new("RGB", (8, 8)).save("photo.png", icc_profile=swapped)
    Image.new("RGB", (8, 8), (200, 100, 20)).save("logo.png")
    cli("apply", "photo.png", "-f", "picture:file=logo.png,size=100", "-o", "out.png")
    assert np.abs(oracle.read("out.png") - np.array([20, 100, 200, 255])).max() <= 1


def test_a_recipe_finds_its_picture_and_keeps_it_safe(cli):
    os.mkdir("look")
    oracle.write_png(os.fsdecode(b"look/caf\xe9.png"), flat([9, 8, 7, 255], dtype="uint8"))
    oracle.write_png("in.png", oracle.noise(40, 30))
    step = {"id": "picture", "params": {"file": "file:caf%E9.png", "size": 100}}
    Path("look/r.json").write_text(json.dumps({"version": 1, "filters": [step]}))

    cli("apply", "in.png", "--recipe", "look/r.json", "-o", "out.png")
    assert (oracle.read("out.png") == [9, 8, 7, 255]).all()
    command = ["apply", "in.png", "--recipe", "look/r.json", "--overwrite", "-o"]
    assert "This is an input" in cli(*command, os.fsdecode(b"look/caf\xe9.png"), status=2).stderr


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        ("picture", 2, "file=logo.png"),
        ("picture:file=gone.png", 1, "gone.png: No such file"),
        ("picture:file=notes.txt", 1, "notes.txt” cannot be loaded"),
        ("picture:file=/dev/zero", 1, "Not a regular file"),
        ("crop:ratio=0x1", 2, "such as 4x5"),
        ("curves:red=0x0/0x1", 2, "same x"),
        ("box-blur:width=200%", 2, "longer side"),
        ("levels:black=2%", 2, "a number from 0 to 255"),
    ],
)
def test_wrong_values(cli, text, status, words):
    oracle.write_png("in.png", oracle.noise(4, 3))
    Path("notes.txt").write_text("no picture")
    assert words in cli("apply", "in.png", "-f", text, "-o", "out.png", status=status).stderr
    assert not Path("out.png").exists()


def test_a_cropped_panorama_is_no_longer_called_one(cli):
    xmp = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
    <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description
    xmlns:GPano="http://ns.google.com/photos/1.0/panorama/" GPano:ProjectionType="equirectangular"
    xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4"/></rdf:RDF></x:xmpmeta>"""
    Image.new("RGB", (40, 20)).save("in.webp", xmp=xmp)
    for name, text in {"whole.webp": "crop", "half.webp": "crop:to=0.5x0.5"}.items():
        said = cli("apply", "in.webp", "-f", text, "-o", name).stderr
        assert b"Rating" in Path(name).read_bytes()
        assert (b"GPano" in Path(name).read_bytes()) == (text == "crop") == (not said)
