"""Files of several passes, and buffers that are not pictures."""

import numpy as np
from formulas import correlate, counts, equalised, shifted, typed, window
from judge import case

TAPS = [0.1, 0.2, 0.4, 0.25, 0.05]


@case("separable.cl", f"radius=2,weights={typed(TAPS)}")
def separable(p):
    return correlate(p.rgb, np.outer(TAPS, TAPS))


@case("unsharp.cl", "amount=1.5")
def unsharp(p):
    return p.gray + 1.5 * (p.gray - window(p.gray, 1).sum(axis=0) // 9)


@case("equalise.cl", quick=True)
@case("local-histogram-scan.cl")
def equalise(p):
    return equalised(p.gray)


@case("reduce-mean.cl")
def reduce_mean(p):
    return 255 * (p.gray > p.gray.sum() // p.gray.size)


@case("summed-area.cl", "r=2", border=3)
def summed_area(p):
    return window(p.gray, 2).sum(axis=0) // 25


@case("gray-then-edges.cl", border=1)
def gray_then_edges(p):
    gray = p.rgb @ (1, 2, 1) // 4
    return abs(gray - shifted(gray, 1, 1)) + abs(shifted(gray, 1, 0) - shifted(gray, 0, 1))


@case("image-histogram.cl")
def image_histogram(p):
    return np.dstack([8 * counts(channel)[channel.astype(int)] for channel in (p.r, p.g, p.b)])


@case("histogram-alone.cl")
def histogram_alone(p):
    """A kernel that writes no picture leaves it as it was."""
    return p.rgb
