"""The window's side of image formats."""

from pathlib import Path

import oracle
from driver import wait_for
from PIL import Image


def test_first_page_of_a_tiff_to_webp(start):
    first, second = (Image.fromarray(oracle.noise(77, 66, seed=seed)) for seed in (1, 2))
    first.save("scan.tif", save_all=True, append_images=[second])
    Image.new("RGB", (8, 8)).save("old.gif")
    window = start("scan.tif", "-f", "flip", until="Only the first of several pages")
    window.wait_for_text("77 × 66")
    window.export("out.webp", "WebP")
    wait_for(lambda: Path("out.webp").exists(), "the export")
    assert (Image.open("out.webp").format, Image.open("out.webp").size) == ("WEBP", (77, 66))
    window.drop("old.gif", (500, 400), until=lambda: window.wait_for_text("GIF files are not"))
