"""The ten digits as strokes from 0 to 1, and pictures of them."""

import numpy as np
from PIL import Image, ImageDraw


def arc(x, y, radius_x, radius_y, start, end):
    angles = np.radians(np.linspace(start, end, 12))
    return list(zip(x + radius_x * np.cos(angles), y + radius_y * np.sin(angles), strict=True))


STROKES = [
    [arc(0.5, 0.5, 0.2, 0.32, -90, -460)],
    [[(0.38, 0.36), (0.54, 0.18), (0.54, 0.5), (0.54, 0.82)]],
    [[*arc(0.5, 0.35, 0.18, 0.16, -170, 40), (0.3, 0.8), (0.73, 0.8)]],
    [arc(0.48, 0.34, 0.18, 0.15, -150, 90) + arc(0.48, 0.65, 0.2, 0.16, -90, 150)],
    [[(0.42, 0.18), (0.28, 0.58), (0.75, 0.58)], [(0.6, 0.3), (0.6, 0.84)]],
    [[(0.36, 0.2), *arc(0.47, 0.63, 0.21, 0.18, -125, 140)], [(0.36, 0.2), (0.7, 0.2)]],
    [[(0.62, 0.17), (0.44, 0.32), *arc(0.5, 0.66, 0.17, 0.16, 200, -170)]],
    [[(0.28, 0.2), (0.72, 0.2), (0.44, 0.83)], [(0.42, 0.52), (0.74, 0.52)]],
    [arc(0.5, 0.33, 0.15, 0.15, 90, 450), arc(0.5, 0.65, 0.18, 0.17, -90, 270)],
    [arc(0.5, 0.35, 0.17, 0.16, 0, -360) + arc(0.49, 0.66, 0.18, 0.16, 0, 150)],
]


def picture(digit, paper="white", ink="black", side=200, pen=0.05, mode="RGB"):
    image = Image.new(mode, (side, side), paper)
    for stroke in STROKES[digit]:
        points = [(x * side, y * side) for x, y in stroke]
        ImageDraw.Draw(image).line(points, ink, max(1, round(pen * side)), joint="curve")
    return image
