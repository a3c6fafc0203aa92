"""An export is as good, and about as small, as what it came from."""

import subprocess
from pathlib import Path

import numpy as np
import oracle
import pytest
import tifffile
from image_files import (
    EXTENSIONS,
    ORIENTATION,
    add_png_chunks,
    cmyk_profile,
    encoded,
    exif_with,
    in_srgb,
    png_chunks,
    wide_profile,
)
from PIL import Image, ImageDraw, ImageOps
from test_privacy import picture


def sampling(path):
    return Image.open(path).layer[0][1:3]


def tables(quality):
    picture().save("tables.jpg", quality=quality)
    return Image.open("tables.jpg").quantization


@pytest.mark.parametrize("quality", [60, 92, 93, 97, 100])
@pytest.mark.parametrize("subsampling", [0, 1, 2])
def test_jpeg_follows_its_source(cli, subsampling, quality):
    picture(40, 24).save("in.jpg", quality=quality, subsampling=subsampling)
    cli("apply", "in.jpg", "-f", "flip", "-o", "out.jpg")
    assert sampling("out.jpg") == sampling("in.jpg")
    assert Image.open("out.jpg").quantization == tables(max(quality, 92))


def test_a_chosen_quality_prevails(cli):
    picture(40, 24).save("in.jpg", quality=98, subsampling=1)
    cli("apply", "in.jpg", "--quality", "50", "-o", "low.jpg")
    cli("apply", "in.jpg", "--quality", "95", "-o", "high.jpg")
    assert (sampling("low.jpg"), sampling("high.jpg")) == ((2, 1), (1, 1))
    assert Image.open("low.jpg").quantization == tables(50)


def test_chroma_turns_with_the_picture(cli):
    """It is large enough to be written in several strips."""
    ramp = np.add.outer(np.arange(700), np.arange(900))[..., None] // [7, 9, 13]
    Image.fromarray(np.uint8(ramp)).save("in.jpg", quality=95, subsampling=1)
    cli("apply", "in.jpg", "-f", "rotate", "-o", "out.jpg")
    assert sampling("out.jpg") == (1, 2)
    assert abs(oracle.read("out.jpg")[..., :3] - np.rot90(ramp, -1)).max() <= 6


def test_thin_colour_survives(cli):
    stripes = np.tile(np.uint8([[255, 0, 0], [0, 0, 255]]), (16, 8, 1))
    Image.fromarray(stripes).save("in.jpg", quality=98, subsampling=0)
    cli("apply", "in.jpg", "-f", "flip:axis=vertical", "-o", "out.jpg")
    assert abs(oracle.read("out.jpg")[..., :3].astype(int) - stripes).max() <= 3


KINDS = {
    "baseline": [],
    "progressive": ["-progressive"],
    "arithmetic": ["-arithmetic"],
    "restarts": ["-restart", "1B"],
    "rgb": ["-rgb"],
    "grey": ["-grayscale"],
}


def compress(kind):
    source = encoded(picture(40, 24), "PPM")
    return subprocess.check_output(["cjpeg", *KINDS[kind]], input=source)


@pytest.mark.parametrize("kind", KINDS)
def test_unfiltered_jpeg_is_copied(cli, kind):
    Path("in.jpg").write_bytes(compress(kind))
    cli("apply", "in.jpg", "--strip-metadata", "-o", "out.jpg")
    assert Path("out.jpg").read_bytes() == Path("in.jpg").read_bytes()


def test_copied_inks_keep_their_profile(cli):
    picture().convert("CMYK").save("in.jpg", icc_profile=cmyk_profile())
    before = Image.open("in.jpg").copy()
    assert cli("apply", "in.jpg", "--strip-metadata", "--in-place").stderr == ""
    after = Image.open("in.jpg")
    assert (after.tobytes(), after.info["icc_profile"]) == (before.tobytes(), cmyk_profile())


@pytest.mark.parametrize("name", ["in.jpg", "in.webp"])
def test_copied_pixels_keep_their_orientation(cli, name):
    picture().save(name, exif=exif_with({ORIENTATION: 6, 0x110: "Cam"}))
    cli("apply", name, "--strip-metadata", "-o", "out/")
    before, after = Image.open(name), Image.open(f"out/{name}")
    assert dict(after.getexif()) == {ORIENTATION: 6}
    assert ImageOps.exif_transpose(after).tobytes() == ImageOps.exif_transpose(before).tobytes()


def test_lossy_webp_is_copied_with_its_alpha(cli):
    Image.fromarray(oracle.noise(12, 8, alpha=True)).save("in.webp", quality=70)
    cli("apply", "in.webp", "-o", "out.webp")
    assert Path("out.webp").read_bytes() == Path("in.webp").read_bytes()


@pytest.mark.parametrize("kind", ["baseline", "progressive", "restarts"])
def test_jpeg_needs_no_end_marker_but_every_pixel(cli, kind):
    whole = compress(kind)
    Path("whole.jpg").write_bytes(whole)
    Path("open.jpg").write_bytes(whole[:-2])
    cli("apply", "open.jpg", "-o", "mended.jpg")
    assert Path("mended.jpg").read_bytes() == whole
    lengths = range(whole.index(b"\xff\xda"), len(whole) - 2)
    for length in lengths:
        Path(f"cut{length}.jpg").write_bytes(whole[:length])
    said = cli("apply", *Path().glob("cut*"), "-o", "out/{name}.png", status=1).stderr
    assert said.count("The file ends before the image does") == len(lengths)


def test_other_formats_need_no_end_either(cli):
    Path("png").write_bytes(encoded(picture(), "PNG")[:-12])
    Path("webp").write_bytes(encoded(picture(), "WEBP", lossless=True, xmp=b"<a/>" * 9)[:-20])
    cli("apply", "png", "webp", "-o", "{name}.tif")
    assert all(np.array_equal(tifffile.imread(f"{n}.tif"), picture()) for n in ("png", "webp"))


@pytest.mark.parametrize(
    ("frame", "kind"),
    [
        (b"\xc1\0\x11\x0c", "12 bits"),
        (b"\xc3\0\x11\x10", "lossless"),
        (b"\xc5\0\x11\x08", "hierarchical"),
        (b"\xf7\0\x11\x08", "JPEG-LS"),
    ],
)
def test_kinds_of_jpeg_are_named(cli, frame, kind):
    Path("in.jpg").write_bytes(compress("baseline").replace(b"\xff\xc0\0\x11\x08", b"\xff" + frame))
    said = cli("apply", "in.jpg", "-o", "out.png", status=1).stderr
    assert said.endswith(f"in.jpg: Unsupported kind of JPEG ({kind})\n")


def test_odd_names_keep_their_format(cli):
    formats = {"a.jfif": "JPEG", "b": "PNG", "c.001": "TIFF", "d.JPE": "JPEG"}
    for name, kind in formats.items():
        picture().save(name, kind)
    cli("apply", *formats, "-f", "flip", "-o", "out/")
    assert {name: Image.open(f"out/{name}").format for name in formats} == formats


def page():
    image = Image.new("1", (601, 400), 1)
    draw = ImageDraw.Draw(image)
    for y in range(0, 400, 14):
        draw.text((y % 9, y), f"{y} The quick brown fox jumps over the lazy dog. " * 2)
    return image


def poster(colours):
    ramp = np.add.outer(np.arange(90), np.arange(121))[..., None] // [1, 2, 3]
    return Image.fromarray(np.uint8(ramp + oracle.noise(121, 90)[..., :3] // 32)).quantize(colours)


FEW = {
    "page.png": (page, {}),
    "page.bmp": (page, {}),
    "page.tif": (page, {"compression": "tiff_adobe_deflate"}),
    "fax.tif": (page, {"compression": "group4"}),
    "white-fax.tif": (page, {"compression": "group4", "tiffinfo": {262: 0}}),
    "four.png": (lambda: poster(4), {"bits": 2}),
    "clear.png": (lambda: poster(200), {"transparency": 7, "optimize": True}),
    "many.tif": (lambda: poster(256), {"compression": "tiff_lzw"}),
    "many.bmp": (lambda: poster(256), {}),
}


@pytest.mark.parametrize("name", FEW)
def test_few_colours_stay_few(cli, name):
    make, options = FEW[name]
    make().save(name, **options)
    cli("apply", name, "-f", "flip", "-o", "out/")
    before, after = Image.open(name), Image.open(f"out/{name}")
    assert after.mode == before.mode
    assert np.array_equal(np.fliplr(after), before)
    assert np.array_equal(np.fliplr(after.convert("RGBA")), before.convert("RGBA"))
    assert Path(f"out/{name}").stat().st_size <= 1.2 * Path(name).stat().st_size


@pytest.mark.parametrize("target", ["png", "tif", "bmp"])
def test_a_palette_lasts_while_the_colours_allow(cli, target):
    poster(16).save("in.png")
    page().save("page.png")
    for name, step, mode in [
        ("in.png", "invert", "P"),
        ("in.png", "gaussian-blur", "RGB"),
        ("page.png", "invert", "1"),
        ("page.png", "gaussian-blur", "L"),
    ]:
        Image.open(name).convert("RGB").save("plain.png")
        cli("apply", name, "plain.png", "-f", step, "--overwrite", "-o", f"out/{{name}}.{target}")
        result = Image.open(Path("out", name).with_suffix(f".{target}"))
        assert result.mode == mode
        assert np.array_equal(in_srgb(result), in_srgb(Image.open(f"out/plain.{target}")))


@pytest.mark.parametrize("target", sorted(set(EXTENSIONS) - {"webp"}))
def test_a_grey_result_is_a_grey_file(cli, target):
    picture().save("in.png")
    cli("apply", "in.png", "-f", "grayscale", "-o", f"out.{target}")
    assert Image.open(f"out.{target}").mode == "L"


def test_a_grey_result_keeps_the_tones_of_its_profile(cli):
    picture().save("in.png", icc_profile=wide_profile())
    cli("apply", "in.png", "-f", "grayscale", "-o", "out.png")
    grey = Image.open("out.png")
    as_rgb = grey.convert("RGB")
    as_rgb.info["icc_profile"] = wide_profile()
    assert grey.mode == "L" and abs(in_srgb(grey) - in_srgb(as_rgb)).max() <= 1


@pytest.mark.parametrize(
    ("jfif", "exif", "right"), [(72, 300, 300), (300, 72, 300), (150, 300, 150)]
)
def test_a_placeholder_does_not_overrule_the_resolution(cli, jfif, exif, right):
    picture().save("in.jpg", dpi=(jfif, jfif), exif=exif_with({282: exif, 283: exif, 296: 2}))
    cli("apply", "in.jpg", "-o", "out.jpg")
    result = Image.open("out.jpg")
    assert (result.info["dpi"][0], result.getexif()[282]) == (right, right)


def test_bmp_with_empty_alpha_is_opaque(cli):
    pixels = oracle.noise(4, 3)
    pixels[..., 3] = 0
    oracle.write_png("clear.png", pixels)
    assert "the transparency" in cli("apply", "clear.png", "-o", "clear.bmp").stderr
    cli("apply", "clear.bmp", "-o", "out.png")
    assert np.array_equal(oracle.read("out.png"), oracle.noise(4, 3))


def test_cicp_prevails_over_a_profile(cli):
    Image.new("RGB", (2, 2), (200, 60, 60)).save("both.png", icc_profile=wide_profile())
    Image.new("RGB", (2, 2), (200, 60, 60)).save("alone.png")
    for name in "both.png", "alone.png":
        add_png_chunks(name, {b"cICP": bytes([9, 13, 0, 1])})
    cli("apply", "both.png", "alone.png", "-o", "{name}.bmp")
    assert Path("both.bmp").read_bytes() == Path("alone.bmp").read_bytes()
    assert Image.open("both.bmp").getpixel((0, 0)) == (247, 0, 53)
    cli("apply", "both.png", "-o", "out.png")
    assert b"cICP" in png_chunks("out.png")
    assert Image.open("out.png").info["icc_profile"] == wide_profile()
