"""AVIF, JPEG XL and DNG files, made and decoded without the C code."""

import subprocess
from pathlib import Path

import numpy as np
import oracle
import tifffile
from containers import Item, box, contents_of
from image_files import encode_srgb


def tool(*command):
    """Runs another project's program, and gives what it printed."""
    return subprocess.run(command, check=True, capture_output=True).stdout


def scene(width=48, height=32, bits=8, alpha=False):
    """Smooth enough to survive compression, and different in every corner and channel."""
    y, x = np.mgrid[: 1 : height * 1j, : 1 : width * 1j]
    cover = 0.3 + 0.7 * x if alpha else np.ones_like(x)
    planes = [0.1 + 0.8 * x, 0.2 + 0.6 * y, 0.8 - 0.5 * x * y, cover]
    return (np.dstack(planes) * (2**bits - 1)).round().astype(f"uint{bits}")


def distance(a, b):
    """The mean difference, in levels of 255, in the channel where that is largest."""
    assert a.shape == b.shape
    a, b = (image / np.iinfo(image.dtype).max * 255 for image in (a, b))
    return np.abs(a - b).mean((0, 1)).max()


def decoded(path):
    """By the format's own program."""
    tool("avifdec" if str(path).endswith(".avif") else "djxl", path, "decoded.png")
    return oracle.read_png("decoded.png")


def av1_item(image, *properties, **references):
    """Lossless."""
    oracle.write_png("item.png", np.ascontiguousarray(image))
    tool("avifenc", "--lossless", "-s", "10", "item.png", "item.avif")
    file = Path("item.avif").read_bytes()
    own = [box(kind, contents_of(file, kind)) for kind in (b"ispe", b"av1C", b"colr")]
    return Item(b"av01", contents_of(file, b"mdat"), [*own, *properties], references)


def write_dng(path, light, orientation=1):
    """A Bayer camera with sRGB's primaries sees this linear RGB by a lamp that is far from white.
    As in a real file, the first page is a thumbnail, here a red one."""

    def fractions(values):
        return [part for value in values for part in (round(value * 10000), 10000)]

    lamp = (0.5, 1.0, 0.7)
    from_xyz = [3.2406, -1.5372, -0.4986, -0.9689, 1.8758, 0.0415, 0.0557, -0.2040, 1.0570]
    y, x = np.indices(light.shape[:2])
    mosaic = (light * lamp)[y, x, y % 2 + x % 2]
    main = [
        (271, "s", 0, "Test"),
        (272, "s", 0, "Test camera"),
        (274, "H", 1, orientation),
        (50706, "B", 4, (1, 4, 0, 0)),  # the version
        (50721, "2i", 9, fractions(from_xyz)),
        (50728, "2I", 3, fractions(lamp)),  # what the camera took for neutral
        (50778, "H", 1, 21),  # the matrix is for D65
    ]
    sensor = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2)), (50717, "H", 1, 16383)]
    with tifffile.TiffWriter(path) as file:
        red = np.full((6, 8, 3), (255, 0, 0), "uint8")
        file.write(red, subfiletype=1, subifds=1, extratags=main, metadata=None)
        samples = (mosaic * 16383).round().astype("uint16")
        file.write(samples, photometric="cfa", extratags=sensor, metadata=None)


def lit_scene(width=96, height=64):
    """Light, with enough white in it that a developer leaves its brightness alone; and its sRGB."""
    light = (scene(width, height, 16)[..., :3] / 65535) ** 2
    light[: height // 4, : width // 4] = 1
    stored = np.dstack([encode_srgb(light), np.full((height, width), 255)])
    return light, stored.round().astype("uint8")
