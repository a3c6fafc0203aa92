"""Images of hundreds of megapixels. These need 6 GB of memory."""

import os
from pathlib import Path

import numpy as np
import oracle
import pytest
import sizes
import tifffile

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("stack", sizes.STACKS)
def test_peak_memory(programs, monkeypatch, stack):
    """Decoded, the picture takes 480 MB. The widest blurs may need it and their result whole."""
    monkeypatch.setenv("PATH", f"{programs}:{os.environ['PATH']}")
    source = Path("in.bmp").absolute()
    sizes.write_bmp(source, oracle.noise(8, 8).repeat(32, 0).repeat(32, 1), 12000, 10000)
    usage = sizes.measure(source, stack)
    source.unlink()
    assert 10 < usage.megabytes <= (200 if stack.endswith("=25") else 2 * 480 + 100)


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_beyond_two_gigabytes(cli, backend):
    """65,500 x 8,300 pixels. Shrunk again, each part of the picture must be where it belongs."""
    small = oracle.noise(655, 83)
    oracle.write_png("small.png", small)
    enlarge = ["-f", "resize:percent=500"] * 2 + ["-f", "resize:percent=400"]
    blurs = ["-f", "box-blur:width=2", "-f", "gaussian-blur:width=12,linear=true"]
    moves = ["-f", "flip:axis=vertical", "-f", "invert"]
    cli("apply", "small.png", *enlarge, "-o", "large.jpg", "--quality", "95", "--backend", "cpu")
    cli("apply", "large.jpg", *blurs, *moves, "-o", "result.jpg", "--backend", backend)
    for name in "large", "result":
        cli("apply", f"{name}.jpg", "-f", "resize:percent=1", "-o", f"{name}.png")
    before, after = (oracle.read(f"{name}.png")[..., :3] for name in ("large", "result"))
    assert after.shape == (83, 655, 3)
    assert np.abs(255 - np.flipud(after).astype(int) - before).max() <= 12


def test_big_tiff_of_over_500_megapixels(cli):
    top, bottom = (1000, 20000, 40000, 50000), (60000, 300, 7000, 30000)
    small = np.full((370, 360, 4), top, np.uint16)
    small[185:] = bottom
    oracle.write_png("small.png", small)
    cli("apply", "small.png", *["-f", "resize:percent=800"] * 2, "-o", "large.tif", "-b", "cpu")
    with tifffile.TiffFile("large.tif") as file:
        assert file.is_bigtiff and file.pages[0].shape == (23680, 23040, 4)
        assert (next(file.pages[0].segments(maxworkers=1))[0] == top).all()
    cli("apply", "large.tif", "-f", "resize:percent=1", "-o", "back.png", "-b", "cpu")
    assert (oracle.read_png("back.png")[[0, -1]] == [[top], [bottom]]).all()
