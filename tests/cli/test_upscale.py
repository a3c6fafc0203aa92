"""The bundled upscaler, on the photograph that it never saw in training."""

import numpy as np
import pytest
from PIL import Image


def psnr_db(picture, original):
    errors = np.asarray(picture, float) - np.asarray(original, float)
    return 10 * np.log10(255**2 / np.mean(errors**2))


@pytest.mark.dataset
@pytest.mark.parametrize("method", [Image.BOX, Image.BICUBIC], ids=["area", "bicubic"])
def test_it_beats_bicubic_by_a_decibel(cli, data, method):
    original = Image.open(data / "photos/coffee.png").convert("RGB")
    small = original.resize((original.width // 2, original.height // 2), method)
    small.save("small.png")
    cli("apply", "small.png", "--overwrite", "-o", "large.png", "-f", "upscale")
    bicubic = small.resize(original.size, Image.BICUBIC)
    assert psnr_db(Image.open("large.png"), original) >= psnr_db(bicubic, original) + 1


def test_a_flat_picture_stays_flat_to_its_edges(cli):
    Image.new("RGB", (23, 17), (201, 90, 13)).save("small.png")
    cli("apply", "small.png", "--overwrite", "-o", "large.png", "-f", "upscale")
    assert Image.open("large.png").getcolors() == [(46 * 34, (201, 90, 13))]
