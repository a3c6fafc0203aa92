"""A file is replaced only by a result that has all of it."""

import base64
import os
import struct
from pathlib import Path

import numpy as np
import oracle
import pytest
import tifffile
from image_files import (
    WITH_EXIF,
    add_jpeg_segments,
    add_jpeg_xmp,
    add_png_chunks,
    add_webp_chunk,
    encoded,
    exif_with,
    png_chunks,
    read_tags,
    wide_profile,
    write_tags,
    xmp_packet,
)
from PIL import Image
from test_privacy import CUT_OUT, IPTC, PRIVATE, PUBLIC, among, picture

PIXELS = np.array(picture())
JPEG = encoded(picture(), "JPEG")
VIDEO = b"\0\0\0\x18ftypmp42" + bytes(range(50))
UNREAD = "a damaged or second set of metadata that may name the author"
FILES = {}


def lacking(part, name):
    return lambda make: FILES.setdefault(name, (part, make))


def followed_by(kind, more):
    return lambda name: Path(name).write_bytes(encoded(picture(), kind) + more)


def with_tag(tag, kind, values):
    extra = [(tag, kind, len(values), values, True)]
    return lambda name: tifffile.imwrite(name, PIXELS, extratags=extra)


def with_index(name, second_type):
    """Of two pictures, by the Multi-Picture Format."""
    entries = struct.pack(">4I4I", 0x30000, 0, 0, 0, second_type, len(JPEG), 0, 0)
    index = b"MM\0*" + struct.pack(">IHHHIII", 8, 1, 0xB002, 7, 32, 26, 0) + entries
    Path(name).write_bytes(JPEG + bytes(3) + JPEG)
    add_jpeg_segments(name, (0xE2, b"MPF\0" + index))


FILES |= {
    "motion.jpg": ("the video", followed_by("JPEG", VIDEO)),
    "stereo.jpg": ("a second picture", lambda name: with_index(name, 0x20002)),
    "signed.jpg": ("data after the picture", followed_by("JPEG", b"anything")),
    "zip.png": ("data after the picture", followed_by("PNG", b"PK\3\4")),
    "motion.webp": ("the video", followed_by("WEBP", VIDEO)),
    "more.bmp": ("data after the picture", followed_by("BMP", b"anything")),
    "more.tif": ("data after the picture", followed_by("TIFF", b"anything")),
    "inks.jpg": ("the CMYK inks", lambda name: picture().convert("CMYK").save(name)),
    "inks.tif": ("the CMYK inks", lambda name: picture().convert("CMYK").save(name)),
    "lab.tif": ("the Lab colors", lambda name: Image.new("LAB", (4, 4)).save(name)),
    "float.tif": (
        "floating-point",
        lambda name: tifffile.imwrite(name, np.float32(PIXELS[..., 0])),
    ),
    "deep.tif": ("bit depth", lambda name: tifffile.imwrite(name, np.uint32(PIXELS[..., 0]))),
    "layers.tif": ("the layers", with_tag(37724, 7, b"Adobe Photoshop Document Data Block\0")),
    "map.tif": ("the georeferencing", with_tag(33550, 12, (1.0, 1.0, 0.0))),
    "odd.tif": ("unknown data (tag 60123)", with_tag(60123, 4, (1, 2, 3))),
    "stack.tif": ("other metadata", lambda name: tifffile.imwrite(name, PIXELS, imagej=True)),
}
for each, part in {"pages.tif": "pages", "frames.png": "frames", "frames.webp": "frames"}.items():
    more = {"save_all": True, "append_images": [picture().rotate(180)]}
    FILES[each] = f"the other {part}", lambda name, more=more: picture().save(name, **more)


@lacking("the HDR gain map", "hdr.jpg")
def _(name):
    Path(name).write_bytes(JPEG)
    add_jpeg_xmp(name, b'<a xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/"/>')
    Path(name).write_bytes(JPEG + Path(name).read_bytes())


@lacking("a second picture", "portrait.jpg")
def _(name):
    Path(name).write_bytes(JPEG)
    add_jpeg_xmp(name, xmp_packet(f"<GImage:Data>{base64.b64encode(JPEG).decode()}</GImage:Data>"))


@lacking("unknown data (APP7)", "odd.jpg")
def _(name):
    Path(name).write_bytes(JPEG)
    add_jpeg_segments(name, (0xE7, b"maker\0" + JPEG))


@lacking("unknown data (mkBT)", "layers.png")
def _(name):
    picture().save(name)
    add_png_chunks(name, {b"mkBT": b"a tile of a layer"})


@lacking("extra channels", "selection.tif")
def _(name):
    tifffile.imwrite(name, oracle.noise(12, 8), photometric="rgb", extrasamples=["unspecified"])


@lacking("a second picture", "child.tif")
def _(name):
    with tifffile.TiffWriter(name) as writer:
        writer.write(PIXELS, subifds=1, metadata=None)
        writer.write(PIXELS, metadata=None)


@lacking("bit depth", "ten.bmp")
def _(name):
    fields = struct.pack("<IiiHHI20x3II", 40, 1, 1, 1, 32, 3, 1023 << 20, 1023 << 10, 1023, 123456)
    Path(name).write_bytes(b"BM" + struct.pack("<I4xI", 70, 66) + fields)


@lacking("color profile that is damaged", "half.jpg")
def _(name):
    Path(name).write_bytes(JPEG)
    add_jpeg_segments(name, (0xE2, b"ICC_PROFILE\0\1\2" + wide_profile()[:200]))


@lacking("the Content Credentials", "vouched.jpg")
def _(name):
    Path(name).write_bytes(JPEG)
    add_jpeg_segments(name, (0xEB, b"JP\2\x11\0\0\0\1\0\0\0\x28jumb" + bytes(32)))


@lacking(UNREAD, "two-exif.png")
def _(name):
    picture().save(name, exif=exif_with({0x131: "Editor"}))
    other = exif_with({0x13B: "Ann"})
    text = f"Raw profile type exif\0\nexif\n{len(other)}\n{other.hex()}\n"
    add_png_chunks(name, {b"tEXt": text.encode()})


@lacking(UNREAD, "two-iptc.tif")
def _(name):
    blocks = {33723: b"\x1c\2\x19\0\3cup", 34377: b"8BIM\4\4\0\0\0\0\0\x08\x1c\2\x50\0\3Ann"}
    tifffile.imwrite(name, PIXELS, extratags=[(t, 7, len(b), b, True) for t, b in blocks.items()])


@pytest.mark.parametrize("name", ["vouched.jpg", "two-exif.png", "two-iptc.tif"])
def test_metadata_is_no_obstacle_to_stripping_it(cli, name):
    FILES[name][1](name)
    assert cli("apply", name, "--in-place", "--strip-metadata").stderr == ""
    assert not any(word in Path(name).read_bytes() for word in (b"jumb", b"Ann", b"Raw profile"))


def test_a_phones_notes_stay_at_the_end(cli):
    notes = b"\0\0\xa1\x0a\x08\0\0\0MCC_Data450SEFH" + bytes(24) + b"SEFT"
    Path("in.jpg").write_bytes(JPEG + notes)
    assert "the maker notes" in cli("apply", "in.jpg", "-o", "out.jpg").stderr
    assert Path("out.jpg").read_bytes().endswith(b"\xff\xd9")
    cli("apply", "in.jpg", "-f", "flip", "--in-place")
    assert Path("in.jpg").read_bytes().endswith(b"\xff\xd9" + notes)
    cli("apply", "in.jpg", "--in-place", "--strip-metadata")
    assert Path("in.jpg").read_bytes().endswith(b"\xff\xd9")


def test_a_preview_over_several_segments_goes(cli):
    picture(400, 300).save("preview.jpg", quality=100)
    Path("in.jpg").write_bytes(JPEG)
    write_tags("in.jpg", {"IFD0:Artist": "Ann", "ThumbnailImage<": "preview.jpg"})
    assert Path("in.jpg").read_bytes().count(b"Exif\0\0") > 1
    cli("apply", "in.jpg", "-f", "flip", "--in-place")
    assert Path("in.jpg").stat().st_size < 2000
    assert read_tags("in.jpg")[0]["IFD0:Artist"] == "Ann"


def test_imagemagicks_orientation_is_no_obstacle(cli):
    for name, orientation in {"upright.png": b"\1", "turned.png": b"\6"}.items():
        picture().save(name)
        add_png_chunks(name, {b"orNT": orientation})
    assert cli("apply", "upright.png", "-f", "flip", "--in-place").stderr == ""
    assert "orNT" in cli("apply", "turned.png", "-f", "flip", "--in-place", status=1).stderr


@pytest.mark.parametrize("name", FILES)
def test_a_part_is_not_lost(cli, name):
    part, make = FILES[name]
    make(name)
    before = Path(name).read_bytes()
    said = cli("apply", name, "-f", "flip", "--in-place", status=1).stderr
    assert said.startswith(f"kernlens-cli: {name}: Replacing it would lose") and part in said
    assert os.listdir() == [name] and Path(name).read_bytes() == before
    (line,) = cli("apply", name, "-f", "flip", "-o", "new/").stderr.splitlines()
    assert line.startswith(f"kernlens-cli: {name}: Left out: ") and part in line


def test_a_cut_out_does_not_become_white(cli):
    Path("cut.mfg").write_text(CUT_OUT)
    picture(32, 8).save("in.jpg")
    assert (
        "the transparency" in cli("apply", "in.jpg", "-f", "cut.mfg", "--in-place", status=1).stderr
    )
    assert "the transparency" in cli("apply", "in.jpg", "-f", "cut.mfg", "-o", "out.jpg").stderr


def test_previews_and_padding_may_go(cli):
    with_index("camera.jpg", 0x10002)
    Path("padded.jpg").write_bytes(JPEG + bytes(100))
    with tifffile.TiffWriter("pyramid.tif") as writer:
        writer.write(PIXELS, subifds=1)
        writer.write(PIXELS[::2, ::2], subfiletype=1, metadata=None)
    assert cli("apply", *os.listdir(), "-f", "flip", "--in-place").stderr == ""
    assert Path("camera.jpg").read_bytes().count(b"\xff\xd8") == 1
    assert np.array_equal(tifffile.imread("pyramid.tif"), np.fliplr(PIXELS))


def test_a_file_keeps_its_real_format(cli):
    pixels = oracle.noise(6, 4, bits=16, alpha=True)
    oracle.write_png("really-png.jpg", pixels)
    oracle.write_png("no-extension", pixels)
    cli("apply", "really-png.jpg", "no-extension", "-f", "flip", "--in-place")
    for name in "really-png.jpg", "no-extension":
        os.rename(name, "result.png")
        assert np.array_equal(oracle.read_png("result.png"), np.fliplr(pixels))


@pytest.mark.parametrize("name", ["in.png", "in.tif"])
def test_a_file_keeps_an_alpha_channel_that_is_opaque(cli, name):
    picture().convert("RGBA").save(name)
    cli("apply", name, "-f", "flip", "--in-place")
    assert Image.open(name).mode == "RGBA"


@pytest.mark.parametrize("filters", [[], ["-f", "invert"]], ids=["plain", "filtered"])
@pytest.mark.parametrize("extension", WITH_EXIF)
def test_a_file_keeps_all_its_metadata(cli, extension, filters):
    name = f"in.{extension}"
    tags = PUBLIC | PRIVATE | {"XMP-crs:Exposure2012": 0.5, "XMP-xmpMM:DocumentID": "id"}
    if extension != "webp":
        tags |= IPTC | {"IPTC:City": "Town"}
    if extension in ("jpg", "tif"):
        tags["Photoshop:URL"] = "elsewhere"
    picture().save(name, icc_profile=wide_profile())
    write_tags(name, tags)
    assert cli("apply", name, *filters, "--in-place").stderr == ""
    assert among(read_tags(name)[0], tags) == tags
    assert Image.open(name).info["icc_profile"] == wide_profile()


def test_a_file_keeps_what_only_its_format_holds(cli):
    picture().save("in.jpg")
    add_jpeg_segments("in.jpg", (0xFE, b"a comment"), (0xE5, b"a maker's block"))
    picture().save("in.png")
    chunks = {b"tEXt": b"parameters\0seed 5", b"tIME": bytes(7), b"npTc": b"patch"}
    add_png_chunks("in.png", chunks | {b"bKGD": struct.pack(">3H", 1, 2, 3)})
    chunks = png_chunks("in.png")
    picture().save("in.webp", exif=b"Exif\0\0MM\0*\0\0\0\0")
    add_webp_chunk("in.webp", b"OURS", b"odd")
    assert cli("apply", "in.jpg", "in.png", "in.webp", "-f", "flip", "--in-place").stderr == ""
    assert all(text in Path("in.jpg").read_bytes() for text in (b"a comment", b"a maker's block"))
    assert png_chunks("in.png") | {b"IDAT": None} == chunks | {b"IDAT": None}
    assert Path("in.webp").read_bytes().endswith(b"OURS\3\0\0\0odd\0")
    assert Image.open("in.webp").size == (12, 8)


def test_maker_notes_stay_where_their_offsets_lead(cli):
    """Canon's count from the start of the EXIF data. A preview among them is wiped."""

    def directory(*entries):
        return struct.pack("<H", len(entries)) + b"".join(struct.pack("<HHII", *e) for e in entries)

    note = directory((6, 2, 8, 118)) + bytes(4) + b"A model\0" + JPEG
    main = directory((0x10F, 2, 6, 50), (0x112, 3, 1, 6), (0x8769, 4, 1, 60)) + bytes(4)
    photo = directory((0x927C, 7, len(note), 100), (0xA002, 3, 1, 12)) + bytes(4)
    exif = ((b"II*\0\x08\0\0\0" + main + b"Canon").ljust(60, b"\0") + photo).ljust(
        100, b"\0"
    ) + note
    picture().save("in.jpg", exif=b"Exif\0\0" + exif)
    assert "the maker notes" in cli("apply", "in.jpg", "--keep-location", "-o", "new.jpg").stderr
    cli("apply", "in.jpg", "-f", "flip", "--in-place")
    (found,) = read_tags("in.jpg")
    assert found["Canon:CanonImageType"] == "A model"
    assert (found["IFD0:Orientation"], found["ExifIFD:ExifImageWidth"]) == (1, 8)
    assert JPEG[-60:] not in Path("in.jpg").read_bytes()


def test_stripping_in_place_is_asked_for(cli):
    picture().save("in.jpg")
    write_tags("in.jpg", PRIVATE)
    cli("apply", "in.jpg", "--strip-metadata", "--in-place")
    assert b"hidden" not in Path("in.jpg").read_bytes()


def test_extended_attributes_stay(cli):
    picture().save("in.png")
    attributes = {"user.xdg.tags": b"holiday", "user.empty": b""}
    try:
        for name, value in attributes.items():
            os.setxattr("in.png", name, value)
    except OSError:
        pytest.skip("this file system has no extended attributes")
    cli("apply", "in.png", "-f", "flip", "--in-place")
    assert {name: os.getxattr("in.png", name) for name in attributes} == attributes
