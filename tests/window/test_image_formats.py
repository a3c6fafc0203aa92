"""The window's side of image formats."""

import os
from pathlib import Path

import oracle
import pytest
from driver import wait_for, xdotool
from image_files import read_tags, write_tags
from PIL import Image
from test_saving import replace


def test_first_page_of_a_tiff_to_webp(start):
    first, second = (Image.fromarray(oracle.noise(77, 66, seed=seed)) for seed in (1, 2))
    first.save("scan.tif", save_all=True, append_images=[second])
    first.convert("RGB").save("old.pdf")
    window = start()

    def drop(name, text):
        window.drop([name], (500, 400), until=lambda: window.wait_for_text(text))

    drop("scan.tif", "Only the first of several pages")
    window.export("out.webp", "WebP")
    window.wait_for_text("Left out: the other pages")
    assert (Image.open("out.webp").format, Image.open("out.webp").size) == ("WEBP", (77, 66))
    drop("old.pdf", "PDF files are not supported")


@pytest.mark.parametrize("name", ["scan.tif", pytest.param("renamed.tif", marks=pytest.mark.slow)])
def test_pages_are_not_lost_to_an_export(start, name):
    page = Image.fromarray(oracle.noise(77, 66))
    page.save("scan.tif", save_all=True, append_images=[page, page])
    before = Path("scan.tif").read_bytes()
    window = start("scan.tif", "-f", "invert")
    os.rename("scan.tif", name)
    xdotool("key", "ctrl+e")
    window.activate("Save As…")
    replace(window, "Export Image", name)
    window.activate("Replace")
    window.wait_for_text("Replacing it would lose the other pages")
    assert Path(name).read_bytes() == before


def test_the_dialog_says_what_is_kept(start):
    Image.fromarray(oracle.noise(77, 66)).convert("RGB").save("in.jpg", quality=97)
    write_tags("in.jpg", {"GPS:GPSLatitude": 10, "XMP-dc:Rights": "Mine"})
    window = start("in.jpg", "-f", "invert:opacity=0")
    xdotool("key", "ctrl+e")
    window.wait_for_text("Copied with no loss")
    window.wait_for_text("Author, copyright, caption, keywords, rating")
    window.wait_for_text("the camera’s owner are left out")
    assert window.value("Quality") == 97
    window.activate("Save As…")
    window.choose_file("Export Image", "usual.jpg")
    window.wait_for_text("Left out: the location")

    window.focus()
    xdotool("key", "ctrl+e")
    window.focus("^Export$")
    xdotool("key", "alt+l")
    window.wait_for_text("the camera’s owner are kept")
    window.activate("Save As…")
    window.choose_file("Export Image", "place.jpg")
    wait_for(Path("place.jpg").exists, "the export")
    usual, place = read_tags("usual.jpg", "place.jpg")
    assert (usual["XMP-dc:Rights"], usual.get("GPS:GPSLatitude")) == ("Mine", None)
    assert place["GPS:GPSLatitude"] == 10
    assert Image.open("usual.jpg").tobytes() == Image.open("in.jpg").tobytes()
