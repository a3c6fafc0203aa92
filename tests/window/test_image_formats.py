"""The window's side of image formats."""

from pathlib import Path

import oracle
from driver import wait_for
from PIL import Image


def test_first_page_of_a_tiff_to_webp(start):
    first, second = (Image.fromarray(oracle.noise(77, 66, seed=seed)) for seed in (1, 2))
    first.save("scan.tif", save_all=True, append_images=[second])
    first.save("old.gif")
    window = start()

    def drop(name, text):
        window.drop([name], (500, 400), until=lambda: window.wait_for_text(text))

    drop("scan.tif", "Only the first of several pages")
    window.export("out.webp", "WebP")
    wait_for(Path("out.webp").exists, "the export")
    assert (Image.open("out.webp").format, Image.open("out.webp").size) == ("WEBP", (77, 66))
    drop("old.gif", "GIF files are not supported")
