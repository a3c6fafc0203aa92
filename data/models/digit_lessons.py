"""What the digit model is shown: scanned, drawn and generated digits, and all that is none."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from digit_data import NO_DIGIT, Drawings, displace, distort, draw_like_a_mouse
from digit_glyphs import pair_up, scribble, write_digits, write_letters
from digit_scans import chance, looks_like_a_1, scan, side_by_side, textures, turned
from torch import Tensor
from torch.nn import functional

DRAWINGS_AT_ONCE = 2000
DISTILLING = 2.0  # the temperature at which a teacher's doubts show


class Images(NamedTuple):
    images: Tensor
    labels: Tensor

    def some(self, count: int) -> "Images":
        rows = torch.randint(len(self.labels), (count,), device=self.labels.device)
        return Images(self.images[rows].float(), self.labels[rows])


class Lesson(NamedTuple):
    images: Tensor
    scores: Tensor  # N x 10, all 0 for what is no digit
    temperatures: Tensor  # N x 1: by which the logits are divided to give those


def draw_all(drawings: Drawings, copies: int = 1) -> Images:
    rows = torch.arange(len(drawings.labels), device=drawings.labels.device).repeat(copies)
    parts = [draw_like_a_mouse(drawings.pick(part)).half() for part in rows.split(DRAWINGS_AT_ONCE)]
    return Images(torch.cat(parts), drawings.labels[rows])


def no_digits(images: Tensor) -> Images:
    return Images(images, torch.full((len(images),), NO_DIGIT, device=images.device))


def sometimes_scan(images: Tensor, share: float) -> Tensor:
    return torch.where(chance(images, share), distort(scan(images), 0.25), images)


class Syllabus:
    """Strokes are costly to draw, so they are drawn once. Each lesson distorts them anew."""

    def __init__(self, mnist: Images, pen: Drawings, drawings: int) -> None:
        device = str(mnist.images.device)
        self.mnist = mnist
        self.pen = draw_all(pen, max(drawings // len(pen.labels), 1))
        self.glyphs = draw_all(write_digits(drawings // 2, device))
        self.letters = draw_all(write_letters(drawings // 2, device))
        self.scribbles = draw_all(scribble(drawings, device))
        self.pairs = draw_all(pair_up(pen, drawings // 4))
        self.turned = no_digits(turned(*mnist))

    def lesson(self, size: int, teacher: Callable[[Tensor], Tensor]) -> Lesson:
        """About `size` images. The teacher, who knows only MNIST, scores those from there."""

        def count(percent: float) -> int:
            return round(size * percent / 100)

        plain = self.mnist.some(count(46)).images
        strength = torch.rand_like(plain[:, 0, :1, :1]) * 1.2
        plain = torch.where(chance(plain, 0.25), displace(plain), distort(plain, strength))
        # Between two digits lie the doubtful cases, of which MNIST has few.
        blend = chance(plain, 0.15) * torch.rand_like(strength)[..., None] * 0.5
        plain = plain.lerp(plain.roll(1, 0), blend)
        scores = (teacher(plain) / DISTILLING).softmax(1)
        parts = [Lesson(plain, scores, torch.full_like(scores[:, :1], DISTILLING))]

        for (images, labels), distortion, scanned in (
            (self.mnist.some(count(9)), 0.6, 1),
            (self.pen.some(count(17)), 0.3, 0.3),
            (self.glyphs.some(count(7)), 0.3, 0.45),
            (self.letters.some(count(7)), 0.7, 0.2),
            (self.scribbles.some(count(6)), 0.3, 0.1),
            (self.turned.some(count(2)), 0.5, 0.2),
            (self.pairs.some(count(2)), 0.2, 0),
            (no_digits(side_by_side(self.mnist.some(count(2)).images)), 0.2, 0),
            (no_digits(textures(plain[: count(2)])), 0.2, 0.1),
        ):
            scores = functional.one_hot(labels, NO_DIGIT + 1)[:, :NO_DIGIT].float()
            images = sometimes_scan(distort(images, distortion), scanned)
            fair = (labels != NO_DIGIT) | ~looks_like_a_1(images)
            parts.append(Lesson(images[fair], scores[fair], torch.ones_like(scores[fair, :1])))
        return Lesson(*map(torch.cat, zip(*parts, strict=True)))
