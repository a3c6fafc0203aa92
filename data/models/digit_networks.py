"""The digit model, and the larger networks that it learns from."""

from pathlib import Path

import torch
from digit_data import SIDE
from torch import Tensor, nn

# The name by which core/digits/classifier.c knows a model that can say "none".
OUTPUT = "log_odds_against_none"

# For each size of kernel, the channels of the convolutions. They have no padding and no pooling,
# as An, Lee, Park, Yang and So found best for MNIST (arXiv:2008.10400).
TEACHERS = {3: range(32, 177, 16), 5: range(32, 161, 32), 7: range(48, 193, 48)}


def convolution(inputs: int, outputs: int, side: int, padding: int) -> list[nn.Module]:
    layer = nn.Conv2d(inputs, outputs, side, padding=padding, bias=False)
    return [layer, nn.BatchNorm2d(outputs), nn.ReLU()]


def build_teacher(side: int) -> nn.Sequential:
    network = nn.Sequential()
    channels, width = 1, SIDE
    for outputs in TEACHERS[side]:
        network.extend(convolution(channels, outputs, side, 0))
        channels, width = outputs, width - side + 1
    return network.extend([nn.Flatten(), nn.Linear(channels * width**2, 10), nn.BatchNorm1d(10)])


def build_student(layers: str) -> nn.Sequential:
    """It gives ten logits, and then the log-odds that the image is a digit at all.

    `layers` lists the channels of each convolution, with "pool" twice to halve the image.
    """
    network = nn.Sequential()
    channels = 1
    for layer in layers.split(","):
        if layer == "pool":
            network.append(nn.MaxPool2d(2))
            continue
        side = 5 if channels == 1 else 3
        network.extend(convolution(channels, int(layer), side, side // 2))
        channels = int(layer)
    return network.extend([nn.AvgPool2d(3, stride=2), nn.Flatten(), nn.Linear(channels * 9, 11)])


class Calibrated(nn.Module):  # type: ignore[misc, unused-ignore]
    """The student's eleven numbers as ten: the log of each digit's probability over that of none.

    Their softmax is the scores, as for any other model. Their level says if it is a digit.
    """

    def __init__(self, student: nn.Module, temperature: float, goodwill: float) -> None:
        super().__init__()
        self.student, self.temperature, self.goodwill = student, temperature, goodwill

    def forward(self, images: Tensor) -> Tensor:
        logits, is_digit = self.student(images).split([10, 1], 1)
        odds: Tensor = (logits / self.temperature).log_softmax(1) + (is_digit + self.goodwill)
        return odds


def export(network: Calibrated, path: Path) -> None:
    """Batch normalisation is folded into the convolutions on the way."""
    torch.onnx.export(
        network.to("cpu", memory_format=torch.contiguous_format).eval(),
        (torch.zeros(1, 1, SIDE, SIDE),),
        path,
        input_names=["image"],
        output_names=[OUTPUT],
        dynamic_axes={"image": {0: "batch"}, OUTPUT: {0: "batch"}},
        opset_version=13,
        dynamo=False,
    )
