"""Reading JPEG XL, against libjxl's own programs."""

from pathlib import Path

import numpy as np
import oracle
import pytest
from containers import box, contents_of
from image_files import CAMERA, ORIENTATION, exif_with, grey_profile, read_tags, wide_profile
from modern_files import decoded, distance, scene, tool
from PIL import Image, ImageOps


def converted(cli, name):
    notice = cli("apply", name, "--overwrite", "-o", "out.png").stderr
    return oracle.read_png("out.png"), notice


def test_lossless_files_are_exact(cli):
    """cjxl 0.7 rounds alpha to 8 bits."""
    for image in oracle.noise_in_every_format()[:3]:
        oracle.write_png("in.png", image)
        tool("cjxl", "-d", "0", "-e", "3", "--keep_invisible=1", "in.png", "in.jxl")
        result, notice = converted(cli, "in.jxl")
        assert np.array_equal(result, image)
        assert notice == ""


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_lossy_file_keeps_its_profile_and_its_gamut(cli, mode):
    """Most of these colours are far outside sRGB."""
    profile = wide_profile() if mode == "RGB" else grey_profile(1.8)
    Image.fromarray(scene()).convert(mode).save("in.png", icc_profile=profile)
    cli("apply", "in.png", "-q", "98", "-o", "ours.jxl")
    tool("cjxl", "-q", "98", "in.png", "theirs.jxl")
    for name in "ours.jxl", "theirs.jxl":
        result, notice = converted(cli, name)
        assert distance(result, oracle.read("in.png")) < 2
        assert (Image.open("out.png").mode, notice) == (mode, "")
        assert "icc_profile" in Image.open("out.png").info


def test_recompressed_jpeg_is_turned_once_and_copied(cli):
    """cjxl repeats EXIF's orientation in the codestream, and packs the metadata with Brotli."""
    exif = exif_with({ORIENTATION: 6, CAMERA: "Test camera"})
    Image.fromarray(scene()).convert("RGB").save("in.jpg", exif=exif, quality=95)
    tool("cjxl", "in.jpg", "in.jxl")
    upright = np.asarray(ImageOps.exif_transpose(Image.open("in.jpg")).convert("RGBA"))
    assert distance(converted(cli, "in.jxl")[0], upright) < 1
    assert dict(Image.open("out.png").getexif()) == {ORIENTATION: 1, CAMERA: "Test camera"}

    cli("apply", "in.jxl", "--strip-metadata", "-o", "copy.jxl")
    assert "IFD0:Model" not in read_tags("copy.jxl")[0]
    assert np.array_equal(decoded("copy.jxl"), decoded("in.jxl"))


def test_compressed_metadata(cli):
    """This Brotli stream is one block that is stored as it is, and an empty last one."""
    oracle.write_png("in.png", scene())
    tool("cjxl", "in.png", "bare.jxl")
    exif = b"\0\0\0\6" + exif_with({CAMERA: "Test camera"})
    packed = ((len(exif) - 1) << 4 | 1 << 20).to_bytes(3, "little") + exif + b"\3"
    start = box(b"JXL ", b"\r\n\x87\n") + box(b"ftyp", b"jxl \0\0\0\0jxl ")
    pixels = box(b"jxlc", Path("bare.jxl").read_bytes())
    Path("in.jxl").write_bytes(start + pixels + box(b"brob", b"Exif", packed))
    assert converted(cli, "in.jxl")[1] == ""
    assert Image.open("out.png").getexif()[CAMERA] == "Test camera"
    cli("apply", "in.jxl", "-o", "copy.jxl")
    assert contents_of(Path("copy.jxl").read_bytes(), b"jxlc") == pixels[8:]

    Path("in.jxl").write_bytes(start + box(b"brob", b"Exif", b"\x11" + packed) + pixels)
    assert "a damaged or second set of metadata" in converted(cli, "in.jxl")[1]


def test_nothing_is_dropped_by_accident(cli):
    first = Image.fromarray(scene()).convert("RGB")
    first.save("in.png", save_all=True, append_images=[first.rotate(180)], duration=100)
    tool("cjxl", "-d", "0", "in.png", "the other frames.jxl")
    Path("in.pfm").write_bytes(b"PF\n2 2\n-1.0\n" + np.full(12, 0.5, "<f4").tobytes())
    tool("cjxl", "in.pfm", "floating-point precision.jxl")
    first.save("in.png")
    tool("cjxl", "--container=1", "in.png", "plain.jxl")
    plain = Path("plain.jxl").read_bytes()
    Path("the HDR gain map.jxl").write_bytes(plain + box(b"jhgm", b"map"))
    Path("data after the picture.jxl").write_bytes(plain + b"and more")
    assert np.array_equal(converted(cli, "the other frames.jxl")[0], scene())
    for path in Path().glob("* *.jxl"):
        assert f"Left out: {path.stem}" in converted(cli, path)[1]
        assert f"would lose {path.stem}" in cli("apply", path, "--in-place", status=1).stderr


def test_real_file(cli, data):
    path = data / "formats/modern/bench_oriented_brg.jxl"
    assert distance(converted(cli, path)[0], decoded(path)) < 0.1
    assert len(Image.open("out.png").info["icc_profile"]) == 2712
