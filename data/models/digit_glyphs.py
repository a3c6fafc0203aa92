"""Generated handwriting: styles of digits that the data sets lack, letters, signs and scribbles.

A glyph is its strokes, with semicolons between them. A point is two figures, x and y, from 0 to 9,
and y grows downward. A stroke is made of straight lines, or is a smooth curve if it starts with ~.
"""

import torch
from digit_data import NO_DIGIT, Drawings, bicubic, fit, spread
from torch import Tensor
from torch.nn import functional

POINTS = 72  # in each drawing

DIGITS = [
    [
        "~50 22 15 28 59 77 74 61 40",
        "~40 13 16 39 68 74 61 40 22",
        "~31 14 17 49 77 73 50 21 42",
        "20 29 79 70 20",
    ],
    [
        "50 49",
        "70 29",
        "40 49; 50 59",
        "40 49 59 50 40",
        "32 50 59",
        "24 60 69",
        "15 60 59",
        "16 60 69",
        "05 70 79",
        "06 80 79",
        "17 60 69",
        "04 70 69",
        "04 80 49",
        "~05 42 70 72 65 49",
        "~06 34 52 70; 70 69",
        "~15 43 60; ~60 55 69",
        "~06 33 60 61 65 69",
        "22 50 59; 29 89",
        "14 50 59; 19 89",
    ],
    [
        "~12 30 60 72 55 19; 19 89",
        "~22 40 61 63 47 29 08 17 47 69 88",
        "~11 40 61 54 19; ~19 48 89",
        "~23 11 40 71 64 28; ~28 39 69 88",
        "20 70 74 24 29 79",
    ],
    [
        "~11 40 61 53 34; ~34 65 77 59 18",
        "~21 50 61 43; ~43 65 57 19",
        "10 70 34; ~34 64 77 59 18",
        "~21 50 71 63 44 65 77 59 29 17",
        "20 70 79 29; 34 74",
    ],
    [
        "50 06 86; 50 59",
        "60 16 86; 60 69",
        "20 15 75; 60 59",
        "40 16 86; 54 59",
        "~20 13 25 55 74; 70 69",
        "50 16 76; 63 59",
        "20 24 74; 70 79",
        "~40 22 14 35 74; 61 49",
    ],
    [
        "70 20 14; ~14 43 75 77 49 18",
        "20 24; ~24 54 76 68 39 18; 20 80",
        "~80 30 22 34 65 67 49 18",
        "31 24; ~24 54 66 58 29; 41 90",
        "70 20 24 74 79 29",
    ],
    [
        "~60 32 15 28 49 77 65 45 17",
        "~50 23 17 39 68 66 46 38",
        "~71 50 22 16 39 68 76 54 25",
        "70 20 29 79 74 24",
    ],
    [
        "10 80 39",
        "10 70 49; 25 85",
        "12 10 70 49",
        "~11 20 41 70; 70 39; 25 75",
        "13 20 70 69",
        "20 70 79",
    ],
    [
        "~61 40 21 23 55 77 49 17 35 63 61",
        "~44 22 40 62 44; ~44 17 49 77 44",
        "~60 30 22 55 68 39 27 54 80",
        "20 29 79 70 20; 24 74",
    ],
    [
        "~71 40 12 24 54 71; 71 69",
        "~72 50 21 13 35 64 72; ~72 75 68 49 18",
        "~61 40 12 34 62; ~62 66 49 28",
        "~72 40 12 25 55 72 75 57 29",
        "74 24 20 70 79 29",
    ],
]

# O, D, I, S, Z, B, G and their like are left out: only their neighbours tell them from digits.
LETTERS = {
    "A": ["09 40 89; 26 66", "19 50 79; 06 85", "~19 13 40 73 79; 15 75", "09 40 89 25 75"],
    "C": ["~81 50 12 16 49 88", "~72 60 22 06 39 87"],
    "E": ["70 10 19 79; 14 64", "10 19; 10 70; 15 65; 19 79", "~71 40 11 23 54; ~54 16 28 49 78"],
    "F": ["70 10 19; 14 64", "20 29; 10 80; 15 65"],
    "H": ["10 19; 70 79; 15 75", "10 19; 70 79; 05 84"],
    "K": ["10 19; 70 15 79", "10 19; 70 16; 34 79", "20 29; ~70 43 25; ~25 56 89"],
    "L": ["10 19 79", "~30 24 19; ~19 48 89"],
    "M": [
        "09 10 46 80 99",
        "09 20 49 70 99",
        "09 00 44 80 89",
        "~09 11 31 45; ~45 61 81 99",
    ],
    "N": ["19 10 79 70", "09 20 69 90", "10 19; ~10 45 79 84 80"],
    "P": ["10 19; ~10 50 72 54 15", "21 29; ~01 40 71 73 25"],
    "Q": ["~40 12 05 38 67 84 71 40; 46 99"],
    "R": [
        "10 19; ~10 50 72 54 14; 24 79",
        "21 29; ~01 40 71 53 25; ~25 56 89",
        "19 10; ~10 60 63 15; 15 89",
    ],
    "T": ["00 80; 40 49"],
    "U": ["~10 16 39 59 76 70", "~10 16 39 67 70; 70 89"],
    "V": ["00 49 80", "~10 36 49; ~49 64 90"],
    "W": ["00 29 43 69 90", "00 29 40 79 90", "~00 06 29 45; ~45 69 86 90"],
    "X": ["10 79; 70 19", "01 88; 80 09"],
    "Y": ["00 44 80; 44 49", "10 45; 80 29"],
    "a": ["~62 31 05 28 56 62; ~62 67 98"],
    "e": ["~15 55 73 41 14 28 59 88"],
    "f": ["~71 50 32 39; 14 64"],
    "h": ["10 19; ~17 44 65 69"],
    "k": ["10 19; 63 16 69"],
    "m": ["02 08; ~04 22 44 48; ~44 72 94 98"],
    "n": ["11 19; ~14 41 73 79"],
    "r": ["21 29; ~25 42 72"],
    "t": ["~30 37 49 68; 13 63"],
}

SIGNS = [
    "05 95",
    "06 94",
    "40 48; 04 84",
    "03 93; 06 96",
    "80 04 88",
    "00 84 08",
    "40 98 08 40",
    "19 40 79 03 83 19",
    "30 29; 70 69; 03 93; 06 96",
    "05 38 90",
    "04 94; 61 94 67",
    "~49 03 20 43; ~43 60 83 49",
    "~06 23 55 77 94",
    "~40 04 48 84 40; 33 34; 53 54; ~25 46 65",
    "09 04 40 84 89 09",
    "40 48; 12 76; 72 16",
]


def follow(controls: Tensor, count: int, smooth: bool) -> Tensor:
    """`count` points along each row of `controls`, which is N x length x 2."""
    if smooth:
        return bicubic(controls.shape[1], count, controls) @ controls
    return functional.interpolate(controls.mT, count, mode="linear", align_corners=True).mT


def join(strokes: list[Tensor], label: int) -> Drawings:
    points = torch.cat(strokes, 1)
    points = torch.cat([points, points[:, -1:].expand(-1, POINTS - points.shape[1], -1)], 1)
    starts = torch.zeros_like(points[..., 0], dtype=torch.bool)
    starts[:, torch.tensor([0] + [stroke.shape[1] for stroke in strokes[:-1]]).cumsum(0)] = True
    return Drawings(points, starts, torch.full_like(starts[:, 0], label, dtype=torch.long))


def write(glyph: str, label: int, count: int, device: str) -> Drawings:
    """Each copy has its points moved a little. Strokes that share a point nearly meet there."""
    haste = torch.rand(count, 1, 1, device=device) * 1.4
    field = torch.randn(count, 10, 10, 2, device=device) * 0.3
    strokes = []
    for stroke in glyph.split("; "):
        x, y = torch.tensor([[*map(int, p)] for p in stroke.strip("~").split()], device=device).T
        controls = (
            torch.stack([x, y], 1) + (field[:, x, y] + spread(field, len(x), 2) * 0.25) * haste
        )
        strokes.append(follow(controls, 4 * len(x) - 3, stroke.startswith("~")))
    return join(strokes, label)


def together(parts: list[Drawings]) -> Drawings:
    return Drawings(*map(torch.cat, zip(*parts, strict=True)))


def write_digits(count: int, device: str) -> Drawings:
    """About `count` of them, as many of each glyph."""
    each = count // sum(map(len, DIGITS))
    return together([write(g, d, each, device) for d, styles in enumerate(DIGITS) for g in styles])


def write_letters(count: int, device: str) -> Drawings:
    glyphs = [glyph for styles in LETTERS.values() for glyph in styles] + SIGNS
    return together([write(glyph, NO_DIGIT, count // len(glyphs), device) for glyph in glyphs])


def scribble(count: int, device: str) -> Drawings:
    """Lines through random places, random walks, wandering curls, zigzags and spirals."""
    parts = []
    like = torch.empty(count // 48, device=device)
    time = torch.linspace(0, 1, POINTS, device=device)
    for corners in 6, 7, 8, 10, 13, 18:
        for smooth in False, True:
            parts.append([follow(spread(like, corners, 2), POINTS, smooth)])
        few = max(corners // 3, 2)
        parts.append([follow(spread(like, few, 2), POINTS // 4, True) for _ in range(4)])
        parts.append([follow(spread(like, few + 2, 2), POINTS // 2, True) for _ in range(2)])
        parts.append([follow(spread(like, 4 * corners, 2).cumsum(1), POINTS, True)])

        turns = follow(spread(like, 2 * corners, 2), POINTS, True)[..., 0].cumsum(1) * 0.8
        turns = turns + spread(like, 1) * torch.pi
        parts.append([torch.stack([turns.cos(), turns.sin()], 2).cumsum(1)])

        phase = (time * (corners / 2 + spread(like, 1)) * 2 * torch.pi)[..., None]
        swing = (phase + spread(like, 1, 2) * torch.pi).sin() * spread(like, 1, 2)
        parts.append([swing + time[:, None] * spread(like, 1, 2) * 3])

        angle = time * (corners / 5 + 1.2) * 2 * torch.pi + spread(like, 1) * torch.pi
        parts.append([torch.stack([angle.cos(), angle.sin()], 2) * (time[:, None] + 0.1)])
    return together([join(strokes, NO_DIGIT) for strokes in parts])


def pair_up(drawings: Drawings, count: int) -> Drawings:
    """Two digits side by side are not one. A 1 is the hard case, so it comes often."""
    chances = torch.where(drawings.labels == 1, 4.0, 1.0)
    halves = []
    for side in -1, 1:
        half = drawings.pick(torch.multinomial(chances, count, replacement=True))
        points = fit(half.points) * (1 + spread(half.points, 1, 1) * 0.15)
        reach = points[..., 0].amax(1) + 0.1 + spread(points) * 0.1
        shift = torch.stack([side * reach, spread(points) * 0.1], 1)
        halves.append(half._replace(points=points + shift[:, None]))
    left, right = halves
    return Drawings(
        torch.cat([left.points, right.points], 1),
        torch.cat([left.starts, right.starts], 1),
        torch.full_like(left.labels, NO_DIGIT),
    )
