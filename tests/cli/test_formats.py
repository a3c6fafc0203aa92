"""Reading and writing PNG, JPEG and BMP, checked with other programs' codecs."""

import os
from pathlib import Path

import numpy as np
import oracle
import png
import pytest
from PIL import Image, ImageCms, ImageOps

ORIENTATION, CAMERA = 0x0112, 0x0110


@pytest.mark.parametrize("alpha", [False, True])
@pytest.mark.parametrize("extension", ["png", "bmp"])
def test_lossless_round_trip(cli, extension, alpha):
    image = oracle.noise(37, 5, alpha=alpha)
    oracle.write_png("in.png", image)
    cli("apply", "in.png", "-o", f"out.{extension}")
    cli("apply", f"out.{extension}", "-o", "back.png")
    assert Image.open(f"out.{extension}").mode == ("RGBA" if alpha else "RGB")
    assert np.array_equal(oracle.read(f"out.{extension}"), image)
    assert np.array_equal(oracle.read("back.png"), image)


def on_one_core():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


@pytest.mark.parametrize(("bits", "alpha"), [(8, False), (8, True), (16, False), (16, True)])
def test_png_of_many_strips(cli, bits, alpha):
    """Noise above and a pattern below, which are deflated in different ways."""
    image = oracle.noise(601, 1200 * 8 // bits, bits=bits, alpha=alpha)
    pattern = image[len(image) // 2 :]
    pattern[:] = pattern[:, np.arange(601) % 23]
    oracle.write_png("in.png", image)
    cli("apply", "in.png", "-o", "out.png")
    cli("apply", "out.png", "-o", "one-core.png", preexec_fn=on_one_core)
    assert sum(kind == b"IDAT" for kind, _ in png.Reader("out.png").chunks()) > 2
    assert np.array_equal(oracle.read_png("out.png"), image)
    assert Path("one-core.png").read_bytes() == Path("out.png").read_bytes()
    assert os.path.getsize("out.png") < 0.65 * image.size * bits / 8 * (1 if alpha else 0.75)


@pytest.mark.parametrize(
    ("size", "quality"), [((1001, 4803), 90), ((3, 65500), 90), ((65500, 17), 95)]
)
def test_jpeg_of_many_strips_is_as_if_written_whole(cli, size, quality):
    image = Image.fromarray(oracle.noise(64, 64).astype(np.uint8)).convert("RGB").resize(size)
    image.save("in.bmp")
    image.save("whole.jpg", quality=quality, subsampling=0 if quality >= 95 else 2)
    cli("apply", "in.bmp", "-q", str(quality), "-o", "out.jpg")
    cli("apply", "in.bmp", "-q", str(quality), "-o", "one-core.jpg", preexec_fn=on_one_core)
    cli("apply", "out.jpg", "-o", "back.bmp")  # we refuse a restart marker that is out of turn
    assert b"\xff\xd0" in Path("out.jpg").read_bytes()
    assert Image.open("out.jpg").tobytes() == Image.open("whole.jpg").tobytes()
    assert Path("one-core.jpg").read_bytes() == Path("out.jpg").read_bytes()


def test_sixteen_bits_round_to_eight(cli):
    image = oracle.noise(37, 5, bits=16)
    oracle.write_png("in.png", image)
    cli("apply", "in.png", "-o", "out.bmp")
    assert np.array_equal(oracle.read("out.bmp"), (image / 257).round())


def test_jpeg_flattens_on_white(cli):
    Image.new("RGBA", (16, 16), (0, 0, 200, 51)).save("in.png")
    cli("apply", "in.png", "-o", "out.jpg", "--quality", "100")
    assert np.abs(oracle.read("out.jpg")[8, 8] - [204, 204, 244, 255]).max() <= 1


def test_jpeg_quality(cli):
    oracle.write_png("in.png", oracle.noise(64, 64))
    for quality in ("20", "90"):
        cli("apply", "in.png", "-o", f"{quality}.jpg", "--quality", quality)
    assert os.path.getsize("20.jpg") < os.path.getsize("90.jpg") / 2


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_jpeg_is_read_by_content(cli, mode):
    Image.fromarray(oracle.noise(33, 17)).convert(mode).save("wrong.png", "JPEG", progressive=True)
    cli("apply", "wrong.png", "-o", "out.png")
    assert np.abs(oracle.read("out.png").astype(int) - oracle.read("wrong.png")).max() <= 1


@pytest.mark.parametrize("strip", [False, True])
@pytest.mark.parametrize("extension", ["png", "jpg"])
def test_metadata(cli, extension, strip):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exif = Image.Exif()
    exif.update({ORIENTATION: 6, CAMERA: "Test camera"})
    Image.new("RGB", (30, 20)).save("in.jpg", exif=exif, icc_profile=profile)
    cli("apply", "in.jpg", "-f", "flip", "-o", f"out.{extension}", *["--strip-metadata"] * strip)
    result = Image.open(f"out.{extension}")
    assert result.size == (20, 30)
    assert result.info["icc_profile"] == profile
    assert dict(result.getexif()) == ({} if strip else {ORIENTATION: 1, CAMERA: "Test camera"})


def test_profile_survives_bmp(cli):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.new("RGB", (3, 2)).save("in.png", icc_profile=profile)
    cli("apply", "in.png", "-o", "out.bmp")
    cli("apply", "out.bmp", "-o", "back.png")
    assert Image.open("back.png").info["icc_profile"] == profile


def test_exif_thumbnail_is_dropped(cli):
    """It would show what a blur was meant to hide."""
    secret = b"\xff\xd8 the unblurred picture \xff\xd9"
    no_tags = bytes.fromhex("4d4d002a 00000008 0000 0000000e")
    thumbnail_tags = bytes.fromhex(
        f"0002 0201 0004 00000001 0000002c 0202 0004 00000001 {len(secret):08x} 00000000"
    )
    Image.new("RGB", (8, 8)).save("in.jpg", exif=b"Exif\0\0" + no_tags + thumbnail_tags + secret)
    cli("apply", "in.jpg", "-o", "out.jpg")
    assert secret in Path("in.jpg").read_bytes()
    assert secret not in Path("out.jpg").read_bytes()


def test_exif_orientations(cli, data):
    photos = sorted((data / "formats/exif-orientation").glob("Landscape_*.jpg"))
    assert len(photos) == 9
    cli("apply", *photos, "-o", "{name}.bmp")
    for photo in photos:
        upright = ImageOps.exif_transpose(Image.open(photo)).convert("RGBA")
        assert np.array_equal(oracle.read(f"{photo.stem}.bmp"), np.asarray(upright)), photo.name


def stored_png_pixels(path):
    """As RGBA of 8 or 16 bits, with no regard for significant bits or gamma."""
    reader = png.Reader(bytes=path.read_bytes())
    width, height, rows, info = reader.read()
    values = np.array([list(row) for row in rows]).reshape(height, width, -1)
    if reader.colormap:
        return np.array(reader.palette(alpha="force"))[values[..., 0]]
    top = 65535 if info["bitdepth"] == 16 else 255
    scaled = values * top // (2 ** info["bitdepth"] - 1)
    clear = (values == info["transparent"]).all(2) if "transparent" in info else False
    alpha = scaled[..., -1] if info["alpha"] else np.where(clear, 0, np.full((height, width), top))
    return np.dstack([scaled[..., [0, 0, 0] if info["greyscale"] else [0, 1, 2]], alpha])


def test_png_suite(cli, data):
    suite = sorted((data / "formats/pngsuite").glob("*.png"))
    valid = [path for path in suite if not path.name.startswith("x")]
    result = cli("apply", *suite, "-o", "out/", status=1)
    assert "14 files of 175 failed" in result.stderr
    assert sorted(os.listdir("out")) == [path.name for path in valid]
    for path in valid:
        assert np.array_equal(oracle.read_png(f"out/{path.name}"), stored_png_pixels(path)), (
            path.name
        )


def test_bmp_suite(cli, data):
    suite = sorted((data / "formats/bmpsuite").glob("*.bmp"))
    assert len(suite) == 27
    cli("apply", *suite, "-o", "{name}.png")
    # The suite stores one picture in several ways, so a plain file stands in for an unusual one.
    twins = {"pal4rle": "pal4", "pal8rle": "pal8", "rgb32bf": "rgb24", "rgb32bfdef": "rgb24"}
    for path in suite:
        expected = oracle.read(path.with_stem(twins.get(path.stem, path.stem)))
        error = np.abs(oracle.read(f"{path.stem}.png").astype(int) - expected).max()
        assert error <= (1 if "16" in path.stem else 0), path.name  # Pillow rounds 5 bits down
