"""What the bundled filters mean, in double precision, written apart from their MFG.

An image here is an array of rows of straight RGBA, from 0 to 1.
"""

from itertools import product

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
    gray, tone = luma(image), rgba(tone)[:3]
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
    paint = rgba(color)[:3]
    shade = smoothstep(away, size - softness / 2, size + softness / 2)[..., None] * amount / 100
    return with_colour(image, image[..., :3] * (1 - shade) + paint * shade)


def pixelate(image, size):
    def same_square(count):
        square = (np.arange(count) + 0.5) // size
        together = square[:, None] == square
        return together / together.sum(1, keepdims=True)

    return weighted(image, lambda values: oracle.separable(values, same_square))


def two_pass_blur(image, width):
    return weighted(image, lambda values: oracle.box_blur(values, width))


def bilateral(image, radius, tolerance):
    total = np.zeros_like(image)
    for x, y in product(range(-radius, radius + 1), repeat=2):
        near = shifted(image, x, y)
        apart = ((near - image)[..., :3] ** 2).mean(-1, keepdims=True) / (tolerance / 100) ** 2
        tent = (radius + 1 - abs(x)) * (radius + 1 - abs(y))
        weight = (1 - apart).clip(0) ** 2 * tent * near[..., 3:]
        total += np.dstack([near[..., :3] * weight, weight])
    return with_colour(image, total[..., :3] / np.maximum(total[..., 3:], 1e-30))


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


def boxes(values, reach, count):
    for _ in range(count):
        values = oracle.box_blur(values, reach)
    return values


def oil_paint(image, size):
    colour, alpha, reach = image[..., :3], image[..., 3:], (size + 1) // 2
    cover = np.maximum(boxes(alpha, reach, 2), 1e-30)
    mean = boxes(colour * alpha, reach, 2) / cover
    squares = boxes(colour**2 * alpha, reach, 2) / cover
    say = cover / ((squares - mean**2).sum(-1, keepdims=True) + 0.0005) ** 4
    return with_colour(image, boxes(mean * say, reach, 2) / boxes(say, reach, 2))


def rgba(text):
    return np.array(list(bytes.fromhex(text[1:].ljust(8, "f")))) / 255


def exposure(image, stops):
    c = image[..., :3]
    light = np.where(c <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4) * 2**stops
    return with_colour(
        image, np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    )


def fill(image, color):
    return np.broadcast_to(rgba(color), image.shape)


def erase(image):
    return image * 0


def surroundings(values, alpha, radius, calm_variance):
    cover = np.maximum(oracle.box_blur(alpha, radius), 1e-30)
    mean = oracle.box_blur(values * alpha, radius) / cover
    variance = oracle.box_blur(values**2 * alpha, radius) / cover - mean**2
    calm = 1 / (1 + (variance / calm_variance) ** 2)
    slope, offset, total = (oracle.box_blur(v * cover, radius) for v in (1 - calm, mean * calm, 1))
    return (slope * values + offset) / total


def shadows_highlights(image, shadows, highlights, radius):
    gray = luma(image)
    around = surroundings(gray, image[..., 3:], radius, 0.008)
    gain = 4 ** (shadows / 100 * (1 - around) ** 3 + highlights / 100 * around**3)
    lift = gain / (1 + (gain - 1) * gray)
    return with_colour(image, gray * lift + (image[..., :3] - gray) * np.sqrt(lift))


def clarity(image, amount, radius):
    gray = luma(image)
    detail = gray - surroundings(gray, image[..., 3:], radius, 0.02)
    gain = amount / (100 if amount < 0 else 60)
    return with_colour(image, image[..., :3] * (1 + gain * detail * 4 * (1 - gray)))


def dehaze(image, amount, radius, haze):
    air = rgba(haze)[:3]
    dark = (image[..., :3] / air).min(-1, keepdims=True).clip(0, 1)
    veil = np.minimum(surroundings(dark, image[..., 3:], radius, 0.004), dark + 0.05) * amount / 125
    return with_colour(image, air + (image[..., :3] - air) / (1 - veil))


def vibrance(image, amount):
    c, gray = image[..., :3], luma(image)
    red, green, blue = np.split(c, 3, -1)
    most, least = c.max(-1, keepdims=True), c.min(-1, keepdims=True)
    skin = (3 * np.minimum(red - green, green - blue) / (most - least)).clip(0, 1)
    room = np.minimum((1 - most) / (most - gray), least / (gray - least))
    push = np.minimum(amount / 100 * least / most * (1.5 - 0.75 * skin), room)
    return with_colour(image, c + (c - gray) * np.maximum(push, -1))


def black_and_white(image, reds, yellows, greens, cyans, blues, magentas):
    c = image[..., :3]
    least, middle, most = np.split(np.sort(c), 3, -1)
    pure = np.array([reds, greens, blues])[c.argmax(-1)][..., None]
    mixed = np.array([cyans, magentas, yellows])[c.argmin(-1)][..., None]
    return with_colour(image, least + ((middle - least) * mixed + (most - middle) * pure) / 100)


def smoothstep(values, low, high):
    t = ((values - low) / (high - low)).clip(0, 1)
    return 3 * t**2 - 2 * t**3


def split_toning(image, shadows, highlights, balance, amount):
    gray = luma(image)
    cool, warm = (rgba(text)[:3] - rgba(text)[:3] @ LUMA for text in (shadows, highlights))
    tint = cool + (warm - cool) * smoothstep(gray + balance / 200, 0.2, 0.8)
    return with_colour(image, image[..., :3] + tint * gray * (1 - gray) * amount / 50)


def color_to_alpha(image, color):
    paper = rgba(color)[:3]
    apart = image[..., :3] - paper
    cover = np.where(apart > 0, apart / (1 - paper), -apart / paper).max(-1, keepdims=True)
    return np.dstack([paper + apart / cover, image[..., 3:] * cover])


def bloom(image, amount, threshold, radius):
    c = image[..., :3]
    bright = c * image[..., 3:] * smoothstep(c.mean(-1, keepdims=True), threshold / 100, 1)
    glow = boxes(bright, (radius + 2) // 3, 3) * amount / 50
    return with_colour(image, 1 - (1 - c) / (1 + glow))


def drop_shadow(image, distance, angle, softness, color):
    x, y = (-round(distance * turn(angle)) for turn in (np.cos, np.sin))
    alpha = image[..., 3:]
    seen = shifted(boxes(alpha, (softness + 2) // 3, 3), x, y) * rgba(color)[3] * (1 - alpha)
    colour = (image[..., :3] * alpha + rgba(color)[:3] * seen) / np.maximum(alpha + seen, 1e-30)
    return np.dstack([colour, alpha + seen])


def square(values, radius):
    return np.stack(
        [shifted(values, x, y) for x, y in product(range(-radius, radius + 1), repeat=2)]
    )


def dilate(image, radius):
    most = square(np.minimum(image[..., :3], image[..., 3:]), radius).max(0)
    return with_colour(image, np.maximum(most, image[..., :3]))


def erode(image, radius):
    return invert(dilate(invert(image), radius))


def cubic(values, places):
    """The values at complex places, by Catmull and Rom's cubic."""
    height, width = values.shape[:2]
    total = 0
    for i, j in product(range(-1, 3), repeat=2):
        x, y = np.floor(places.real).astype(int) + i, np.floor(places.imag).astype(int) + j
        across, down = (
            np.where(t < 1, 1.5 * t**3 - 2.5 * t**2 + 1, -0.5 * t**3 + 2.5 * t**2 - 4 * t + 2)
            for t in (abs(x - places.real), abs(y - places.imag))
        )
        total += values[y.clip(0, height - 1), x.clip(0, width - 1)] * (across * down)[..., None]
    return total


def about_middle(image):
    """The middle, and each pixel's offset from it, as complex numbers."""
    height, width = image.shape[:2]
    y, x = np.mgrid[:height, :width]
    middle = complex(width - 1, height - 1) / 2
    return middle, x + 1j * y - middle


def warped(image, *places):
    return weighted(image, lambda v: np.mean([cubic(v, at) for at in places], 0)).clip(0, 1)


def lens_distortion(image, amount):
    middle, away = about_middle(image)
    bend = 1 - amount / 400 * abs(away / middle) ** 2
    rim = np.concatenate([bend[0], bend[:, 0]])
    return warped(image, middle + away * bend / rim.max())


def perspective(image, vertical, horizontal):
    middle, away = about_middle(image)
    depth = horizontal * away.real / middle.real + vertical * away.imag / middle.imag
    return warped(image, middle + away / (1 + (abs(vertical) + abs(horizontal) - depth) / 250))


def swirl(image, degrees, size):
    middle, away = about_middle(image)
    rim, count = size / 200 * min(image.shape[:2]), 1 + abs(degrees) // 200
    insides = [(1 - (abs(away) + (k + 0.5) / count - 0.5) / rim).clip(0) for k in range(count)]
    return warped(
        image, *(middle + away * np.exp(-1j * np.radians(degrees) * t**2) for t in insides)
    )


def chromatic_aberration(image, red, blue):
    middle, away = about_middle(image)
    result = image.copy()
    for channel, shift in (0, red), (2, blue):
        values = np.dstack([image[..., channel] * image[..., 3], image[..., 3]])
        near = cubic(values, middle + away * (1 - shift / abs(middle)))
        result[..., channel] += near[..., 0] - near[..., 1] * image[..., channel]
    return result.clip(0, 1)
