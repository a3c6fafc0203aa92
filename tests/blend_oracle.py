"""The blend modes of W3C Compositing and Blending Level 1, for colours from 0 to 1."""

import numpy as np


def ratio(part, whole):
    return part / np.where(whole == 0, 1, whole)


def screen(b, s):
    return 1 - (1 - b) * (1 - s)


def hard_light(b, s):
    return np.where(s <= 0.5, b * (2 * s), screen(b, 2 * s - 1))


def soft_light(b, s):
    d = np.where(b <= 0.25, ((16 * b - 12) * b + 4) * b, np.sqrt(b))
    return np.where(s <= 0.5, b - (1 - 2 * s) * b * (1 - b), b + (2 * s - 1) * (d - b))


def dodge(b, s):
    return np.select([b == 0, s == 1], [0, 1], np.minimum(1, ratio(b, 1 - s)))


def lum(c):
    return (c @ [0.3, 0.59, 0.11])[..., None]


def sat(c):
    return np.ptp(c, -1, keepdims=True)


def set_lum(c, light):
    c = c + light - lum(c)
    low, high = c.min(-1, keepdims=True), c.max(-1, keepdims=True)
    c = np.where(low < 0, light + ratio((c - light) * light, light - low), c)
    return np.where(high > 1, light + ratio((c - light) * (1 - light), high - light), c)


def set_sat(c, saturation):
    return ratio(c - c.min(-1, keepdims=True), sat(c)) * saturation


MODES = {
    "normal": lambda b, s: s,
    "multiply": np.multiply,
    "screen": screen,
    "overlay": lambda b, s: hard_light(s, b),
    "darken": np.minimum,
    "lighten": np.maximum,
    "color-dodge": dodge,
    "color-burn": lambda b, s: 1 - dodge(1 - b, 1 - s),
    "hard-light": hard_light,
    "soft-light": soft_light,
    "difference": lambda b, s: np.abs(b - s),
    "exclusion": lambda b, s: b + s - 2 * b * s,
    "hue": lambda b, s: set_lum(set_sat(s, sat(b)), lum(b)),
    "saturation": lambda b, s: set_lum(set_sat(b, sat(s)), lum(b)),
    "color": lambda b, s: set_lum(s, lum(b)),
    "luminosity": lambda b, s: set_lum(b, lum(s)),
}


def blend(mode, base, top, share):
    """Of two images, premultiplied and on their scale."""
    white = np.iinfo(base.dtype).max
    b, s = base / white, top / white
    shown = (1 - b[..., 3:]) * s[..., :3] + b[..., 3:] * MODES[mode](b[..., :3], s[..., :3])
    over = np.dstack([shown * s[..., 3:], s[..., 3]])
    under = np.dstack([b[..., :3] * b[..., 3:], b[..., 3]])
    return (over * share + under * (1 - share)) * white
