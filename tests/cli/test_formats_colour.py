"""Profiles, PNG's colour chunks and inks: what a viewer shows must stay the same."""

import struct
from pathlib import Path

import numpy as np
import oracle
import pytest
from image_files import (
    EXTENSIONS,
    PHOTO,
    add_png_chunks,
    cmyk_profile,
    encode_srgb,
    exif_with,
    grey_profile,
    in_srgb,
    png_chunks,
    wide_profile,
)
from PIL import Image, ImageCms

SOURCES = EXTENSIONS[:-1]  # without BMP
P3_TO_SRGB = np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]])
P3_CORNERS = struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)


def picture():
    """Pale enough to lie within sRGB in any of these spaces."""
    return Image.fromarray(oracle.noise(12, 8) // 4 + 120).convert("RGB")


def decode_srgb(value):
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


@pytest.mark.parametrize("target", SOURCES)
def test_profile_survives_even_stripping(cli, target):
    profile = wide_profile(padding=100_000)  # more than one JPEG marker
    for source in SOURCES:
        picture().save(f"{source}.{source}", icc_profile=profile)
    inputs = [f"{source}.{source}" for source in SOURCES]
    cli("apply", *inputs, "-f", "flip", "--strip-metadata", "-o", f"out/{{name}}.{target}")
    cli("apply", *Path("out").iterdir(), "-o", "back/{name}.png")
    for source in SOURCES:
        assert Image.open(f"back/{source}.png").info["icc_profile"] == profile
        assert Image.open(f"out/{source}.{target}").info["icc_profile"] == profile


def test_bmp_gets_srgb_pixels(cli):
    picture().save("wide.png", icc_profile=wide_profile())
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    picture().save("plain.png", icc_profile=srgb)
    cli("apply", "wide.png", "plain.png", "-o", "{name}.bmp")
    assert (
        np.abs(np.array(Image.open("wide.bmp"), int) - in_srgb(Image.open("wide.png"))).max() <= 1
    )
    assert np.array_equal(Image.open("plain.bmp"), picture())


def test_profile_in_a_bmp_is_read(cli):
    profile = wide_profile()
    header = struct.pack("<IiiHH40x4s52xII4x", 124, 1, 1, 1, 24, b"DEBM", 128, len(profile))
    Path("in.bmp").write_bytes(b"BM" + struct.pack("<8xI", 138) + header + bytes(4) + profile)
    cli("apply", "in.bmp", "-o", "out.png")
    assert Image.open("out.png").info["icc_profile"] == profile


def test_profile_too_large_for_the_format_gives_srgb(cli):
    picture().save("in.tif", icc_profile=wide_profile(padding=8_000_000))
    cli("apply", "in.tif", "-o", "out.png")
    assert b"iCCP" not in png_chunks("out.png")
    assert np.abs(in_srgb(Image.open("out.png")) - in_srgb(Image.open("in.tif"))).max() <= 1


@pytest.mark.parametrize("source", ["png", "jpg", "tif"])
def test_grey_profile(cli, source):
    profile = grey_profile(1.5)
    Image.linear_gradient("L").save(f"in.{source}", icc_profile=profile)
    for target in ("png", "jpg", "tif"):
        cli("apply", f"in.{source}", "-f", "flip", "-o", f"out.{target}")
        result = Image.open(f"out.{target}")
        assert (result.mode, result.info["icc_profile"]) == ("L", profile)
    cli("apply", f"in.{source}", "-q", "100", "-o", "out.webp")
    cli("apply", f"in.{source}", "-f", "sepia", "-o", "sepia.png")
    shown = encode_srgb((oracle.read(f"in.{source}")[..., :3] / 255) ** 1.5)
    assert np.abs(in_srgb(Image.open("out.webp")) - shown).max() <= 1
    assert Image.open("sepia.png").info["icc_profile"] == Image.open("out.webp").info["icc_profile"]


def gamma(exponent):
    return {b"gAMA": struct.pack(">I", round(100_000 / exponent))}


@pytest.mark.parametrize(
    ("chunks", "light"),
    [
        (gamma(1), lambda v: v),
        (gamma(2.2), None),
        (gamma(1) | {b"sRGB": b"\0"}, None),
        (gamma(1.8) | {b"cHRM": P3_CORNERS}, lambda v: v**1.8 @ P3_TO_SRGB.T),
        ({b"cHRM": P3_CORNERS}, lambda v: decode_srgb(v) @ P3_TO_SRGB.T),
        (gamma(1) | {b"cICP": bytes([12, 13, 0, 1])}, lambda v: decode_srgb(v) @ P3_TO_SRGB.T),
        ({b"cICP": bytes([1, 8, 0, 0])}, lambda v: (v * 255 - 16) / 219),
        ({b"cICP": bytes([1, 13, 0, 1])}, None),
        (gamma(1) | {b"cICP": bytes([2, 2, 0, 1])}, lambda v: v),
        ({b"gAMA": bytes(4), b"cHRM": bytes(32)}, None),
    ],
)
def test_png_colour_chunks(cli, chunks, light):
    """PNG keeps the chunks themselves, and other formats get a profile that says the same."""
    picture().save("in.png")
    add_png_chunks("in.png", chunks)
    cli("apply", "in.png", "-o", "out.png")
    cli("apply", "in.png", "-o", "out.tif")
    assert png_chunks("out.png") | {b"IDAT": b""} == png_chunks("in.png") | {b"IDAT": b""}
    result = Image.open("out.tif")
    assert np.array_equal(result, picture())
    if light:
        assert np.abs(in_srgb(result) - encode_srgb(light(np.array(result) / 255))).max() <= 1.5
    else:
        assert "icc_profile" not in result.info


@pytest.mark.parametrize(("transfer", "paper", "middle"), [(16, 149, 97), (18, 192, 96)])
def test_hdr_curves(cli, transfer, paper, middle):
    """ITU-R BT.2408 puts paper at 58% in PQ and 75% in HLG, and a grey card at 38% in both."""
    Image.fromarray(np.array([[0, middle, paper]], "uint8")).save("in.png")
    add_png_chunks("in.png", {b"cICP": bytes([9, transfer, 0, 1])})
    cli("apply", "in.png", "-o", "out.tif")
    shown = in_srgb(Image.open("out.tif"))[0, :, 1]
    assert np.abs(shown - encode_srgb(np.array([0, 26 / 203, 1]))).max() <= 3


def test_camera_set_to_adobe_rgb(cli):
    exif = bytes.fromhex(
        "4d4d002a 00000008 0001 8769 0004 00000001 0000001a 00000000"
        "0001 a005 0004 00000001 0000002c 00000000 0001 0001 0002 00000004 52303300 00000000"
    )
    Image.new("RGB", (8, 8), (100, 160, 100)).save("in.tif")
    Image.open("in.tif").save("in.png", exif=b"Exif\0\0" + exif)
    Image.open("in.tif").save("other.png", exif=exif_with({PHOTO: {0xA001: 1}}))
    cli("apply", "in.png", "other.png", "-o", "{name}.webp")
    assert np.abs(in_srgb(Image.open("in.webp"))[0, 0] - (54, 161, 96)).max() <= 2
    assert "icc_profile" not in Image.open("other.webp").info

    # The chunk prevails, and WebP has no such chunk.
    add_png_chunks("in.png", {b"sRGB": b"\0"})
    cli("apply", "in.png", "-o", "once.webp")
    cli("apply", "once.webp", "-o", "twice.webp")
    assert "icc_profile" not in Image.open("twice.webp").info


def to_ycck(inks):
    """Adobe's transform treats the amounts of ink as if they were red, green and blue."""
    ycc = Image.merge("RGB", inks.split()[:3]).convert("YCbCr")
    return Image.merge(
        "CMYK", [*(band.point(lambda v: 255 - v) for band in ycc.split()), inks.split()[3]]
    )


@pytest.mark.parametrize("profile", [None, cmyk_profile()], ids=["plain", "profile"])
def test_inks(cli, profile):
    patches = oracle.noise(6, 4, alpha=True) // np.array([1, 1, 1, 3], "uint8")
    inks = Image.fromarray(patches, "CMYK").resize((48, 32), Image.Resampling.NEAREST)
    options = {"icc_profile": profile} if profile else {}
    inks.save("tiff.tif", **options)
    inks.save("adobe.jpg", quality=100, **options)  # Pillow inverts, and adds Adobe's marker
    inks.point(lambda v: 255 - v).save("unmarked.jpg", quality=100, **options)
    to_ycck(inks).save("ycck.jpg", quality=100, **options)
    marker = b"Adobe\0\x64\0\0\0\0"
    for name, changed in (("unmarked.jpg", b"Other" + bytes(7)), ("ycck.jpg", marker + b"\2")):
        Path(name).write_bytes(Path(name).read_bytes().replace(marker + b"\0", changed))
    result = cli("apply", "tiff.tif", "adobe.jpg", "unmarked.jpg", "ycck.jpg", "-o", "{name}.png")
    assert result.stderr.count("Left out: the CMYK inks") == 4
    inks.info |= options
    for name, tolerance in {"tiff": 2, "adobe": 2, "unmarked": 2, "ycck": 5}.items():
        converted = Image.open(f"{name}.png")
        assert "icc_profile" not in converted.info
        assert np.abs(in_srgb(converted) - in_srgb(inks)).max() <= tolerance, name


def test_bad_profile_does_not_stop_the_picture(cli):
    profiles = {
        "noise": bytes(range(256)),
        "short": wide_profile()[:200],
        "no-curve": wide_profile().replace(b"gTRC", b"xxxx"),
        "inks": cmyk_profile(),
        "grey": grey_profile(2),
    }
    for source in SOURCES:
        for name, profile in profiles.items():
            picture().save(f"{name}-{source}.{source}", icc_profile=profile)
    picture().convert("CMYK").save("rgb-on-inks.tif", icc_profile=wide_profile())
    inputs = sorted(Path().iterdir())
    result = cli("apply", *inputs, "-o", "out/{name}.png")
    assert len(result.stderr.splitlines()) == result.stderr.count("was ignored") == len(inputs)
    for path in inputs:
        assert b"iCCP" not in png_chunks(f"out/{path.stem}.png")
        assert np.array_equal(oracle.read(f"out/{path.stem}.png"), oracle.read(path))
