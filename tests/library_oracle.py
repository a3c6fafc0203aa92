"""What the bundled filters mean, in double precision, written apart from their MFG.

An image here is an array of rows of straight RGBA, from 0 to 1.
"""

import numpy as np
import oracle

LUMA = np.array([0.2126, 0.7152, 0.0722])


def with_colour(image, colour):
    colour = np.broadcast_to(colour, image[..., :3].shape)
    return np.dstack([colour.clip(0, 1), image[..., 3]])


def luma(colour):
    return (colour[..., :3] @ LUMA)[..., None]


def shifted(image, x, y):
    """Each pixel's neighbour at that offset, or the nearest one inside the image."""
    height, width = image.shape[:2]
    rows = (np.arange(height) + y).clip(0, height - 1)
    return image[rows][:, (np.arange(width) + x).clip(0, width - 1)]


def weighted(image, average):
    """Applies a linear filter to colour × alpha."""
    mean = average(np.dstack([image[..., :3] * image[..., 3:], image[..., 3]]))
    return np.dstack([mean[..., :3] / np.maximum(mean[..., 3:], 1e-30), mean[..., 3]])


def invert(image):
    return with_colour(image, 1 - image[..., :3])


def brightness_contrast(image, brightness, contrast):
    c = image[..., :3]
    slope = 1 + contrast / 100 if contrast < 0 else 4 ** (contrast / 100)
    return with_colour(image, (c + brightness / 100 * c * (1 - c) - 0.5) * slope + 0.5)


def levels(image, black, white, gamma):
    return with_colour(
        image, np.interp(image[..., :3] * 255, [black, white], [0, 1]) ** (1 / gamma)
    )


def hue_saturation(image, hue, saturation, lightness):
    c, axis, turn = image[..., :3], np.ones(3) / np.sqrt(3), np.radians(hue)
    along = (c @ axis)[..., None] * axis
    turned = along + (c - along) * np.cos(turn) + np.cross(axis, c) * np.sin(turn)
    rich = (luma(turned) + (turned - luma(turned)) * (1 + saturation / 100)).clip(0, 1)
    return with_colour(image, rich + ((lightness > 0) - rich) * abs(lightness) / 100)


def white_balance(image, temperature, tint):
    gain = 2 ** np.array([temperature / 300, -tint / 300, -temperature / 200])
    return with_colour(image, image[..., :3] * gain / (gain @ LUMA))


def sepia(image, amount, tone):
    gray, tone = luma(image), np.array(list(bytes.fromhex(tone[1:]))) / 255
    toned = (gray + (tone - tone @ LUMA) * 4 * gray * (1 - gray)).clip(0, 1)
    return with_colour(image, image[..., :3] + (toned - image[..., :3]) * amount / 100)


def threshold(image, level, channels):
    tested = image[..., :3] if channels else luma(image)
    return with_colour(image, 1.0 * (tested >= level / 255 - 1e-12))


def posterize(image, levels):
    return with_colour(image, np.rint(image[..., :3] * (levels - 1)) / (levels - 1))


def vignette(image, amount, size, softness, center, color):
    height, width, _ = image.shape
    y, x = np.mgrid[:height, :width] + 0.5
    across, down = map(float, center.split("x"))
    away = np.hypot(x / width - across, y / height - down) / np.hypot(0.5, 0.5) * 100
    t = np.interp(away, [size - softness / 2, size + softness / 2], [0, 1])[..., None]
    paint = np.array(list(bytes.fromhex(color[1:]))) / 255
    shade = (3 * t**2 - 2 * t**3) * amount / 100
    return with_colour(image, image[..., :3] * (1 - shade) + paint * shade)


def pixelate(image, size):
    def same_square(count):
        square = (np.arange(count) + 0.5) // size
        together = square[:, None] == square
        return together / together.sum(1, keepdims=True)

    return weighted(image, lambda values: oracle.separable(values, same_square))


def two_pass_blur(image, width):
    return weighted(image, lambda values: oracle.box_blur(values, width))


def median(image, radius):
    side = min(radius, 4)
    offsets = [int(i * radius / side) for i in range(-side, side + 1)]
    result = np.rint(image * 65535)
    for x, y in (1, 0), (0, 1):
        near = np.stack([shifted(result, x * i, y * i) for i in offsets])
        order = near[..., :3].argsort(0)
        below = np.take_along_axis(near[..., [3, 3, 3]], order, 0).cumsum(0)
        middle = np.take_along_axis(order, (2 * below >= below[-1]).argmax(0)[None], 0)
        colour = np.take_along_axis(near[..., :3], middle, 0)[0]
        result = np.dstack([colour, np.ceil(near[..., 3].sum(0) / 9)])
    return with_colour(image, result[..., :3] / 65535)


def bilateral(image, radius, tolerance):
    offsets = np.arange(-radius, radius + 1)
    for x, y in (1, 0), (0, 1):
        near = np.stack([shifted(image, x * i, y * i) for i in offsets])
        apart = ((near - image)[..., :3] ** 2).mean(-1, keepdims=True) / (tolerance / 100) ** 2
        tent = (radius + 1 - abs(offsets))[:, None, None, None]
        weights = (1 - apart).clip(0) ** 2 * tent * near[..., 3:]
        colour = (near[..., :3] * weights).sum(0) / np.maximum(weights.sum(0), 1e-30)
        image = with_colour(image, np.rint(colour * 65535) / 65535)
    return image


def rise(image, x, y):
    other = shifted(image, x, y)
    return (other - image)[..., :3] * other[..., 3:]


def edges(image, width, amount, paper):
    sobel = np.outer([1, 2, 1], [-1, 0, 1]) / 4
    across, down = (
        sum(k * rise(image, (i - 1) * width, (j - 1) * width) for (j, i), k in np.ndenumerate(taps))
        for taps in (sobel, sobel.T)
    )
    strength = np.hypot(across, down) * amount
    return with_colour(image, 1 - strength if paper else strength)


def emboss(image, width, depth, light, colors):
    across = luma(rise(image, width, 0) - rise(image, -width, 0))
    down = luma(rise(image, 0, width) - rise(image, 0, -width))
    ground = image[..., :3] if colors else 128 / 255
    return with_colour(image, ground - depth * (across * np.cos(light) + down * np.sin(light)))


def oil_paint(image, size):
    colour, alpha = image[..., :3], image[..., 3:]
    cover = oracle.box_blur(alpha, size)
    mean = oracle.box_blur(colour * alpha, size) / np.maximum(cover, 1e-30)
    squares = oracle.box_blur(colour**2 * alpha, size) / np.maximum(cover, 1e-30)
    say = cover / ((squares - mean**2).sum(-1, keepdims=True) + 0.0005) ** 4
    steps = (-size, 0, size)
    total = sum(shifted(np.dstack([mean * say, say]), x, y) for x in steps for y in steps)
    return with_colour(image, total[..., :3] / np.maximum(total[..., 3:], 1e-30))
