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


def random_matrices(like: Tensor, turn: float, slant: float, stretch: float) -> Tensor:
    """A 2 x 2 matrix for each row: up to `turn` radians, and a log aspect ratio of `stretch`."""
    angle, shear, aspect = spread(like) * turn, spread(like) * slant, (spread(like) * stretch).exp()
    cos, sin = angle.cos(), angle.sin()
    rows = [aspect * cos, aspect * (shear * cos - sin), sin, shear * sin + cos]
    return torch.stack(rows, 1).view(-1, 2, 2)


def draw_like_a_mouse(drawings: Drawings) -> Tensor:
    """Draws each one slanted, bent, shaky or angular, with a pen of random width."""
    points = fit(drawings.points)
    # Waves across the drawing: a long one changes its proportions, and a short one is a tremor.
    for frequency, amplitude in (4, 0.08), (4, 0.05), (25, 0.02):
        phase = points @ (spread(points, 2, 2) * frequency) + spread(points, 1, 2) * torch.pi
        points = points + phase.sin() * spread(points, 1, 2) * amplitude
    points = points @ random_matrices(points, turn=0.2, slant=0.35, stretch=0.4).mT

    # A fast mouse reports few positions: keep every first, second or third, and the stroke's ends.
    index = torch.arange(points.shape[1], device=points.device)
    every = torch.randint(1, 4, (len(points), 1), device=points.device)
    kept = (index % every == 0) | drawings.starts | drawings.starts.roll(-1, 1)
    points = points.take_along_dim((index * kept).cummax(1).values[..., None], 1)

    width = PEN_WIDTH * (spread(points, 1, 1) * 0.5).exp()
    return draw(drawings._replace(points=points), width)


def distort(images: Tensor, strength: float) -> Tensor:
    """Turns, slants, scales, moves and warps each image, and changes the weight of its lines."""
    matrices = random_matrices(images, 0.2 * strength, 0.2 * strength, 0.15 * strength)
    matrices = matrices * (spread(images, 1, 1) * 0.12 * strength).exp()
    placement = torch.cat([matrices, spread(images, 2, 1) * 0.12 * strength], 2)
    grid = functional.affine_grid(placement, list(images.shape), align_corners=False)
    warp = spread(images, 2, 5, 5) * spread(images, 1, 1, 1) * 0.14 * strength
    grid = grid + functional.interpolate(warp, SIDE, mode="bicubic").permute(0, 2, 3, 1)
    images = functional.grid_sample(images, grid, align_corners=False)

    weight = spread(images, 1, 1, 1) * spread(images, 1, 1, 1).abs()
    bolder = functional.max_pool2d(images, 3, stride=1, padding=1)
    lighter = -functional.max_pool2d(-images, 3, stride=1, padding=1)
    images = images.lerp(torch.where(weight > 0, bolder, lighter), weight.abs() * 0.7)
    peak = images.amax((2, 3), keepdim=True).clamp(min=0.1)
    return (images / peak * (1.1 + spread(images, 1, 1, 1) * 0.3)).clamp(0, 1)
