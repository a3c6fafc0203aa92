#!/usr/bin/env python3
"""Trains the digit model on MNIST and pen strokes, and exports it as ONNX. See digits.md.

It never uses MNIST's test set, nor the pen lines of the writers kept for the final score.
"""

import argparse
from pathlib import Path

import torch
from digit_data import SIDE, Drawings, distort, draw, draw_like_a_mouse, read_mnist, read_pen_digits
from torch import Tensor, nn

PEN_LINES = 5996  # writers 1 to 24

# What --validate holds out. Each writer has about 250 lines, and the file does not say where one
# ends, so a few lines between the two parts go unused.
MNIST_TRAINING, MNIST_HELD_OUT = slice(0, 50_000), slice(50_000, None)
PEN_TRAINING, PEN_HELD_OUT = slice(0, 4490), slice(4510, None)

BATCH = 512
PEN_IMAGES_PER_EPOCH = 24_000
DRAWINGS_AT_ONCE = 500


def build_network(layers: str) -> nn.Sequential:
    """`layers` lists the channels of each convolution, with "pool" twice to halve the image."""
    network = nn.Sequential()
    channels = 1
    for layer in layers.split(","):
        if layer == "pool":
            network.append(nn.MaxPool2d(2))
            continue
        side = 5 if channels == 1 else 3
        network.append(nn.Conv2d(channels, int(layer), side, padding=side // 2, bias=False))
        channels = int(layer)
        network.extend([nn.BatchNorm2d(channels), nn.ReLU()])
    network.extend([nn.AvgPool2d(3, stride=2), nn.Flatten(), nn.Dropout(0.2)])
    return network.append(nn.Linear(channels * 3 * 3, 10))


def draw_variants(drawings: Drawings, copies: int) -> tuple[Tensor, Tensor]:
    """The images and labels of many different copies of each drawing."""
    rows = torch.arange(len(drawings.labels), device=drawings.labels.device).repeat(copies)
    images = [draw_like_a_mouse(drawings.pick(part)) for part in rows.split(DRAWINGS_AT_ONCE)]
    return torch.cat(images), drawings.labels[rows]


def train(
    network: nn.Module,
    mnist: tuple[Tensor, Tensor],
    pen: tuple[Tensor, Tensor],
    epochs: int,
    distortion: float,
) -> None:
    device = mnist[0].device
    steps = (len(mnist[0]) + PEN_IMAGES_PER_EPOCH) // BATCH
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, epochs * steps, pct_start=0.1)
    loss_of = nn.CrossEntropyLoss(label_smoothing=0.05)

    network.train()
    for epoch in range(1, epochs + 1):
        chosen = torch.randint(len(pen[0]), (PEN_IMAGES_PER_EPOCH,), device=device)
        # The pen images are distorted already. The last epochs are closer to real data.
        strength = distortion * (0.5 if epoch > 0.9 * epochs else 1)
        images = torch.cat([distort(mnist[0], strength), distort(pen[0][chosen], strength / 2)])
        labels = torch.cat([mnist[1], pen[1][chosen]])
        for rows in torch.randperm(len(images), device=device).split(BATCH)[:steps]:
            with torch.autocast("cuda", torch.bfloat16, enabled=device.type == "cuda"):
                loss = loss_of(network(images[rows]), labels[rows])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
        if epoch % 10 == 0:
            print(f"epoch {epoch}: loss {loss.item():.3f}", flush=True)
    network.eval()


def report(network: nn.Module, name: str, images: Tensor, labels: Tensor) -> None:
    with torch.no_grad():
        wrong = int((network(images).argmax(1) != labels).sum())
    print(f"{name}: {wrong} wrong of {len(labels)}, {1 - wrong / len(labels):.2%}")


def export(network: nn.Module, path: Path) -> None:
    """Batch normalisation is folded into the convolutions on the way."""
    torch.onnx.export(
        network.to("cpu", memory_format=torch.contiguous_format),
        (torch.zeros(1, 1, SIDE, SIDE),),
        path,
        input_names=["image"],
        output_names=["logits"],
        dynamic_axes={"image": {0: "batch"}, "logits": {0: "batch"}},
        opset_version=13,
        dynamo=False,
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mnist", type=Path, help="the folder of MNIST's gzipped IDX files")
    parser.add_argument("pen_digits", type=Path, help="the folder of pen-digits-train.txt.gz")
    parser.add_argument("--output", type=Path, default=Path(__file__).with_name("digits.onnx"))
    parser.add_argument("--validate", action="store_true", help="hold out some data, and score it")
    parser.add_argument("--layers", default="32,pool,48,48,pool,96,96")
    parser.add_argument("--epochs", type=int, default=200)
    parser.add_argument("--distortion", type=float, default=1.0, help="0 for none")
    parser.add_argument("--copies", type=int, default=50, help="variants of each pen drawing")
    parser.add_argument("--seed", type=int, default=1)
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(args.seed)
    torch.backends.cudnn.benchmark = True

    images, labels = read_mnist(args.mnist, device)
    drawings = read_pen_digits(args.pen_digits, PEN_LINES, device)
    mnist_rows, pen_rows = (MNIST_TRAINING, PEN_TRAINING) if args.validate else (slice(None),) * 2
    pen = draw_variants(drawings.pick(pen_rows), args.copies)
    network = build_network(args.layers).to(device, memory_format=torch.channels_last)
    train(network, (images[mnist_rows], labels[mnist_rows]), pen, args.epochs, args.distortion)

    if args.validate:
        held_out = drawings.pick(PEN_HELD_OUT)
        report(network, "MNIST", images[MNIST_HELD_OUT], labels[MNIST_HELD_OUT])
        report(network, "pen", draw(held_out), held_out.labels)
        report(network, "pen, like a mouse", *draw_variants(held_out, 10))
    export(network, args.output)


if __name__ == "__main__":
    main()
