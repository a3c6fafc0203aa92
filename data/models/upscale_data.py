"""What the upscaler learns from: patches of photographs and of generated pictures, and the ways in
which a picture comes to be half as large. Pictures are batch x RGB x height x width, from 0 to 1.
"""

import math
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

SIDE = 96  # of a patch, before it is halved
# A camera's pixels are soft. Shrunk, a photograph has detail down to the last pixel.
SHRINKS = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8)
SHAPES = 150


def read_photo(path: Path, device: str) -> Tensor:
    pixels = torch.from_numpy(np.array(Image.open(path).convert("RGB")))
    return pixels.to(device).permute(2, 0, 1)[None] / 255


def to_levels(pictures: Tensor) -> Tensor:
    return (pictures.clamp(0, 1) * 255).round() / 255


def shrink(pictures: Tensor, factor: float) -> Tensor:
    size = [round(side / factor) for side in pictures.shape[2:]]
    return functional.interpolate(pictures, size, mode="bicubic", antialias=True)


def halve(pictures: Tensor, method: str) -> Tensor:
    """By "area", by "bicubic" as Pillow does it, or by "aliased" bicubic as OpenCV does."""
    if method == "area":
        return to_levels(functional.avg_pool2d(pictures, 2))
    if method == "bicubic":
        return to_levels(shrink(pictures, 2))
    return to_levels(functional.interpolate(pictures, scale_factor=0.5, mode="bicubic"))


def uniform(like: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    """A random number for each picture, or for each of its channels."""
    return low + (high - low) * torch.rand(len(like), channels, 1, 1, device=like.device)


def cut_patches(photo: Tensor, count: int) -> Tensor:
    """About `count`, from all sizes of the photograph. The plainer half of them is left out."""
    patches = []
    for factor in SHRINKS:
        windows = shrink(photo, factor)[0].unfold(1, SIDE, 1).unfold(2, SIDE, 1)
        wanted = 2 * count // len(SHRINKS)
        rows, columns = (torch.randint(n, (wanted,)) for n in windows.shape[1:3])
        chosen = windows[:, rows, columns].transpose(0, 1)
        patches.append(chosen[chosen.diff().abs().mean((1, 2, 3)).argsort()[wanted // 2 :]])
    return torch.cat(patches)


def shape_distance(like: Tensor) -> tuple[Tensor, Tensor]:
    """For a random ellipse, bar or ring in each picture: how far each pixel is outside it, and
    how far from its axis."""
    places = torch.arange(SIDE, device=like.device)
    x = places[None, :] - uniform(like, -10, SIDE + 10)
    y = places[:, None] - uniform(like, -10, SIDE + 10)
    angle = uniform(like, 0, math.pi) * (uniform(like, 0, 1) > 0.15)
    along, across = x * angle.cos() + y * angle.sin(), y * angle.cos() - x * angle.sin()
    length = 2 / uniform(like, 0.015, 1) ** 1.2
    width = (length * uniform(like, 0, 1) ** 2).clamp(0.3, 40)

    radius = torch.hypot(along / length, across / width) + 1e-6
    slope = torch.hypot(along / length**2, across / width**2) + 1e-6
    ellipse = (radius - 1) * radius / slope
    bar = torch.maximum(along.abs() - length, across.abs() - width)
    distance = torch.where(uniform(like, 0, 1) < 0.6, ellipse, bar)
    ring = distance.abs() - uniform(like, 0.3, 2)
    return torch.where(uniform(like, 0, 1) < 0.15, ring, distance), across


def generate(textures: Tensor) -> Tensor:
    """Shapes that fall on one another, as objects do in a scene, each with a patch's texture."""
    pictures = textures.clone()
    detail = textures - textures.mean((2, 3), keepdim=True)
    softness, contrast = uniform(pictures, 0.18, 0.5), uniform(pictures, 0.1, 0.5)
    crowding = uniform(pictures, 0.05, 1)
    for i in range(SHAPES):
        distance, across = shape_distance(pictures)
        blur = softness / uniform(pictures, 0.05, 1) ** 0.4
        cover = torch.sigmoid(-distance / blur) * (uniform(pictures, 0, 1) < crowding)
        color = 0.5 + contrast * (uniform(pictures, -0.8, 0.8) + uniform(pictures, -0.35, 0.35, 3))
        stripes = (across * uniform(pictures, 0.1, 1.5)).sin() * uniform(pictures, 0, 0.8) ** 10
        texture = detail.roll(i + 1, 0) * uniform(pictures, 0, 1) ** 2
        pictures = pictures.lerp(color + stripes + texture, cover)
    return pictures


def vary(patches: Tensor, step: int) -> Tensor:
    """Turned, flipped, and with other colours and a little grain."""
    patches = patches.rot90(step % 4, (2, 3))[:, torch.randperm(3, device=patches.device)]
    patches = patches.flip(3) if step % 8 < 4 else patches
    luma = patches.mean(1, keepdim=True)
    patches = luma.lerp(patches, uniform(patches, 0.5, 1.5)) * uniform(patches, 0.7, 1.15, 3)
    return to_levels(patches + torch.randn_like(luma) * uniform(patches, 0, 0.35) ** 4)
