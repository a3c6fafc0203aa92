#!/usr/bin/env python3
"""Draws time against width, for us, each peer and the copy, from the JSON of compare.py."""

import argparse
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

TITLES = {"box-blur": "Box blur", "gaussian-blur": "Gaussian blur"}
# Mid tones on no background, which read on a light page and on a dark one.
INK = "#808890"
COLOURS = {"Kernlens": "#3584e4", "Copy": INK, "libvips": "#26a269", "NPP": "#26a269"}
OPENCV_COLOUR = "#e66100"
WIDTH_TICKS = (2, 3, 5, 10, 25, 50, 100)
PANEL_WIDTH, PANEL_HEIGHT = 460, 370
LEFT, RIGHT, TOP, BOTTOM = 62, 350, 62, 320
LABEL_HEIGHT = 15

Lines = dict[str, dict[int, float]]


@dataclass
class LogAxis:
    least: float
    most: float
    start: float
    end: float

    def place(self, value: float) -> float:
        part = math.log(value / self.least) / math.log(self.most / self.least)
        return round(self.start + part * (self.end - self.start), 1)


def text(x: float, y: float, words: str, anchor: str = "middle", extra: str = "") -> str:
    return f'<text x="{x}" y="{y:.1f}" text-anchor="{anchor}"{extra}>{escape(words)}</text>'


def time_ticks(times: list[float]) -> list[float]:
    """Of 1 and 3 times the powers of ten, those that just enclose the times."""
    ticks = [step * 10.0**power for power in range(-4, 8) for step in (1, 3)]
    least = max(tick for tick in ticks if tick <= min(times))
    most = min(tick for tick in ticks if tick > max(times))
    return [tick for tick in ticks if least <= tick <= most]


def panel(title: str, lines: Lines, ticks: list[float]) -> Iterator[str]:
    across = LogAxis(WIDTH_TICKS[0], WIDTH_TICKS[-1], LEFT, RIGHT)
    up = LogAxis(ticks[0], ticks[-1], BOTTOM, TOP)
    middle = (LEFT + RIGHT) / 2
    grid = [f"M{LEFT} {up.place(tick)}H{RIGHT}" for tick in ticks]
    grid += [f"M{across.place(tick)} {TOP}V{BOTTOM}" for tick in WIDTH_TICKS]
    yield f'<path d="{"".join(grid)}" stroke="{INK}" stroke-opacity="0.25"/>'
    yield text(middle, TOP - 12, title, extra=' font-size="15" font-weight="bold"')
    yield text(middle, BOTTOM + 38, "Width, in pixels")
    yield from (text(across.place(tick), BOTTOM + 18, str(tick)) for tick in WIDTH_TICKS)
    yield from (text(LEFT - 6, up.place(tick) + 4, f"{tick:g}", "end") for tick in ticks)
    yield text(LEFT - 6, TOP - 12, "ms", "end")

    label_y = 0.0
    for name, times in sorted(lines.items(), key=lambda line: -line[1][max(line[1])]):
        colour = COLOURS.get(name, OPENCV_COLOUR)
        points = [(across.place(width), up.place(ms)) for width, ms in sorted(times.items())]
        style = {"Kernlens": 'stroke-width="2.5"', "Copy": 'stroke-dasharray="4 3"'}.get(name, "")
        path = " ".join(f"{x},{y}" for x, y in points)
        yield f'<polyline points="{path}" fill="none" stroke="{colour}" {style}/>'
        # Dots show where a peer was timed, if that was not everywhere.
        if len(times) < len(lines["Kernlens"]):
            yield from (f'<circle cx="{x}" cy="{y}" r="2.5" fill="{colour}"/>' for x, y in points)
        label_y = max(points[-1][1] + 4, label_y + LABEL_HEIGHT)
        yield text(RIGHT + 8, label_y, name, "start", f' fill="{colour}"')


def draw(findings: dict[str, Any]) -> str | None:
    """The SVG, unless no blur was timed."""
    panels: dict[str, Lines] = {
        title: {
            name: {int(width): ms for width, ms in times.items()}
            for name, times in findings["times"][blur].items()
            if times
        }
        for blur, title in TITLES.items()
        if blur in findings["times"]
    }
    if not panels:
        return None
    ticks = time_ticks([ms for p in panels.values() for t in p.values() for ms in t.values()])
    width = PANEL_WIDTH * len(panels)
    caption = f"{findings['size']} pixels on {findings['device']}"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" '
        f'viewBox="0 0 {width} {PANEL_HEIGHT}" font-family="sans-serif" font-size="12" '
        f'fill="{INK}" stroke-width="1.5" stroke-linejoin="round">',
        f"<title>Time against width: {escape(caption)}</title>",
        text(width / 2, 18, caption),
    ]
    for index, (title, lines) in enumerate(panels.items()):
        parts += [f'<g transform="translate({index * PANEL_WIDTH})">', *panel(title, lines, ticks)]
        parts.append("</g>")
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path)
    parser.add_argument("svg", type=Path)
    options = parser.parse_args()
    picture = draw(json.loads(options.json.read_text()))
    if not picture:
        parser.error(f"{options.json} has no times of blurs")
    options.svg.write_text(picture)


if __name__ == "__main__":
    main()
