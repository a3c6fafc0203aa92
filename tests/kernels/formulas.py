"""What several oracles share. Beyond its edges, a picture repeats its edge pixels."""

import numpy as np

REC601 = (0.299, 0.587, 0.114)
SOBEL = np.outer([1, 2, 1], [-1, 0, 1])
# No flip or transpose leaves this as it is.
LOPSIDED = np.array([[0.1, 0.2, 0], [0, 0.3, 0.05], [0.25, 0, 0.1]])


def typed(mask):
    """A mask as the command line takes it."""
    return "x".join(f"{value:g}" for value in np.ravel(mask))


def at(values, x, y):
    return values[np.clip(y, 0, values.shape[0] - 1), np.clip(x, 0, values.shape[1] - 1)]


def shifted(values, dx, dy):
    y, x = np.indices(values.shape[:2])
    return at(values, x + dx, y + dy)


def window(values, across, down=None):
    """Each pixel's neighbours in reading order, along a new first axis."""
    down = across if down is None else down
    return np.array(
        [shifted(values, x, y) for y in range(-down, down + 1) for x in range(-across, across + 1)]
    )


def correlate(values, mask):
    rows, columns = np.shape(mask)
    return np.tensordot(np.ravel(mask), window(values, columns // 2, rows // 2), 1)


def bilinear(rgb, x, y):
    """As OpenCL samples: the centre of the first pixel is at 0.5."""
    left, top = np.floor(x - 0.5).astype(int), np.floor(y - 0.5).astype(int)
    u, v = (x - 0.5 - left)[..., None], (y - 0.5 - top)[..., None]
    upper = at(rgb, left, top) * (1 - u) + at(rgb, left + 1, top) * u
    lower = at(rgb, left, top + 1) * (1 - u) + at(rgb, left + 1, top + 1) * u
    return upper * (1 - v) + lower * v


def counts(values):
    return np.bincount(values.astype(int).ravel(), minlength=256)


def equalised(values):
    return counts(values).cumsum()[values.astype(int)] * 255 // values.size
