"""Images as Kernlens makes them from pictures: of coarse scans, and of what is no digit."""

import torch
from digit_data import BOX, CENTRE, MARGIN, SIDE, smooth_noise, spread
from torch import Tensor
from torch.nn import functional

SCAN_SIDE = 16


def chance(like: Tensor, share: float) -> Tensor:
    """N x 1 x 1 x 1, true for that share of the images."""
    return torch.rand(len(like), 1, 1, 1, device=like.device) < share


def sample(images: Tensor, middle: Tensor, size: Tensor, side: int) -> Tensor:
    """A rectangle of each image as a square. Both are N x 2, in shares of the image's sides."""
    placement = torch.cat([size.diag_embed(), 2 * middle[..., None] - 1], 2)
    grid = functional.affine_grid(placement, [len(images), 1, side, side], align_corners=False)
    return functional.grid_sample(images, grid, align_corners=False)


def crop(images: Tensor, side: int, stretch: Tensor | float = 0) -> Tensor:
    """The ink with no margin. A `stretch` of 0 keeps its proportions, and 1 fills the square."""
    lows, highs = [], []
    for across in 2, 3:
        inked = (images.amax(across)[:, 0] > 0.3).float()
        lows.append(inked.argmax(1) / inked.shape[1])
        highs.append(1 - inked.flip(1).argmax(1) / inked.shape[1])
    low, high = torch.stack(lows, 1), torch.stack(highs, 1)
    size = high - low
    size = size**stretch * size.amax(1, keepdim=True) ** (1 - stretch)
    return functional.avg_pool2d(sample(images, (low + high) / 2, size, 2 * side), 2)


def frame(images: Tensor) -> Tensor:
    """Images with no margin, laid out as in MNIST."""
    centres = (torch.arange(images.shape[2], device=images.device) + 0.5) / images.shape[2]
    moments = torch.stack([images.sum(2)[:, 0] @ centres, images.sum(3)[:, 0] @ centres], 1)
    middle = moments / images.sum((2, 3)).clamp(min=1e-6) - (CENTRE - SIDE / 2) / BOX
    middle = middle.clamp(0.5 - MARGIN / BOX, 0.5 + MARGIN / BOX)
    return sample(images, middle, torch.full_like(middle, SIDE / BOX), SIDE)


def scan(images: Tensor) -> Tensor:
    """As in old collections: 16 pixels a side, often in two shades, often stretched to fill."""
    stretch = (spread(images, 1) * 1.5 + 0.8).clamp(0, 1)
    scans = crop(images, SCAN_SIDE, stretch)
    # A plain 1 would become a black square.
    solid = scans.mean((2, 3), keepdim=True) > 0.72
    scans = torch.where(solid, crop(images, SCAN_SIDE, stretch / 3), scans)
    threshold = (0.55 + spread(images, 1, 1, 1) * 0.3) * scans.amax((2, 3), keepdim=True)
    two_shades = (scans + spread(images, 1, SCAN_SIDE, SCAN_SIDE) * 0.1 > threshold).float()
    scans = frame(torch.where(chance(images, 0.6), two_shades, scans))
    # Kernlens widens thin lines.
    thinness = (1 - scans.mean((2, 3), keepdim=True) / 0.16).clamp(min=0)
    return scans.lerp(functional.max_pool2d(scans, 3, 1, 1), (thinness * 1.5).clamp(max=1))


def textures(like: Tensor) -> Tensor:
    """Blots, veins and grain: what is left of a photograph once its "paper" is removed."""
    octaves = [
        smooth_noise(like, 1, cells, 2 * BOX) * spread(like, 1, 1, 1) ** 2
        for cells in (3, 5, 8, 14, 24)
    ]
    noise = torch.stack(octaves).sum(0)
    noise = noise / noise.std((2, 3), keepdim=True)
    noise = torch.where(chance(like, 0.3), 0.8 - 2 * noise.abs(), noise)
    ink = ((noise + spread(like, 1, 1, 1) * 0.8) * spread(like, 1, 1, 1).mul(1.2).exp()).clamp(0, 1)
    # Shapes of any proportions, but not as narrow as a 1.
    size = (spread(like, 2) * torch.tensor([0.6, 1.5], device=like.device)).exp().clamp(min=1)
    ink = sample(ink, torch.full_like(size, 0.5), size, 2 * BOX)
    return frame(crop(ink, BOX))


def side_by_side(images: Tensor) -> Tensor:
    """Each digit with another at its right, touching or not: two digits are not one."""
    middle = torch.full((len(images), 2), 0.5, device=images.device)
    wide = []
    for digits, sign in (images, 1), (images.roll(1, 0), -1):
        width = (digits.amax(2) > 0.3).sum(2) / SIDE
        shift = torch.cat([sign * (width / 2 + 0.05), torch.zeros_like(width)], 1)
        shift = shift + spread(images, 2) * 0.06
        wide.append(sample(digits, middle + shift, 4 * middle, 2 * SIDE))
    pairs = frame(crop(torch.maximum(*wide), BOX))
    # Kernlens gives the lines of a wide drawing their usual width.
    return pairs.lerp(functional.max_pool2d(pairs, 3, 1, 1), spread(images, 1, 1, 1).abs() * 0.6)


def turned(images: Tensor, labels: Tensor) -> Tensor:
    """Real handwriting that is no digit. Else the model would know those by their grain alone."""

    def of(*digits: int) -> Tensor:
        return images[torch.isin(labels, torch.tensor(digits, device=labels.device))]

    lying = of(1, 3, 8)
    # In a mirror, 3 is an E, 7 an F and 9 a P.
    return torch.cat([lying.rot90(1, (2, 3)), lying.rot90(3, (2, 3)), of(3, 7, 9).flip(3)])


def looks_like_a_1(images: Tensor) -> Tensor:
    """Whether the ink lies along one upright line, as that of a narrow scribble may."""
    axis = torch.arange(SIDE, device=images.device, dtype=torch.float)
    shares = images[:, 0].float() / images.float().sum((2, 3)).clamp(min=1e-6)[..., None]

    def mean(values: Tensor) -> Tensor:
        return (shares * values).sum((1, 2), keepdim=True)

    x, y = axis - mean(axis), axis[:, None] - mean(axis[:, None])
    slant = mean(x * y) / mean(y * y).clamp(min=1e-6)
    return ((slant.abs() < 0.8) & (mean((x - slant * y) ** 2) < 2.1**2)).flatten()
