"""Kernels for one channel."""

import numpy as np
from formulas import LOPSIDED, SOBEL, at, correlate, typed, window
from judge import HEIGHT, SECOND, WIDTH, case

RELIEF = [[-2, -1, 0], [0, 2, 1], [0, 1, 2]]


@case("threshold.cl", "threshold=120")
def threshold(p):
    return 255 * (p.gray > 120)


@case("destination-first.cl", quick=True)
def destination_first(p):
    return 255 - p.gray


@case("sobel-grid-size.cl", border=1)
def sobel_grid_size(p):
    return (abs(correlate(p.gray, SOBEL)) + abs(correlate(p.gray, SOBEL.T))) // 2


@case("rows-on-first-axis.cl", border=1, quick=True)
def rows_on_first_axis(p):
    return abs(correlate(p.gray, [[0, 1, 0], [1, -4, 1], [0, 1, 0]]))


@case("float-convolution.cl", f"maskWidth=3,mask={typed(LOPSIDED)}", border=1)
def float_convolution(p):
    return correlate(p.gray, LOPSIDED)


@case("uint-box-mask.cl", "maskSize=3x3")
def uint_box_mask(p):
    return window(p.gray, 1).mean(axis=0)


@case("float-gamma-255.cl", "gamma=2.2")
def float_gamma(p):
    return 255 * (p.gray / 255) ** 2.2


@case("float-in-place.cl", "gain=1.5")
def float_in_place(p):
    return (p.gray - 127.5) * 1.5 + 127.5


@case("median-pitch.cl")
def median_pitch(p):
    return np.median(window(p.gray, 1), axis=0)


@case("item-per-row.cl")
def item_per_row(p):
    return np.maximum.accumulate(p.gray, axis=1)


@case("grid-stride.cl", "step=32")
def grid_stride(p):
    return p.gray // 32 * 32


@case("int-mask.cl", f"maske={typed(RELIEF)},teiler=3", border=1)
def int_mask(p):
    return correlate(p.gray, RELIEF) // 3


@case("rotate-by-sine.cl", "sinTheta=0.6,cosTheta=0.8")
def rotate_by_sine(p):
    dx, dy = p.x - WIDTH // 2, p.y - HEIGHT // 2
    x = np.rint(0.8 * dx + 0.6 * dy).astype(int) + WIDTH // 2
    y = np.rint(0.8 * dy - 0.6 * dx).astype(int) + HEIGHT // 2
    return at(p.gray, x, y) * ((x >= 0) & (x < WIDTH) & (y >= 0) & (y < HEIGHT))


@case("transpose.cl")
def transpose(p):
    return p.gray.T


@case("halve.cl")
def halve(p):
    even = p.gray[: HEIGHT // 2 * 2, : WIDTH // 2 * 2]
    return even.reshape(HEIGHT // 2, 2, WIDTH // 2, 2).sum(axis=(1, 3)) // 4


@case("difference.cl", "background=second.png")
def difference(p):
    return abs(p.gray - SECOND.gray)


@case("ushort.cl")
def ushort(p):
    return 255 - p.gray
