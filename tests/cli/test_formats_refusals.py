"""Files of other formats, files that are cut short, and headers that lie."""

import io
import os
import resource
import struct
import zlib
from pathlib import Path

import numpy as np
import oracle
import pytest
import tifffile
from containers import Item, extent, heif_file
from image_files import CAMERA, exif_with, png_chunk, wide_profile
from modern_files import tool
from PIL import Image


def encoded(image, file_format, **options):
    stream = io.BytesIO()
    image.save(stream, file_format, **options)
    return stream.getvalue()


def refusals(cli, files, **options):
    """Gives each file's message, and checks that nothing else was printed or written."""
    for name, contents in files.items():
        Path(name).write_bytes(contents)
    result = cli("apply", *files, "-o", "out/{name}.png", status=1, **options)
    *lines, summary = result.stderr.splitlines()
    assert f"{len(files)} files of {len(files)} failed" in summary, os.listdir("out")
    assert [line.split(": ")[1] for line in lines] == list(files)
    return {name: line.split(": ", 2)[2] for name, line in zip(files, lines, strict=True)}


def test_other_formats_are_named(cli):
    image = Image.new("RGB", (16, 16))
    named = [
        ("MP4", b"\0\0\0\x18ftypisom\0\0\0\0isomavc1"),
        ("Photoshop", b"8BPS\0\1"),
        ("SVG", b"\xef\xbb\xbf<?xml version='1.0'?>\r\n<svg/>"),
        ("HTML", b"<!DOCTYPE html><p>Not found<svg/>"),
        *[(name, encoded(image, name)) for name in ("PDF", "ICO")],
        ("Not a PNG, JPEG or other image", b"P"),
        ("The file is empty", b""),
    ]
    messages = refusals(cli, {f"{index}.jpg": data for index, (_, data) in enumerate(named)})
    for (name, _), message in zip(named, messages.values(), strict=True):
        assert message.startswith(name)


def test_every_kind_of_file_cut_short(cli):
    image = Image.fromarray(oracle.noise(40, 30)).convert("RGB")
    frames = {"save_all": True, "append_images": [image.rotate(180)]}
    tagged = {"exif": exif_with({CAMERA: "Test camera"}), "icc_profile": wide_profile()}
    kinds = [("BMP", {}), ("JPEG", {}), ("JPEG", {"progressive": True}), ("PNG", {})]
    kinds += [("PNG", frames), ("WEBP", frames), ("WEBP", tagged), ("WEBP", {"lossless": True})]
    kinds += [("TIFF", frames), ("TIFF", tagged), ("TIFF", {"compression": "jpeg"})]
    kinds += [("TIFF", frames | {"compression": "tiff_lzw"}), ("GIF", {}), ("PPM", {})]
    files = {}
    image.save("whole.png")
    tool("avifenc", "-s", "10", "whole.png", "whole.avif")
    tool("cjxl", "whole.png", "bare.jxl")
    tool("cjxl", "--container=1", "whole.png", "boxed.jxl")
    for name in "whole.avif", "bare.jxl", "boxed.jxl":
        whole = Path(name).read_bytes()
        for length in np.linspace(14, len(whole) - 1, 12).astype(int):
            files[f"{length}-{name}"] = whole[:length]
    for index, (file_format, options) in enumerate(kinds):
        whole = encoded(image, file_format, **options)
        # Pillow pads pages. PNG and WebP open once they have their first picture.
        end = len(whole) - 17
        if file_format != "TIFF" and options in (frames, tagged):
            end = whole.index(b"EXIF") - 2 if options is tagged else len(whole) // 2 - 80
        for length in np.linspace(14, end, 12).astype(int):
            files[f"{file_format}-{index}-{length}"] = whole[:length]
    for name, message in refusals(cli, files).items():
        assert message.startswith("The file ends before the image does"), name


def claims(width, height):
    """Small files of each kind, whose headers give this size."""
    image = Image.fromarray(oracle.noise(16, 16)).convert("RGB")
    files = {}

    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    files["png"] = encoded(image, "PNG")[:8] + header + encoded(image, "PNG")[33:]
    bitmap = encoded(image.convert("P"), "BMP")
    files["bmp"] = bitmap[:18] + struct.pack("<ii", width, height) + bitmap[26:]
    files["bmp-runs"] = files["bmp"][:30] + b"\1" + files["bmp"][31:1078] + b"\0\1" * 20_000
    for name, marker in {"jpeg": 0xC0, "jpeg-progressive": 0xC2, "jpeg-arithmetic": 0xC9}.items():
        jpeg = encoded(image, "JPEG", progressive=marker == 0xC2)
        at = jpeg.index(b"\0\x11\x08\0\x10\0\x10")
        size = struct.pack(">HH", min(height, 65500), min(width, 65500))
        files[name] = jpeg[: at - 1] + bytes([marker, 0, 17, 8]) + size + jpeg[at + 7 :]
    for compression in ("raw", "tiff_lzw", "jpeg", "zstd", "group4"):
        source = image.convert("1") if compression == "group4" else image
        tiff = io.BytesIO(encoded(source, "TIFF", compression=compression))
        with tifffile.TiffFile(tiff) as file:
            tags = [file.pages[0].tags[code] for code in (256, 257, 278)]
        for tag, value in zip(tags, (width, height, height), strict=True):
            tiff.seek(tag.offset)
            tiff.write(struct.pack("<HHII", tag.code, 4, 1, value))
        files[f"tiff-{compression}"] = tiff.getvalue()
    webp = encoded(image, "WEBP", save_all=True, append_images=[image.rotate(90)])
    canvas = b"".join((side - 1).to_bytes(3, "little") for side in (width, height))
    files["webp"] = webp[:24] + canvas + webp[30:]
    gif, size = encoded(image, "GIF"), struct.pack("<HH", width, height)
    files["gif-canvas"] = gif[:6] + size + gif[10:]
    files["gif-frame"] = gif.replace(b",\0\0\0\0\x10\0\x10\0", b",\0\0\0\0" + size)
    files["ppm"] = b"P6 %d %d 255\n" % (width, height) + bytes(768)
    files["avif"] = heif_file([Item(b"av01", b"data", [extent(width, height)])])
    sides = (height - 1) << 3 | 3 << 1 | (width - 1) << 38 | 3 << 36 | 3 << 68
    files["jxl"] = b"\xff\x0a" + sides.to_bytes(30, "little")
    return files


@pytest.fixture
def capped(programs):
    """Options for a run within 1 GB. AddressSanitizer itself maps far more than that."""
    if b"__asan_init" in (programs / "kernlens-cli").read_bytes():
        return {}

    def cap():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # each thread reserves memory
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    return {"preexec_fn": cap}


@pytest.mark.parametrize(
    ("width", "height", "words"),
    [
        (40_000, 40_000, "65535 pixels a side and 1000 megapixels"),
        (30_000, 30_000, "too short for 30000 × 30000 pixels"),
    ],
)
def test_false_claims(cli, capped, width, height, words):
    for name, message in refusals(cli, claims(width, height), **capped).items():
        assert words in message, name


def test_false_claims_of_webp_frames(cli, capped):
    image = Image.fromarray(oracle.noise(16, 16)).convert("RGB")
    lossy, lossless = encoded(image, "WEBP"), encoded(image, "WEBP", lossless=True)
    files = {
        "lossy": lossy[:26] + struct.pack("<HH", 9000, 9000) + lossy[30:],
        "lossless": lossless[:21] + struct.pack("<I", 8999 | 8999 << 14) + lossless[25:],
    }
    assert len(refusals(cli, files, **capped)) == 2


def test_endless_scans(cli):
    jpeg = encoded(Image.new("L", (8, 8)), "JPEG", progressive=True)
    last_scan = jpeg[jpeg.rindex(b"\xff\xda") : -2]
    Path("in.jpg").write_bytes(jpeg[:-2] + last_scan * 1000 + jpeg[-2:])
    assert "too many scans" in cli("apply", "in.jpg", "-o", "out.png", status=1).stderr


@pytest.mark.parametrize("side", [1500, pytest.param(8200, marks=pytest.mark.slow)])
def test_blank_pages_are_believed(cli, side):
    """Each is as small as its format can make it."""
    blank = Image.new("L", (side, side))
    blank.save("a.jpg", progressive=True, optimize=True)
    blank.save("b.webp", lossless=True, method=0)
    for compression in ("group4", "tiff_lzw", "packbits", "tiff_adobe_deflate", "zstd", "lzma"):
        page = blank.convert("1") if compression == "group4" else blank
        page.save(f"{compression}.tif", compression=compression, strip_size=1 << 30)
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    pixels = png_chunk(b"IDAT", zlib.compress(bytes(side * (side + 1)), 9))
    Path("c.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + pixels + png_chunk(b"IEND", b""))
    inputs = os.listdir()
    cli("apply", *inputs, "-f", "resize:percent=1", "-b", "cpu", "-o", "out/{name}.png")
    assert [oracle.read(path)[..., :3].max() for path in Path("out").iterdir()] == [0] * len(inputs)
