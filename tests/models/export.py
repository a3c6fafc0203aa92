#!/usr/bin/env python3
"""Exports the three networks beside this file from PyTorch, with seeded and untrained weights.

They have the structure of models that people download, with fewer channels or layers, and take a
picture of any size. The tests and the benchmark compare Kernlens with ONNX Runtime on them.
"""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional


def sub_pixel():
    """After Shi and others, 2016: three times the size, on luma."""
    return nn.Sequential(
        nn.Conv2d(1, 32, 5, padding=2),
        nn.PReLU(32),
        nn.Conv2d(32, 32, 3, padding=1),
        nn.LeakyReLU(0.1),
        nn.Conv2d(32, 16, 3, padding=1),
        nn.Tanh(),
        nn.Conv2d(16, 9, 3, padding=1),
        nn.PixelShuffle(3),
        nn.Sigmoid(),
    )


def normalised(inputs, outputs, side=3, stride=1):
    return nn.Sequential(
        nn.ReflectionPad2d(side // 2),
        nn.Conv2d(inputs, outputs, side, stride),
        nn.InstanceNorm2d(outputs, affine=True),
    )


class Residual(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


def style():
    """After Johnson and others, 2016, with instance normalisation."""
    return nn.Sequential(
        *(normalised(3, 8, 9), nn.ReLU()),
        *(normalised(8, 16, stride=2), nn.ReLU()),
        *(normalised(16, 32, stride=2), nn.ReLU()),
        *(Residual(normalised(32, 32), nn.ReLU(), normalised(32, 32)) for _ in range(2)),
        *(nn.Upsample(scale_factor=2), normalised(32, 16), nn.ReLU()),
        *(nn.Upsample(scale_factor=2), normalised(16, 8), nn.ReLU()),
        *(nn.ReflectionPad2d(4), nn.Conv2d(8, 3, 9), nn.Sigmoid()),
    )


def twice(inputs, outputs):
    return nn.Sequential(
        *(nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()),
        *(nn.Conv2d(outputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()),
    )


class UNet(nn.Module):
    """After Ronneberger and others, 2015. Its sides must be multiples of 4. It goes up once by a
    transposed convolution and once by interpolation."""

    def __init__(self):
        super().__init__()
        self.down = nn.ModuleList([twice(3, 16), twice(16, 24), twice(24, 48)])
        self.enlarge = nn.ConvTranspose2d(48, 24, 2, stride=2)
        self.up = nn.ModuleList([twice(48, 24), twice(40, 16)])
        self.last = nn.Conv2d(16, 3, 1)

    def forward(self, x: Tensor) -> Tensor:
        full = self.down[0](x)
        half = self.down[1](functional.max_pool2d(full, 2))
        quarter = self.down[2](functional.max_pool2d(half, 2))
        x = self.up[0](torch.cat([half, self.enlarge(quarter)], 1))
        x = functional.interpolate(x, size=full.shape[2:], mode="bilinear")
        return self.last(self.up[1](torch.cat([full, x], 1))).sigmoid()


def randomise(module):
    """PyTorch's own first weights shrink the signal in each layer, which would hide errors."""
    if isinstance(module, nn.Conv2d | nn.ConvTranspose2d):
        nn.init.kaiming_normal_(module.weight, a=0.3)
    elif isinstance(module, nn.BatchNorm2d | nn.InstanceNorm2d):
        nn.init.uniform_(module.weight, 0.7, 1.3)
        nn.init.uniform_(module.bias, -0.2, 0.2)
    elif isinstance(module, nn.PReLU):
        nn.init.uniform_(module.weight, 0, 0.5)


if __name__ == "__main__":
    for name, build, channels, opset in (
        ("sub-pixel", sub_pixel, 1, 13),
        ("style", style, 3, 11),
        ("u-net", UNet, 3, 17),
    ):
        torch.manual_seed(1)
        torch.onnx.export(
            build().apply(randomise).eval(),
            (torch.zeros(1, channels, 32, 32),),
            Path(__file__).with_name(f"{name}.onnx"),
            input_names=["image"],
            output_names=["result"],
            dynamic_axes={"image": {2: "height", 3: "width"}, "result": {2: "rows", 3: "columns"}},
            opset_version=opset,
            dynamo=False,
        )
