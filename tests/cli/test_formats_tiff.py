"""The kinds of TIFF that people have, written and checked by tifffile and Pillow."""

import itertools
import os
import struct
from pathlib import Path

import numpy as np
import oracle
import pytest
import tifffile
from PIL import Image


def read_all(cli, expected, tolerance=0):
    """Converts NAME.tif for each name, compares its pixels, and returns what was printed."""
    result = cli("apply", *[f"{name}.tif" for name in expected], "-o", "{name}.png")
    for name, pixels in expected.items():
        read = oracle.read_png(f"{name}.png")
        assert (read.dtype, read.shape) == (pixels.dtype, pixels.shape), name
        assert np.abs(read.astype(int) - pixels).max() <= tolerance, name
    return result.stderr


def opaque(values):
    colour = np.broadcast_to(np.atleast_3d(values), (*values.shape[:2], 3))
    return np.dstack([colour, np.full_like(colour[..., 0], np.iinfo(values.dtype).max)])


def write_plain(path, size, bits, photometric, strip, more=()):
    """For what neither library writes. Each tag has one number."""
    tags = {256: size[0], 257: size[1], 258: bits, 262: photometric, 273: 8, 279: len(strip)}
    tags = sorted((tags | dict(more)).items())
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags)
    directory = struct.pack("<H", len(tags)) + entries + bytes(4)
    Path(path).write_bytes(b"II*\0" + struct.pack("<I", 8 + len(strip)) + strip + directory)


def test_every_arrangement(cli):
    expected = {}
    blocks = [{"rowsperstrip": 7}, {"tile": (16, 32), "compression": "zlib", "predictor": True}]
    choices = itertools.product([8, 16], [1, 2, 3, 4], "<>", [False, True], blocks)
    for index, (bits, channels, order, planar, block) in enumerate(choices):
        image = oracle.noise(37, 19, bits=bits, alpha=channels % 2 == 0, seed=index)
        if channels < 3:
            image[..., :2] = image[..., 2:3]
        stored = image[..., 2 : 2 + channels] if channels < 3 else image[..., :channels]
        name = f"{bits}-bits-{channels}-channels-{index}"
        tifffile.imwrite(
            f"{name}.tif",
            (np.moveaxis(stored, 2, 0) if planar else stored).squeeze(),
            photometric="minisblack" if channels < 3 else "rgb",
            planarconfig=None if channels == 1 else "separate" if planar else "contig",
            extrasamples=None if channels % 2 else ["unassalpha"],
            byteorder=order,
            bigtiff=index % 3 == 0,
            **block,
        )
        expected[name] = image
    assert read_all(cli, expected) == ""


def test_every_depth_of_grey(cli):
    expected = {}
    for bits, white_is_zero in itertools.product(range(1, 16), [False, True]):
        top, name = 2**bits - 1, f"{bits}-{white_is_zero}"
        values = oracle.noise(13, 5, bits=16)[..., 0] >> (16 - bits)
        digits = values[..., None] >> np.arange(bits)[::-1] & 1
        strip = np.packbits(digits.reshape(5, -1), axis=1).tobytes()
        write_plain(f"{name}.tif", (13, 5), bits, 0 if white_is_zero else 1, strip)
        share = 1 - values / top if white_is_zero else values / top
        depth = 8 if bits <= 8 else 16
        expected[name] = opaque((share * (2**depth - 1)).round().astype(f"uint{depth}"))
    read_all(cli, expected)


def test_compressions_and_palettes(cli):
    image = Image.fromarray(oracle.noise(9, 7)).convert("RGB").resize((70, 50))
    kinds = [("RGB", c) for c in ("tiff_lzw", "packbits", "tiff_adobe_deflate", "jpeg", "zstd")]
    kinds += [("1", "group3"), ("1", "group4"), ("P", "tiff_lzw"), ("L", "jpeg"), ("CMYK", "raw")]
    expected = {}
    for mode, compression in [*kinds, ("YCbCr", "jpeg"), ("YCbCr", "tiff_lzw")]:
        name = f"{mode}-{compression}"
        image.convert(mode).save(f"{name}.tif", compression=compression)
        expected[name] = oracle.read(f"{name}.tif")
    assert read_all(cli, expected) == "kernlens-cli: CMYK-raw.tif: Left out: the CMYK inks\n"


def test_ycbcr_is_turned_once(cli):
    """libtiff would turn this kind by itself."""
    grey = oracle.noise(6, 4)[..., 0]
    stored = np.dstack([grey, np.full((4, 6, 2), 128, "uint8")])
    for turn in (3, 6):
        tag = (274, "H", 1, turn)
        tifffile.imwrite(f"{turn}.tif", stored, photometric="ycbcr", extratags=[tag])
    read_all(cli, {"3": opaque(np.rot90(grey, 2)), "6": opaque(np.rot90(grey, -1))})


def test_lab(cli):
    lab = [[(0, 0, 0), (100, 0, 0), (53.585, 0, 0), (51.07, 38.5, 17.6)]]
    signed = (np.array(lab) * (655.35, 256, 256)).round().astype(int)
    tifffile.imwrite("16.tif", signed.astype("uint16"), photometric="cielab")
    tifffile.imwrite("8.tif", (signed / 256.5).round().astype(int).astype("uint8"), photometric=8)
    cli("apply", "8.tif", "16.tif", "-o", "{name}.bmp")
    for name in ("8.bmp", "16.bmp"):
        expected = [(0, 0, 0), (255, 255, 255), (128, 128, 128), (184, 92, 94)]
        assert np.abs(oracle.read(name)[0, :, :3] - np.array(expected)).max() <= 2


def test_meanings_of_a_fourth_sample(cli):
    stored = np.array([[(100, 50, 0, 128), (0, 0, 0, 0), (7, 8, 9, 255)]], "uint8")
    tifffile.imwrite("associated.tif", stored, photometric="rgb", extrasamples=["assocalpha"])
    tifffile.imwrite("selection.tif", stored, photometric="rgb", extrasamples=["unspecified"])
    write_plain("unstated.tif", (3, 1), 8, 2, stored.tobytes(), {277: 4})
    inks = np.array([[(255, 0, 0, 51, 77)]], "uint8")
    write_plain("inks.tif", (1, 1), 8, 5, inks.tobytes(), {277: 5, 338: 2})
    expected = {
        "associated": np.array([[(199, 100, 0, 128), (0, 0, 0, 0), (7, 8, 9, 255)]], "uint8"),
        "selection": opaque(stored[..., :3]),
        "unstated": stored,
        "inks": np.array([[(0, 204, 204, 77)]], "uint8"),
    }
    assert read_all(cli, expected).splitlines() == [
        "kernlens-cli: selection.tif: Left out: extra channels",
        "kernlens-cli: inks.tif: Left out: the CMYK inks",
    ]


def test_deeper_numbers_become_16_bits(cli):
    values = np.array([[-1, 0, 2**-15, 0.25, 1, 7, np.nan]])
    expected = {}
    for kind, order in itertools.product(["float16", "float32", "float64"], "<>"):
        name = f"{kind}-{ord(order)}"
        tifffile.imwrite(f"{name}.tif", values.astype(kind), byteorder=order)
        expected[name] = opaque(np.array([[0, 0, 2, 16384, 65535, 65535, 0]], "uint16"))
    assert read_all(cli, expected).count("floating-point precision") == 6
    tifffile.imwrite("wide.tif", np.array([[0, 2**31, 2**32 - 1]], "uint32"))
    assert "bit depth" in read_all(cli, {"wide": opaque(np.array([[0, 32768, 65535]], "uint16"))})


def test_unsupported_kinds_are_named(cli):
    tifffile.imwrite("signed.tif", np.zeros((2, 2), "int16"))
    write_plain("jpeg2000.tif", (2, 2), 8, 1, bytes(4), {259: 34712})
    result = cli("apply", "signed.tif", "jpeg2000.tif", "-o", "out/", status=1)
    assert "signed.tif: Unsupported kind of TIFF (signed" in result.stderr
    assert "jpeg2000.tif: Unsupported kind of TIFF (compression 34712)" in result.stderr


def test_a_preview_is_no_page(cli):
    image = oracle.noise(8, 6)
    with tifffile.TiffWriter("in.tif") as file:
        file.write(image[::2, ::2, :3], subfiletype=1, photometric="rgb")
        file.write(image[..., :3])
    assert read_all(cli, {"in": image}).endswith("Left out: the embedded preview\n")


def test_camera_raw_is_not_opened_as_its_thumbnail(cli):
    thumbnail = oracle.noise(8, 6)[..., :3]
    tifffile.imwrite("a.dng", thumbnail, extratags=[(50706, "B", 4, (1, 4, 0, 0))])
    with tifffile.TiffWriter("b.nef") as file:
        file.write(thumbnail, subifds=1)
        file.write(np.zeros((16, 16), "uint16"), photometric="cfa")
    result = cli("apply", "a.dng", "b.nef", "-o", "{name}.png", status=1)
    assert result.stderr.count("Camera raw file that is damaged") == 2


def test_description_of_the_old_arrangement_is_dropped(cli):
    image = oracle.noise(8, 6)[..., :3]
    tifffile.imwrite("in.tif", image, photometric="rgb")
    cli("apply", "in.tif", "-f", "rotate", "-o", "out.tif")
    assert np.array_equal(tifffile.imread("out.tif"), np.rot90(image, -1))


@pytest.mark.slow
@pytest.mark.parametrize("planar", [False, True])
def test_strips_too_large_to_hold(cli, planar):
    image = np.tile(oracle.noise(101, 103, bits=16)[..., :3], (29, 30, 1))
    options = {"compression": "zlib", "rowsperstrip": len(image), "photometric": "rgb"}
    tifffile.imwrite("in.tif", np.moveaxis(image, 2, 0) if planar else image, **options)
    cli("apply", "in.tif", "-o", "out.tif")
    assert np.array_equal(tifffile.imread("out.tif"), image)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(("bits", "channels"), [(8, 3), (16, 3), (16, 4)])
def test_written_in_many_strips(cli, bits, channels, order):
    image = oracle.noise(301, 700, bits=bits, alpha=True)[..., :channels]
    tifffile.imwrite("in.tif", image, byteorder=order, photometric="rgb")
    cli("apply", "in.tif", "-o", "out.tif")
    one_core = [min(os.sched_getaffinity(0))]
    cli("apply", "out.tif", "-o", "again.tif", preexec_fn=lambda: os.sched_setaffinity(0, one_core))
    with tifffile.TiffFile("out.tif") as file:
        assert len(file.pages[0].dataoffsets) > 1
        assert np.array_equal(file.asarray(), image)
    assert Path("again.tif").read_bytes() == Path("out.tif").read_bytes()
