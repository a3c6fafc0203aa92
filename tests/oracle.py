"""The filters' formulas in double precision, and image files, written apart from the C code.

An image is an array of rows of RGBA, of uint8 or uint16.
"""

import numpy as np
import png
from PIL import Image


def noise(width, height, bits=8, alpha=False, seed=1):
    top = 2**bits - 1
    random = np.random.default_rng(seed)
    image = random.integers(0, top + 1, (height, width, 4))
    cover = random.integers(-top // 2, top * 3 // 2, (height, width)).clip(0, top)
    image[..., 3] = cover if alpha else top
    return image.astype(f"uint{bits}")


def noise_in_every_format():
    return [noise(47, 31, bits, alpha) for bits in (8, 16) for alpha in (False, True)]


def flat(rgba, width=40, height=30, dtype="uint16"):
    return np.full((height, width, 4), rgba, dtype)


def gray(values):
    return np.dstack([values, values, values, np.full_like(values, 65535)]).astype("uint16")


def write_png(path, image):
    height, width, _ = image.shape
    writer = png.Writer(width, height, greyscale=False, alpha=True, bitdepth=8 * image.itemsize)
    with open(path, "wb") as file:
        writer.write(file, image.reshape(height, -1))


def read_png(path):
    """Keeps 16 bits, which Pillow does not."""
    with open(path, "rb") as file:
        width, height, rows, info = png.Reader(file=file).asRGBA()
        if info["bitdepth"] < 8:
            return read(path)
        image = np.array([list(row) for row in rows], f"uint{info['bitdepth']}")
    return image.reshape(height, width, 4)


def read(path):
    return np.asarray(Image.open(path).convert("RGBA"))


def premultiplied(image):
    values = image.astype(float)
    values[..., :3] *= values[..., 3:] / np.iinfo(image.dtype).max
    return values


def matrix(inputs, taps, weights):
    """The weight of each input in each output; taps outside the image go to its edge."""
    result = np.zeros((len(taps), inputs))
    np.add.at(result, (np.arange(len(taps))[:, None], taps.clip(0, inputs - 1)), weights)
    return result


def separable(values, axis_matrix):
    down = np.tensordot(axis_matrix(values.shape[0]), values, (1, 0))
    return np.tensordot(axis_matrix(values.shape[1]), down, (1, 1)).swapaxes(0, 1)


def convolve(values, kernel):
    offsets = np.arange(len(kernel)) - len(kernel) // 2
    weights = kernel / kernel.sum()
    return separable(values, lambda n: matrix(n, np.arange(n)[:, None] + offsets, weights))


def box_blur(values, width):
    return convolve(values, np.ones(2 * width + 1))


def gaussian_blur(values, width):
    reach = 5 * width // 3
    return convolve(values, np.exp(-0.5 * (np.arange(-reach, reach + 1) / (width / 3)) ** 2))


def sharpen(values, width, amount):
    return values + amount * (values - gaussian_blur(values, width))


def grayscale(values):
    gray = values[..., :3] @ [0.2126, 0.7152, 0.0722]
    return np.dstack([gray, gray, gray, values[..., 3]])


def area_matrix(inputs, outputs):
    edges = np.linspace(0, inputs, outputs + 1)[:, None]
    covered = (edges - np.arange(inputs)).clip(0, 1)
    return np.diff(covered, axis=0) * outputs / inputs


def catmull_rom_matrix(inputs, outputs):
    centres = (np.arange(outputs) + 0.5) * inputs / outputs - 0.5
    t = centres % 1
    basis = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
    taps = np.floor(centres).astype(int)[:, None] + [-1, 0, 1, 2]
    return matrix(inputs, taps, np.stack([t**0, t, t**2, t**3], 1) @ basis)


def lanczos_matrix(inputs, outputs):
    stretch = max(inputs / outputs, 1)
    centres = (np.arange(outputs)[:, None] + 0.5) * inputs / outputs - 0.5
    taps = np.floor(centres).astype(int) + np.arange(-int(3 * stretch) - 1, int(3 * stretch) + 3)
    x = (taps - centres) / stretch
    weights = np.sinc(x) * np.sinc(x / 3) * (abs(x) < 3)
    return matrix(inputs, taps, weights / weights.sum(1, keepdims=True))


def resize(values, percent, by_area=False):
    method = area_matrix if percent <= 100 else catmull_rom_matrix
    method = method if by_area else lanczos_matrix
    return separable(values, lambda n: method(n, max(1, int(n * percent / 100 + 0.5))))


def worst_error(image, values):
    """In levels of alpha and of colour x alpha, once the values are brought into range."""
    top = np.iinfo(image.dtype).max
    alpha = values[..., 3:]
    colour = (values[..., :3] / np.maximum(alpha, 1e-30)).clip(0, 1)
    expected = np.dstack([colour * alpha.clip(0, top), alpha.clip(0, top)])
    assert image.shape == expected.shape
    return np.abs(premultiplied(image).round() - expected.round()).max()


def psnr(image, values):
    """Of the colours, in dB."""
    error = image[..., :3].astype(float) - values[..., :3]
    return 10 * np.log10(float(np.iinfo(image.dtype).max) ** 2 / max(np.mean(error**2), 1e-30))
