"""Kernels that share local memory within a work-group."""

import numpy as np
from formulas import shifted, window
from judge import case


@case("fixed-tile.cl")
def fixed_tile(p):
    return window(p.gray, 2).sum(axis=0) // 25


@case("tile-of-eight.cl")
def tile_of_eight(p):
    blocks = np.zeros_like(p.gray)
    np.maximum.at(blocks, (p.y // 8, p.x // 8), p.gray)
    return blocks[p.y // 8, p.x // 8]


@case("unchecked-tile.cl")
def unchecked_tile(p):
    return shifted(p.rgb, -1, 0) - shifted(p.rgb, 0, -1) + 128


@case("unchecked-with-sizes.cl")
def unchecked_with_sizes(p):
    return 255 - p.gray


@case("local-argument.cl", "filterWidth=5", quick=True)
def local_argument(p):
    return window(p.gray, 2).mean(axis=0)


@case("overlapping-tiles.cl")
def overlapping_tiles(p):
    return window(p.gray, 2).max(axis=0)


@case("tiled-transpose.cl")
def tiled_transpose(p):
    return p.rgb.swapaxes(0, 1)
