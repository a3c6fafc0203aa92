#!/usr/bin/env python3
"""Trains the digit model on a CUDA device, and exports it as ONNX. See digits.md.

It never uses MNIST's test set, nor the pen lines of the writers kept for the final score.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import torch
from digit_data import Drawings, displace, distort, draw, read_mnist, read_pen_digits
from digit_glyphs import scribble, write_letters
from digit_lessons import Images, Syllabus, draw_all
from digit_networks import Calibrated, build_student, build_teacher, export
from digit_scans import scan
from torch import Tensor, nn
from torch.nn import functional

DEVICE = "cuda"
PEN_LINES = 5996  # writers 1 to 24

# What --validate holds out. Each writer has about 250 lines, and the file does not say where one
# ends, so a few lines between the two parts go unused.
MNIST_TRAINING, MNIST_HELD_OUT = slice(0, 50_000), slice(50_000, None)
PEN_TRAINING, PEN_HELD_OUT = slice(0, 4490), slice(4510, None)

EPOCH = 60_000  # images
LESSON = 250_000  # likewise; each is gone through three times

Batch = tuple[Tensor, ...]  # images, and what the loss needs


def train(
    network: nn.Module, batches: Iterator[Batch], steps: int, loss_of: Callable[..., Tensor]
) -> None:
    """A step is too little work to keep a GPU busy, so one is recorded, and then replayed."""
    network.to(DEVICE, memory_format=torch.channels_last).train()
    rate = torch.tensor(0.0, device=DEVICE)
    optimizer = torch.optim.AdamW(
        network.parameters(), rate, (0.9, 0.99), weight_decay=0.03, fused=True, capturable=True
    )
    recorded = [part.clone() for part in next(batches)]

    def step() -> Tensor:
        optimizer.zero_grad()
        with torch.autocast(DEVICE, torch.bfloat16, cache_enabled=False):
            outputs = network(recorded[0])
        loss = loss_of(outputs.float(), *recorded[1:])
        loss.backward()
        optimizer.step()
        return loss.detach()

    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph):
        loss = step()
    for done in range(steps):
        for place, part in zip(recorded, next(batches), strict=True):
            place.copy_(part)
        rate.fill_(4e-3 * min(20 * done / steps, 1 - done / steps))
        graph.replay()
        if (done + 1) % (steps // 4) == 0:
            print(f"step {done + 1} of {steps}: loss {loss.item():.4f}", flush=True)
    network.eval()


def shuffled(parts: Batch, size: int) -> Iterator[Batch]:
    order = torch.randperm(len(parts[0]), device=DEVICE)[: len(parts[0]) // size * size]
    return zip(*(part[order].split(size) for part in parts), strict=True)


def infer(network: nn.Module, images: Tensor) -> Tensor:
    with torch.no_grad(), torch.autocast(DEVICE, torch.float16):
        return torch.cat([network(part) for part in images.split(4000)]).float()


def train_teachers(mnist: Images, epochs: int) -> Callable[[Tensor], Tensor]:
    """Returns the mean of their logits. They see different pictures, so they err differently."""

    def batches(vary: Callable[[Tensor], Tensor]) -> Iterator[Batch]:
        while True:
            yield from shuffled((vary(mnist.images), mnist.labels), 256)

    def warp(images: Tensor) -> Tensor:
        return distort(images, torch.rand_like(images[:, 0, :1, :1]) + 0.4)

    teachers = []
    for side, vary in (3, displace), (5, displace), (7, displace), (5, warp):
        teachers.append(build_teacher(side))
        train(teachers[-1], batches(vary), epochs * EPOCH // 256, functional.cross_entropy)
    return lambda images: torch.stack([infer(teacher, images) for teacher in teachers]).mean(0)


def student_loss(outputs: Tensor, scores: Tensor, temperatures: Tensor) -> Tensor:
    """What is no digit gets a slight pull to ten equal scores."""
    logits, odds = outputs.split([10, 1], 1)
    is_digit = scores.sum(1, keepdim=True)
    wanted = scores + (1 - is_digit) * 0.003
    which = -(wanted * (logits / temperatures).log_softmax(1) * temperatures).sum(1).mean()
    return which + 0.5 * functional.binary_cross_entropy_with_logits(odds, is_digit)


def train_student(
    syllabus: Syllabus, teacher: Callable[[Tensor], Tensor], layers: str, epochs: int
) -> nn.Module:
    def batches() -> Iterator[Batch]:
        while True:
            lesson = syllabus.lesson(LESSON, teacher)
            for _ in range(3):
                yield from shuffled(lesson, 1024)

    student = build_student(layers)
    train(student, batches(), epochs * EPOCH // 1024, student_loss)
    return student


def validate(student: nn.Module, mnist: Images, pen: Drawings) -> None:
    """Prints what it takes to choose the layers, the temperature and the goodwill."""
    mouse = draw_all(pen, 10).some(15_000)
    sets = {
        "MNIST": mnist,
        "pen": Images(draw(pen), pen.labels),
        "pen, like a mouse": mouse,
        "MNIST, scanned": Images(scan(mnist.images), mnist.labels),
        "pen, scanned": Images(scan(mouse.images), mouse.labels),
        "letters": draw_all(write_letters(10_000, DEVICE)).some(10_000),
        "scribbles": draw_all(scribble(10_000, DEVICE)).some(10_000),
    }
    for name, (images, labels) in sets.items():
        logits, odds = infer(student, images).split([10, 1], 1)
        none = {goodwill: int((odds + goodwill < 0).sum()) for goodwill in range(4)}
        print(f"{name}: {len(labels)} images; none by goodwill {none}")
        if labels.max() < 10:
            losses = {
                temperature: round(float(functional.cross_entropy(logits / temperature, labels)), 4)
                for temperature in (0.6, 0.7, 0.8, 0.9, 1, 1.2, 1.5)
            }
            print(f"  {int((logits.argmax(1) != labels).sum())} wrong; by temperature {losses}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mnist", type=Path, help="the folder of MNIST's gzipped IDX files")
    parser.add_argument("pen_digits", type=Path, help="the folder of pen-digits-train.txt.gz")
    parser.add_argument("--output", type=Path, default=Path(__file__).with_name("digits.onnx"))
    parser.add_argument("--validate", action="store_true", help="hold out some data, and score it")
    parser.add_argument("--layers", default="32,pool,64,64,pool,80,80,96")
    parser.add_argument("--epochs", type=int, default=1200, help=f"of {EPOCH} images")
    parser.add_argument("--teacher-epochs", type=int, default=60)
    parser.add_argument("--drawings", type=int, default=400_000, help="of each kind of strokes")
    parser.add_argument("--temperature", type=float, default=1.0, help="divides the logits")
    parser.add_argument("--goodwill", type=float, default=1.5, help="adds to a digit's log-odds")
    parser.add_argument("--seed", type=int, default=1)
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    torch.manual_seed(args.seed)
    torch.backends.cudnn.benchmark = True

    images, labels = read_mnist(args.mnist, DEVICE)
    drawings = read_pen_digits(args.pen_digits, PEN_LINES, DEVICE)
    mnist_rows, pen_rows = (MNIST_TRAINING, PEN_TRAINING) if args.validate else (slice(None),) * 2
    mnist = Images(images[mnist_rows], labels[mnist_rows])
    syllabus = Syllabus(mnist, drawings.pick(pen_rows), args.drawings)
    teacher = train_teachers(mnist, args.teacher_epochs)
    student = train_student(syllabus, teacher, args.layers, args.epochs)

    if args.validate:
        held_out = Images(images[MNIST_HELD_OUT], labels[MNIST_HELD_OUT])
        print("teachers:", int((teacher(held_out.images).argmax(1) != held_out.labels).sum()))
        validate(student, held_out, drawings.pick(PEN_HELD_OUT))
    export(Calibrated(student, args.temperature, args.goodwill), args.output)


if __name__ == "__main__":
    main()
