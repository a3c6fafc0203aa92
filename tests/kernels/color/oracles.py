"""Kernels for colour, in buffers of every layout."""

import numpy as np
from formulas import REC601, at, shifted, window
from judge import HEIGHT, SECOND, WIDTH, case


@case("rgb-to-gray.cl", quick=True)
def rgb_to_gray(p):
    return p.rgb @ (0.3, 0.6, 0.1)


@case("bgr-to-gray.cl")
def bgr_to_gray(p):
    return p.rgb @ REC601


@case("rgba-bytes-no-alpha.cl", quick=True)
def sepia(p):
    return p.rgb @ np.transpose([[0.39, 0.77, 0.19], [0.35, 0.69, 0.17], [0.27, 0.53, 0.13]])


@case("channel-count.cl", "radius=2", border=2)
def channel_count(p):
    return window(p.rgb, 2).sum(axis=0) // 25


@case("item-per-byte.cl", "amount=40")
def item_per_byte(p):
    return p.rgb + 40


@case("channel-on-third-axis.cl")
def channel_on_third_axis(p):
    return np.dstack([p.r, shifted(p.g, 1, 0), shifted(p.b, 2, 0)])


@case("planar.cl", quick=True)
def planar(p):
    return p.rgb[..., ::-1]


@case("three-buffers.cl")
def three_buffers(p):
    return p.rgb @ (30, 59, 11) // 100


@case("packed-argb.cl")
def packed_argb(p):
    return np.dstack([p.r + 40, p.g, p.b // 2])


@case("packed-helpers.cl", "iRadius=3")
def packed_helpers(p):
    return window(p.rgb, 0, 3).mean(axis=0)


@case("struct.cl")
def struct(p):
    return np.dstack([p.r, p.g, 255 - p.b])[::-1]


@case("struct-bmp.cl")
def struct_bmp(p):
    return p.rgb * (1, 0.5, 0)


@case("vload3.cl", "saturation=1.5")
def vload3(p):
    luma = (p.rgb @ REC601)[..., None]
    return luma + (p.rgb - luma) * 1.5


@case("cast-pointer.cl")
def cast_pointer(p):
    return p.rgb[:, ::-1]


@case("uchar4-to-float.cl")
def uchar4_to_float(p):
    return p.rgb.mean(axis=2)


@case("uchar4-1d.cl")
def uchar4_1d(p):
    return np.dstack([p.g, p.b, p.r])


@case("float4-tint.cl", "tint=#ff8000,strength=1.2")
def float4_tint(p):
    share = np.hypot(p.x / WIDTH - 0.5, p.y / HEIGHT - 0.5)[..., None] * 1.2
    return p.rgb + ((255, 128, 0) - p.rgb) * share


@case("float-interleaved-mask.cl", border=2)
def float_interleaved_mask(p):
    return window(p.rgb, 2).mean(axis=0)


@case("quarter-turn.cl")
def quarter_turn(p):
    return np.rot90(p.rgb, -1)


@case("resize.cl", "dstWidth=70,dstHeight=25")
def resize(p):
    y, x = np.mgrid[:25, :70]
    return at(p.rgb, x * WIDTH // 70, y * HEIGHT // 25)


@case("blend.cl", "img2=second.png,alpha=0.7", quick=True)
def blend(p):
    return 0.7 * p.rgb + 0.3 * SECOND.rgb


@case("variants.cl", "kernel=darkest")
def darkest(p):
    return p.rgb.min(axis=2)


@case("variants.cl", "kernel=pixelate,block=5", quick=True)
def pixelate(p):
    return at(p.rgb, p.x // 5 * 5, p.y // 5 * 5)
