"""EXIF data and the resolution, from each format to each."""

import struct
import zlib
from pathlib import Path

import numpy as np
import oracle
import pytest
import tifffile
from image_files import (
    CAMERA,
    EXTENSIONS,
    GPS,
    ORIENTATION,
    PHOTO,
    WITH_EXIF,
    add_png_chunks,
    exif_with,
    png_chunks,
)
from PIL import Image

TAKEN, EXPOSURE, WIDTH, COMMENT, MAKER_NOTE, XMP = 0x9003, 0x829A, 0xA002, 0x9286, 0x927C, 700
X_RESOLUTION, Y_RESOLUTION = 282, 283

# How to see a stored picture upright, by the tag's definition.
UPRIGHT = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: np.rot90(a, -1),
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: np.rot90,
}


def picture():
    return Image.fromarray(oracle.noise(12, 8)).convert("RGB")


def resolution(path):
    image = Image.open(path)
    if image.format == "WEBP":
        return tuple(image.getexif().get(tag) for tag in (X_RESOLUTION, Y_RESOLUTION))
    return tuple(round(value) for value in image.info["dpi"])


@pytest.mark.parametrize("extension", WITH_EXIF)
def test_orientation_is_applied_once(cli, extension):
    picture().save(f"plain.{extension}")
    stored = oracle.read(f"plain.{extension}")
    names = [f"{tag}.{extension}" for tag in UPRIGHT]
    for tag, name in zip(UPRIGHT, names, strict=True):
        picture().save(name, exif=exif_with({ORIENTATION: tag}))
    cli("apply", *names, "-o", "once/{name}.tif")
    cli("apply", *Path("once").iterdir(), "-o", "twice/{name}.png")
    for tag, turn in UPRIGHT.items():
        assert np.array_equal(oracle.read(f"twice/{tag}.png"), turn(stored)), tag
        assert Image.open(f"twice/{tag}.png").getexif()[ORIENTATION] == 1


@pytest.mark.parametrize("target", WITH_EXIF)
def test_exif_survives_unless_stripped(cli, target):
    photo = {TAKEN: "2020:02:29 12:00:00", EXPOSURE: 0.004, WIDTH: 12}
    place = {1: "N", 2: (37.0, 33.0, 59.5)}
    exif = exif_with({ORIENTATION: 6, CAMERA: "Test camera", PHOTO: photo, GPS: place})
    inputs = [f"{extension}.{extension}" for extension in WITH_EXIF]
    for name in inputs:
        picture().save(name, exif=exif)
    cli(
        "apply",
        *inputs,
        "-f",
        "resize:percent=50",
        "--keep-location",
        "-o",
        f"kept/{{name}}.{target}",
    )
    cli("apply", *inputs, "--strip-metadata", "-q", "90", "-o", f"bare/{{name}}.{target}")
    for source in WITH_EXIF:
        image = Image.open(f"kept/{source}.{target}")
        kept = image.getexif()
        assert (image.size, kept[ORIENTATION], kept[CAMERA]) == ((4, 6), 1, "Test camera")
        assert {tag: str(value) for tag, value in kept.get_ifd(PHOTO).items()} == {
            TAKEN: photo[TAKEN],
            EXPOSURE: "0.004",
            WIDTH: "4",
        }
        assert kept.get_ifd(GPS) == place
        bare = Image.open(f"bare/{source}.{target}")
        assert bare.size == (8, 12)
        assert not {ORIENTATION, CAMERA, PHOTO, GPS} & set(bare.getexif())


def test_exif_in_a_text_chunk(cli):
    exif = exif_with({ORIENTATION: 8, CAMERA: "Test camera"})
    text = f"\nexif\n{len(exif):8}\n{exif.hex(chr(10), -36)}\n".encode()
    picture().save("in.png")
    add_png_chunks("in.png", {b"zTXt": b"Raw profile type exif\0\0" + zlib.compress(text)})
    cli("apply", "in.png", "-o", "out.jpg")
    result = Image.open("out.jpg")
    assert (result.size, result.getexif()[CAMERA]) == ((8, 12), "Test camera")


@pytest.mark.parametrize("target", EXTENSIONS)
def test_resolution_survives_unless_stripped(cli, target):
    inputs = [f"{extension}.{extension}" for extension in EXTENSIONS]
    in_exif = exif_with({X_RESOLUTION: 300.0, Y_RESOLUTION: 150.0})
    for name in inputs:
        picture().save(name, **{"exif": in_exif} if "webp" in name else {"dpi": (300, 150)})
    picture().save("turned.png", dpi=(150, 300), exif=exif_with({ORIENTATION: 6}))
    tifffile.imwrite(
        "metric.tif", np.array(picture()), resolution=(118.11, 59.06), resolutionunit=3
    )
    cli("apply", *inputs, "turned.png", "metric.tif", "-o", f"kept/{{name}}.{target}")
    assert [resolution(path) for path in Path("kept").iterdir()] == [(300, 150)] * 7
    cli("apply", "png.png", "--strip-metadata", "-o", f"bare.{target}")
    bare = Image.open(f"bare.{target}")
    assert bare.info.get("dpi", (0, 0))[0] <= 1 and X_RESOLUTION not in bare.getexif()


def test_resolution_turns_with_the_picture(cli):
    picture().save("fax.tif", dpi=(204, 98))
    cli("apply", "fax.tif", "-f", "flip", "-f", "rotate", "-o", "out.tif")
    assert resolution("out.tif") == (98, 204)


def test_shape_of_pixels_survives(cli):
    picture().save("in.png")
    add_png_chunks("in.png", {b"pHYs": struct.pack(">IIB", 1, 4, 0)})
    cli("apply", "in.png", "-o", "out.tif")
    cli("apply", "out.tif", "-o", "out.jpg")
    cli("apply", "out.jpg", "-o", "out.png")
    assert png_chunks("out.png")[b"pHYs"] == struct.pack(">IIB", 1, 4, 0)


@pytest.mark.parametrize("target", WITH_EXIF)
def test_no_thumbnail_survives(cli, target):
    """It would show what a blur was meant to hide."""
    secret = b"the unblurred picture"
    camera = bytes.fromhex("4d4d002a 00000008 0001 0110 0002 00000004 43616d00 0000001a")
    thumbnail = bytes.fromhex(
        f"0002 0201 0004 00000001 00000038 0202 0004 00000001 {len(secret):08x} 00000000"
    )
    picture().save("thumbnail.jpg", exif=b"Exif\0\0" + camera + thumbnail + secret)
    hidden = {MAKER_NOTE: secret, 0xC4A5: b"\xff\xd8\xff" + secret}
    picture().save("note.jpg", exif=exif_with({CAMERA: "Cam", PHOTO: hidden}))
    picture().save("xmp.webp", exif=exif_with({CAMERA: "Cam", XMP: secret}), xmp=secret)
    picture().save("photoshop.tif", tiffinfo={CAMERA: "Cam", XMP: secret, 34377: secret})
    inputs = ["thumbnail.jpg", "note.jpg", "xmp.webp", "photoshop.tif"]
    cli("apply", *inputs, "-o", f"out/{{name}}.{target}")
    for name in inputs:
        output = Path("out", name).with_suffix(f".{target}")
        assert secret in Path(name).read_bytes()
        assert secret not in output.read_bytes()
        assert Image.open(output).getexif()[CAMERA] == "Cam"


def test_long_text_does_not_crowd_out_the_rest(cli):
    exif = exif_with({ORIENTATION: 6, CAMERA: "Cam", PHOTO: {COMMENT: bytes(70000), TAKEN: "now"}})
    picture().save("in.png", exif=exif)
    cli("apply", "in.png", "-o", "out.jpg")
    result = Image.open("out.jpg")
    assert (result.size, result.getexif().get_ifd(PHOTO)) == ((8, 12), {TAKEN: "now"})


def test_damaged_exif_does_not_stop_the_picture(cli):
    exif = exif_with({CAMERA: "Test camera", PHOTO: {TAKEN: "2020:02:29 12:00:00"}})
    names = [f"{length}.png" for length in range(7, len(exif))]
    for length, name in enumerate(names, 7):
        picture().save(name, exif=exif[:length])
    assert cli("apply", *names, "-o", "{name}.tif").stderr == ""
    assert all(np.array_equal(tifffile.imread(f"{n[:-4]}.tif"), picture()) for n in names)
