"""The public sets of conformance files, against other programs' decoders."""

import os
from pathlib import Path

import numpy as np
import oracle
import png
from PIL import Image, ImageOps


def test_exif_orientations(cli, data):
    photos = sorted((data / "formats/exif-orientation").glob("*.jpg"))
    assert len(photos) == 18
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
    cli("apply", *valid, "-o", "tiff/{name}.tif")
    cli("apply", *Path("tiff").iterdir(), "-o", "back/{name}.png")
    for path in valid:
        expected = stored_png_pixels(path)
        assert np.array_equal(oracle.read_png(f"out/{path.name}"), expected), path.name
        assert np.array_equal(oracle.read_png(f"back/{path.name}"), expected), path.name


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
