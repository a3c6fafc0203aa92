"""What the screen shows of a picture with a profile, of a very tall one, and at a great zoom."""

import io
import subprocess

import numpy as np
import oracle
from driver import soon, wait_for, xdotool
from PIL import Image, ImageCms
from sizes import display_p3


def middle_of(view, height, width):
    top, left = (view.shape[0] - height) // 2, (view.shape[1] - width) // 2
    return view[top : top + height, left : left + width]


def in_srgb(pixels):
    profiles = io.BytesIO(display_p3()), ImageCms.createProfile("sRGB")
    no_optimising = 0x100
    image = ImageCms.profileToProfile(Image.fromarray(pixels), *profiles, flags=no_optimising)
    return np.asarray(image, int)


def test_display_p3_is_shown_and_copied_in_srgb(start):
    stored = oracle.noise(300, 200)[..., :3]
    stored[-50:] //= 16
    Image.fromarray(stored).save("in.png", icc_profile=display_p3())
    before, after = in_srgb(stored), in_srgb(255 - stored)
    assert np.abs(before - stored).max() > 50
    window = start("in.png", "-f", "invert")

    def shows(picture):
        """Below the caption that "before" has."""
        return np.abs(middle_of(window.view(), 200, 300) - picture)[45:].max() <= 1

    wait_for(lambda: shows(after), "the colours of lcms2")
    xdotool("keydown", "b")
    wait_for(lambda: shows(before), "the same for the original")
    xdotool("keyup", "b")

    def paste(kind):
        command = ["xclip", "-selection", "clipboard", "-o", "-t", kind]
        return subprocess.run(command, capture_output=True).stdout

    xdotool("key", "ctrl+c")
    window.wait_for_text("Result copied")
    copied = Image.open(io.BytesIO(wait_for(lambda: paste("image/png"), "the result")))
    assert "icc_profile" not in copied.info
    assert np.abs(np.asarray(copied) - after).max() <= 1


def test_tall_strip_from_fitted_to_3200_percent(start):
    """Red counts the rows in 256s, green the rest of them, and blue the columns."""
    height, width = 17047, 1920
    rows, columns = np.arange(height)[:, None], np.arange(width)
    image = np.empty((height, width, 3), np.uint8)
    image[..., 0], image[..., 1], image[..., 2] = rows // 256 + 150, rows % 256, columns % 256
    Image.fromarray(image).save("in.png", compress_level=1)
    window = start("in.png", "-f", "flip:opacity=0")

    def shows_all():
        view = window.view()
        tall = view.shape[0]
        wide = round(width * tall / height)
        expected = np.asarray(Image.fromarray(image[:, :1, 0]).resize((1, tall), Image.BOX))
        return np.abs(middle_of(view, tall, wide)[..., 0] - expected).max() <= 1

    wait_for(shows_all, "the whole strip")

    # Toward the foot of the strip, which is then over half a million pixels down.
    x, y = window.point(window.preview, 0.5, 0.98)
    double_click = ["mousemove", x, y, "click", "--repeat", 2, "--delay", 50, 1]
    wait_for(lambda: xdotool(*double_click) or soon(lambda: "100%" in window.texts(), 5), "100%")
    xdotool("key", *["ctrl+plus"] * 5)
    window.wait_for_text("3200%")

    def shows_squares():
        view = middle_of(window.view(), 320, 320)
        down = (view[:, 0, 0] - 150) * 256 + view[:, 0, 1]
        across = view[0, :, 2]
        return (
            down[0] > 16000
            and np.array_equal(down[32:], down[:-32] + 1)
            and np.array_equal(across[32:], (across[:-32] + 1) % 256)
            and np.array_equal(view, image[down][:, across])
            and len(set(down)) <= 11
        )

    wait_for(shows_squares, "squares of 32 pixels, in order")
