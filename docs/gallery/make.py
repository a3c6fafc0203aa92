#!/usr/bin/python3
"""Draws gallery.jpg beside this script: each filter's thumbnail of the sample picture.

Usage: ./dev gallery
"""

import io
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT = 216, 144
COLUMNS, GAP, CAPTION, CHECK = 5, 10, 26, 8


def thumbnails(program: str) -> Iterator[tuple[str, Image.Image]]:
    stream = io.BytesIO(subprocess.check_output([program, str(WIDTH), str(HEIGHT)]))
    while line := stream.readline().decode():
        name, width, height = line.split()
        pixels = stream.read(4 * int(width) * int(height))
        yield name, Image.frombytes("RGBA", (int(width), int(height)), pixels, "raw", "BGRa")


def on_checks(picture: Image.Image) -> Image.Image:
    checks = Image.new("RGBA", picture.size, "#eee")
    for y in range(0, picture.height, CHECK):
        for x in range(y % (2 * CHECK), picture.width, 2 * CHECK):
            checks.paste("#bbb", (x, y, x + CHECK, y + CHECK))
    return Image.alpha_composite(checks, picture)


def main(program: str) -> None:
    cells = list(thumbnails(program))
    rows = -(-len(cells) // COLUMNS)
    pitch_x, pitch_y = WIDTH + GAP, HEIGHT + CAPTION + GAP
    sheet = Image.new("RGB", (COLUMNS * pitch_x + GAP, rows * pitch_y + GAP), "white")
    font_file = subprocess.check_output(["fc-match", "-f", "%{file}", "Cantarell"], text=True)
    font = ImageFont.truetype(font_file, 16)
    for i, (name, picture) in enumerate(cells):
        x, y = GAP + i % COLUMNS * pitch_x, GAP + i // COLUMNS * pitch_y
        corner = x + (WIDTH - picture.width) // 2, y + (HEIGHT - picture.height) // 2
        sheet.paste(on_checks(picture), corner)
        ImageDraw.Draw(sheet).text((x + WIDTH // 2, y + HEIGHT + 4), name, "#222", font, "ma")
    sheet.save(Path(__file__).with_name("gallery.jpg"), quality=85, subsampling=0, optimize=True)


if __name__ == "__main__":
    main(sys.argv[1])
