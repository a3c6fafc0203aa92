"""Kernels that take image2d_t."""

import numpy as np
from formulas import LOPSIDED, REC601, SOBEL, bilinear, correlate, shifted, typed, window
from judge import HEIGHT, SECOND, WIDTH, case


@case("negative.cl", quick=True)
def negative(p):
    return 255 - p.rgb


@case("binomial.cl", border=1)
def binomial(p):
    return correlate(p.rgb, np.outer([1, 2, 1], [1, 2, 1]) / 16)


@case("integer-luma.cl", quick=True)
def integer_luma(p):
    return p.rgb @ (77, 150, 29) // 256


@case("signed-gradient.cl")
def signed_gradient(p):
    return shifted(p.rgb, 1, 0) - shifted(p.rgb, -1, 0) + 128


@case("one-channel-convolution.cl", f"filterWidth=3,filter={typed(LOPSIDED)}", border=1, quick=True)
def one_channel_convolution(p):
    return correlate(p.gray, LOPSIDED)


@case("mask-by-radius.cl", "maskSize=2")
def mask_by_radius(p):
    return window(p.rgb, 2).mean(axis=0)


# A GPU interpolates with weights of only eight bits.
@case("normalised-zoom.cl", "factor=1.5", tolerance=2)
def normalised_zoom(p):
    x, y = (p.x + 0.5 - WIDTH / 2) / 1.5, (p.y + 0.5 - HEIGHT / 2) / 1.5
    return bilinear(p.rgb, x + WIDTH / 2, y + HEIGHT / 2)


@case("normalised-sampler-argument.cl")
def normalised_sampler_argument(p):
    return p.rgb[:, ::-1]


@case("rotate.cl", "theta=0.5", tolerance=2)
def rotate(p):
    middle = complex(WIDTH, HEIGHT) / 2
    source = (p.x + 1j * p.y - middle) * np.exp(0.5j) + middle
    return bilinear(p.rgb, source.real, source.imag)


@case("crossfade.cl", "imageB=second.png,t=0.25")
def crossfade(p):
    return 0.75 * p.rgb + 0.25 * SECOND.rgb


@case("to-buffer.cl")
def to_buffer(p):
    return p.rgb.max(axis=2)


@case("opening.cl", "r=1")
def opening(p):
    return window(window(p.rgb, 1).min(axis=0), 1).max(axis=0)


@case("opening.cl", "kernel=dilate,r=2")
def dilate(p):
    return window(p.rgb, 2).max(axis=0)


@case("sobel-in-helper.cl")
def sobel_in_helper(p):
    return np.hypot(correlate(p.rgb @ REC601, SOBEL), correlate(p.rgb @ REC601, SOBEL.T))


@case("transpose.cl")
def transpose(p):
    return p.rgb.swapaxes(0, 1)
