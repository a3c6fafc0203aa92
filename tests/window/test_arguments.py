"""The card of a .cl filter shows how its arguments were understood, and changes that."""

from pathlib import Path

from PIL import Image
from test_editor import code, wait_for_colour

INVERT = """kernel void invert(global const uchar *src, global uchar *dst)
{
    dst[get_global_id(0)] = 255 - src[get_global_id(0)];
}
"""


def test_choosing_a_role_writes_its_line(start):
    Image.new("RGB", (96, 64), (200, 100, 50)).save("photo.png")
    Path("invert.cl").write_text(INVERT)
    window = start("photo.png", "-f", "invert.cl")
    wait_for_colour(window, 55, 155, 205)
    window.wait_for_text("could hold gray or color")

    window.activate("Arguments")
    # The button then has the item's text, so that cannot show that the menu has closed.
    window.open_popover("src: source rgb", "source gray")
    window.activate("source gray", "menu item")
    wait_for_colour(window, 137, 137, 137)
    assert code(window) == "// bind invert.src: source gray\n" + INVERT
    assert Path("invert.cl").read_text() == INVERT

    window.choose_from_menu("Work It Out", "src: source gray")
    wait_for_colour(window, 55, 155, 205)
    assert code(window) == INVERT
