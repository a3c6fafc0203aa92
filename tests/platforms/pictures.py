#!/usr/bin/python3
"""Makes the inputs of the installed program, and checks what it made of them.

Usage: pictures.py FOLDER make PHOTO | pictures.py FOLDER check
"""

import json
import os
import sys
from pathlib import Path

from PIL import Image, ImageChops, ImageDraw, ImageFilter


def make(photo):
    Image.open(photo).convert("RGB").resize((1500, 1000)).save("photo.jpg")
    digit = Image.new("L", (200, 200), "white")
    ImageDraw.Draw(digit).line([(55, 45), (145, 45), (90, 165)], "black", 14, joint="curve")
    digit.save("seven.png")


def check():
    expected = ImageChops.invert(Image.open("photo.jpg").filter(ImageFilter.BoxBlur(9)))
    difference = ImageChops.difference(Image.open("result.png").convert("RGB"), expected)
    worst = max(high for _, high in difference.getextrema())
    assert worst <= 2, f"the result is {worst} levels from Pillow's"
    digit = json.loads(Path("result.json").read_text())["results"][0]["digit"]
    assert digit == 7, f"a 7 was read as {digit}"
    os.remove("result.png")


if __name__ == "__main__":
    folder, command, *arguments = sys.argv[1:]
    arguments = [os.path.abspath(path) for path in arguments]
    os.chdir(folder)
    {"make": make, "check": check}[command](*arguments)
