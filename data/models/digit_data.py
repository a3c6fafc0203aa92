"""The data that the digit model learns from: reading it, drawing strokes, and distorting both.

Images are N x 1 x 28 x 28 tensors, from 0 for paper to 1 for ink.
"""

import gzip
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

# As in core/digits/digit-image.h.
SIDE = 28
BOX = 20
MARGIN = (SIDE - BOX) / 2
PEN_WIDTH = 2.5
CENTRE = 14.5

NO_DIGIT = 10  # as a label


class Drawings(NamedTuple):
    """Pen strokes, padded to one length by repeating the last point."""

    points: Tensor  # N x length x 2
    starts: Tensor  # N x length, true where a stroke begins
    labels: Tensor

    def pick(self, rows: slice | Tensor) -> "Drawings":
        return Drawings(self.points[rows], self.starts[rows], self.labels[rows])


def read_mnist(folder: Path, device: str) -> tuple[Tensor, Tensor]:
    """The images and labels of the training set."""

    def read(name: str, header_bytes: int) -> Tensor:
        data = bytearray(gzip.decompress((folder / name).read_bytes()))
        return torch.frombuffer(data, dtype=torch.uint8, offset=header_bytes).to(device)

    images = read("train-images-idx3-ubyte.gz", 16).view(-1, 1, SIDE, SIDE) / 255
    return images, read("train-labels-idx1-ubyte.gz", 8).long()


def read_pen_digits(folder: Path, line_count: int, device: str) -> Drawings:
    text = gzip.decompress((folder / "pen-digits-train.txt.gz").read_bytes()).decode()
    labels, rows = [], []
    for line in text.splitlines()[:line_count]:
        label, *strokes = line.split(";")
        labels.append(int(label))
        rows.append(
            [
                (*map(float, point.split(",")), float(i == 0))
                for stroke in strokes
                for i, point in enumerate(stroke.split())
            ]
        )
    length = max(map(len, rows))
    table = torch.tensor([row + row[-1:] * (length - len(row)) for row in rows], device=device)
    return Drawings(table[..., :2], table[..., 2] > 0, torch.tensor(labels, device=device))


def fit(points: Tensor) -> Tensor:
    """Puts the middle of each drawing's bounds at 0, and makes their longer side 1."""
    low, high = points.amin(1, keepdim=True), points.amax(1, keepdim=True)
    return (points - (low + high) / 2) / (high - low).amax(2, keepdim=True).clamp(min=1e-9)


def draw(drawings: Drawings, width: Tensor | float = PEN_WIDTH) -> Tensor:
    """What kl_strokes_draw() in core/digits/draw.c does. A tensor of widths is N x 1 x 1."""
    ends = fit(drawings.points) * (BOX - width)
    begins = torch.where(drawings.starts[..., None], ends, ends.roll(1, 1))
    dx, dy = (ends - begins)[:, None, None].unbind(-1)
    length_squared = (dx * dx + dy * dy).clamp(min=1e-12)
    centres = torch.arange(SIDE, device=ends.device) + 0.5

    def draw_at(origin: Tensor) -> Tensor:
        left, top = (begins + origin[:, None])[:, None, None].unbind(-1)
        x, y = centres[:, None] - left, centres[:, None, None] - top
        along = (x * dx / length_squared + y * dy / length_squared).clamp(0, 1)
        distance = torch.hypot(x - along * dx, y - along * dy).amin(-1)
        return (width / 2 + 0.5 - distance).clamp(0, 1)

    first = draw_at(torch.full_like(ends[:, 0], SIDE / 2))
    moments = torch.stack([first.sum(1) @ centres, first.sum(2) @ centres], 1)
    shift = CENTRE - moments / first.sum((1, 2))[:, None]
    return draw_at(SIDE / 2 + shift.clamp(-MARGIN, MARGIN))[:, None]


def spread(like: Tensor, *shape: int) -> Tensor:
    """Even noise from -1 to 1, of the given shape for each row of `like`."""
    return torch.rand(len(like), *shape, device=like.device) * 2 - 1


def bicubic(count: int, new_count: int, like: Tensor) -> Tensor:
    """The matrix that resamples a column. For many small images, it is far quicker than PyTorch."""
    identity = torch.eye(count, device=like.device)[None, None]
    size = (new_count, count)
    return functional.interpolate(identity, size, mode="bicubic", align_corners=True)[0, 0]


def smooth_noise(like: Tensor, channels: int, cells: int, side: int) -> Tensor:
    """N x channels x side x side, through cells x cells random values."""
    matrix = bicubic(cells, side, like)
    return torch.einsum("yi,ncij,xj->ncyx", matrix, spread(like, channels, cells, cells), matrix)


def random_matrices(strength: Tensor, turn: float, slant: float, stretch: float) -> Tensor:
    """A 2 x 2 matrix for each row: up to `turn` radians, and a log aspect ratio of `stretch`."""
    angle, shear, aspect = (spread(strength, 3) * strength.view(-1, 1)).unbind(1)
    angle, shear, aspect = angle * turn, shear * slant, (aspect * stretch).exp()
    cos, sin = angle.cos(), angle.sin()
    rows = [aspect * cos, aspect * (shear * cos - sin), sin, shear * sin + cos]
    return torch.stack(rows, 1).view(-1, 2, 2)


def draw_like_a_mouse(drawings: Drawings) -> Tensor:
    """Draws each one slanted, bent, shaky or angular, with a pen of random width."""
    points = fit(drawings.points)
    strength = spread(points, 1, 1) * 0.6 + 0.6
    # Waves across the drawing: a long one changes its proportions, and a short one is a tremor.
    for frequency, amplitude in (4, 0.08), (4, 0.05), (25, 0.02):
        phase = points @ (spread(points, 2, 2) * frequency) + spread(points, 1, 2) * torch.pi
        points = points + phase.sin() * spread(points, 1, 2) * amplitude * strength
    points = points @ random_matrices(strength, turn=0.2, slant=0.4, stretch=0.45).mT

    # The arrow keys, or a very small drawing, move in steps.
    step = 0.11 + spread(points, 1, 1) * 0.06
    points = torch.where(spread(points, 1, 1) > 0.85, (points / step).round() * step, points)

    # A fast mouse reports few positions: keep every first, second or third, and the stroke's ends.
    index = torch.arange(points.shape[1], device=points.device)
    every = torch.randint(1, 4, (len(points), 1), device=points.device)
    kept = (index % every == 0) | drawings.starts | drawings.starts.roll(-1, 1)
    points = points.take_along_dim((index * kept).cummax(1).values[..., None], 1)

    width = PEN_WIDTH * (spread(points, 1, 1) ** 3 * 0.5).exp()
    return draw(drawings._replace(points=points), width)


def displace(images: Tensor) -> Tensor:
    """Turns each image by up to 20 degrees, and moves it by up to a fifth, pixel for pixel."""
    angle = spread(images) * 0.35
    x, y = ((spread(images, 2) * SIDE / 5).round() * 2 / SIDE).unbind(1)
    placement = torch.stack([angle.cos(), -angle.sin(), x, angle.sin(), angle.cos(), y], 1)
    grid = functional.affine_grid(placement.view(-1, 2, 3), list(images.shape), align_corners=False)
    return functional.grid_sample(images, grid, "nearest", align_corners=False)


def distort(images: Tensor, most: Tensor | float) -> Tensor:
    """Turns, slants, scales, moves and warps each image, and changes the weight of its lines.

    `most` is the strength, about 1. A tensor of them is N x 1 x 1.
    """
    strength = torch.ones_like(images[:, 0, :1, :1]) * most
    matrices = random_matrices(strength, turn=0.25, slant=0.2, stretch=0.15)
    matrices = matrices * (spread(images, 1, 1) * 0.12 * strength).exp()
    placement = torch.cat([matrices, spread(images, 2, 1) * 0.15 * strength], 2)
    grid = functional.affine_grid(placement, list(images.shape), align_corners=False)
    warp = smooth_noise(images, 2, 5, SIDE) * (spread(images, 1, 1) * 0.14 * strength)[..., None]
    grid = grid + warp.permute(0, 2, 3, 1)
    # Bicubic, since bilinear would blur what a model sees sharp in use.
    images = functional.grid_sample(images, grid, "bicubic", align_corners=False).clamp(0, 1)

    weight = spread(images, 1, 1, 1) * spread(images, 1, 1, 1).abs()
    bolder = functional.max_pool2d(images, 3, stride=1, padding=1)
    lighter = -functional.max_pool2d(-images, 3, stride=1, padding=1)
    images = images.lerp(torch.where(weight > 0, bolder, lighter), weight.abs() * 0.7)
    peak = images.amax((2, 3), keepdim=True).clamp(min=0.1)
    return (images / peak * (1.05 + spread(images, 1, 1, 1) ** 3 * 0.3)).clamp(0, 1)
