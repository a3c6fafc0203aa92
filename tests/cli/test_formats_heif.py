"""HEIC and AVIF, against libavif's programs and files that are built here."""

import re
import struct
from pathlib import Path

import numpy as np
import oracle
import pytest
from containers import Item, box, extent, heif_file
from image_files import (
    CAMERA,
    ORIENTATION,
    exif_with,
    grey_profile,
    in_srgb,
    read_tags,
    wide_profile,
)
from modern_files import av1_item, decoded, distance, scene, tool
from PIL import Image


def read_all(cli, *names):
    result = cli("apply", *names, "-o", "out/{name}.png")
    return [oracle.read_png(f"out/{Path(name).stem}.png") for name in names], result.stderr


def exif_item(tags, *owners):
    return Item(b"Exif", struct.pack(">I", 6) + exif_with(tags), references={"cdsc": owners})


def test_every_way_to_store_pixels(cli):
    oracle.write_png("in.png", scene(95, 81, 16, alpha=True))
    ways = [
        f"-d {depth} -y {layout} -r {range_}"
        for depth in (8, 10, 12)
        for layout in (444, 422, 420, 400)
        for range_ in ("full", "limited")
    ]
    ways += ["-d 8 --cicp 1/13/1", "-d 10 --cicp 1/13/9 -r limited", "-d 8 -p", "-d 10 -p"]
    names = [f"{way.replace('/', ' ').strip('-')}.avif" for way in ways]
    for name, way in zip(names, ways, strict=True):
        tool("avifenc", "-s", "10", "--min", "0", "--max", "4", *way.split(), "in.png", name)
    images, notices = read_all(cli, *names)
    assert notices == ""
    for name, image in zip(names, images, strict=True):
        assert image.itemsize == (1 if "d 8" in name else 2), name
        assert distance(image, decoded(name)) < 1.5, name


@pytest.mark.parametrize("bits", [8, 16])
def test_heic(cli, bits):
    image = scene(67, 65, bits, alpha=True)
    oracle.write_png("in.png", image)
    tool("heif-enc", "-q", "95", "-p", "preset=ultrafast", "in.png", "-o", "a.heic")
    (result,), notices = read_all(cli, "a.heic")
    assert (result.dtype, notices) == (image.dtype, "")
    assert distance(result, image) < 2


def test_cropped_turned_and_mirrored_once(cli):
    """EXIF's orientation only repeats what the container says."""
    image = oracle.noise(12, 8)
    picture = av1_item(image)
    aperture = box(b"clap", struct.pack(">8i", 7, 1, 4, 1, -3, 2, 1, 1))
    expected = {}
    for quarters in range(4):
        for axis in (None, 0, 1):
            turns = [aperture, box(b"irot", bytes([quarters]))]
            turns += [] if axis is None else [box(b"imir", bytes([axis]))]
            item = Item(b"av01", picture.data, picture.properties + turns)
            name = f"{quarters}-{axis}.avif"
            Path(name).write_bytes(heif_file([item, exif_item({ORIENTATION: 6}, 1)]))
            turned = np.rot90(image[3:7, 1:8], quarters)
            expected[name] = turned if axis is None else np.flip(turned, axis)
    for name, result in zip(expected, read_all(cli, *expected)[0], strict=True):
        assert np.array_equal(result, expected[name]), name
    assert Image.open("out/1-0.png").getexif()[ORIENTATION] == 1


def test_layout_of_ios_18(cli):
    """The gain map, the thumbnail and the EXIF data are both the photo's and its HDR twin's."""
    image = oracle.noise(12, 8)
    kind = box(b"auxC", bytes(4), b"urn:com:apple:photo:2020:aux:hdrgainmap\0")
    items = [
        av1_item(image),
        av1_item(image[::2, ::2], kind, auxl=[1, 3]),
        Item(b"tmap", bytes(62), [extent(12, 8)], {"dimg": [1, 2]}),
        av1_item(image[::4, ::4], thmb=[1, 3]),
        exif_item({CAMERA: "Phone"}, 3, 1),
        Item(b"mime", b"<x/>", [], {"cdsc": [3]}, b"application/rdf+xml"),
    ]
    Path("a.heic").write_bytes(heif_file(items))
    (result,), notices = read_all(cli, "a.heic")
    assert np.array_equal(result, image)
    assert notices.endswith("Left out: the HDR gain map, the embedded preview\n")
    assert Image.open("out/a.png").getexif()[CAMERA] == "Phone"

    # If libheif refuses such a file all the same, an old one is the likely cause.
    Path("b.heic").write_bytes(heif_file(items).replace(b"iloc", b"free"))
    version = tool("pkg-config", "--modversion", "libheif").split(b".")
    message = cli("apply", "b.heic", "-o", "b.png", status=1).stderr
    assert ("need libheif 1.18" in message) == ([*map(int, version)] < [1, 18])


def test_nothing_is_dropped_by_accident(cli):
    image = oracle.noise(12, 8)
    picture = av1_item(image)
    depth = box(b"auxC", bytes(4), b"urn:mpeg:mpegB:cicp:systems:auxiliary:depth\0")
    tool("avifenc", "-s", "10", "item.png", "item.png", "frames.avif")
    files = {
        "a second picture": heif_file([picture, picture]),
        "extra channels": heif_file([picture, av1_item(image, depth, auxl=[1])]),
        "unknown data (abcd)": heif_file([av1_item(image, box(b"abcd"))]),
        "unknown data (wxyz)": heif_file([picture]) + box(b"wxyz"),
        "the video": heif_file([picture]) + box(b"mpvd", b"film"),
        "data after the picture": heif_file([picture]) + b"and more",
        "other metadata": heif_file([picture, Item(b"uri ", b"own", [], {"cdsc": [1]})]),
        "the other frames": Path("frames.avif").read_bytes(),
    }
    for part, contents in files.items():
        Path(f"{part}.avif").write_bytes(contents)
    names = [f"{part}.avif" for part in files]
    notices = read_all(cli, *names)[1]
    refusals = cli("apply", *names, "-f", "flip", "--in-place", status=1).stderr
    for part, contents in files.items():
        assert f"{part}.avif: Left out: {part}\n" in notices
        assert f"{part}.avif: Replacing it would lose {part}." in refusals
        assert Path(f"{part}.avif").read_bytes() == contents


def test_colour_by_codes_or_by_profile(cli):
    oracle.write_png("in.png", oracle.flat((200, 100, 50, 255), dtype="uint8"))
    Path("wide.icc").write_bytes(wide_profile())
    tool("avifenc", "-l", "--cicp", "12/13/0", "in.png", "p3.avif")
    tool("avifenc", "-l", "--cicp", "12/13/0", "--icc", "wide.icc", "in.png", "both.avif")
    tool("avifenc", "-l", "--cicp", "10/17/0", "in.png", "cinema.avif")
    assert "cinema.avif: Left out: a color profile" in read_all(cli, *Path().glob("[pbc]*.avif"))[1]
    assert np.abs(in_srgb(Image.open("out/p3.png"))[0, 0] - (215, 93, 31)).max() <= 1
    assert Image.open("out/both.png").info["icc_profile"] == wide_profile()


def test_hdr_keeps_its_codes(cli):
    oracle.write_png("in.png", scene(bits=16))
    tool("avifenc", "-s", "10", "-d", "10", "--cicp", "9/16/9", "in.png", "a.avif")
    assert cli("apply", "a.avif", "-f", "flip", "--in-place").stderr == ""
    cli("apply", "a.avif", "-q", "100", "-o", "b.jxl")
    cli("apply", "b.jxl", "-o", "c.avif", "-q", "100")
    assert b"intensity_target: 10000" in tool("jxlinfo", "-v", "b.jxl")
    for name in "a.avif", "c.avif":
        facts = dict(re.findall(r"\* (.*?) *: (\w+)", tool("avifdec", "--info", name).decode()))
        wanted = {"Bit Depth": "12", "Color Primaries": "9", "Transfer Char.": "16"}
        assert (wanted | {"ICC Profile": "Absent"}).items() <= facts.items()
    assert distance(decoded("c.avif"), decoded("a.avif")) < 0.1


def test_real_files(cli, data):
    folder = data / "formats/modern"
    names = ["sofa_grid1x5_420", "paris_icc_exif_xmp", "abc_color_irot_alpha_irot"]
    images, notices = read_all(cli, *(folder / f"{name}.avif" for name in names))
    assert notices.endswith("xmp.avif: Left out: the location, other metadata\n")
    assert notices.count("\n") == 1
    for name, image, quarters in zip(names, images, (0, 0, 1), strict=True):
        assert distance(image, np.rot90(decoded(folder / f"{name}.avif"), quarters)) < 0.5


def test_photo_from_an_iphone(cli, data):
    photo = data / "formats/modern/iphone-13.HEIC"
    notice = cli("apply", photo, "-o", "out/").stderr
    assert "the HDR gain map, the maker notes, the embedded preview" in notice
    (tags,) = read_tags("out/iphone-13.jpg")
    assert (tags["IFD0:Model"], tags["IFD0:Orientation"]) == ("iPhone 13 Pro Max", 1)
    assert tags["ICC_Profile:ProfileDescription"] == "Display P3"
    tool("heif-convert", photo, "theirs.jpg")
    ours, theirs = (Image.open(name) for name in ("out/iphone-13.jpg", "theirs.jpg"))
    assert ours.size == (3024, 4032)
    assert distance(np.asarray(ours.reduce(8)), np.asarray(theirs.reduce(8))) < 1


def test_profile_fits_the_planes_of_a_grey_picture(cli):
    Image.fromarray(scene()[..., 0]).save("in.png", icc_profile=grey_profile(1.8))
    for quality, layout, space in ("90", b"YUV400", b"GRAY"), ("100", b"YUV444", b"RGB "):
        cli("apply", "in.png", "-q", quality, "--overwrite", "-o", "out.avif")
        assert layout in tool("avifdec", "--info", "out.avif")
        assert b"mntr" + space in Path("out.avif").read_bytes()
