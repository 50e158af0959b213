"""Draws saved results of the matrix as SVG, or prints their table, on standard output."""

import argparse
import math
from html import escape
from pathlib import Path

from ..errors import run_to_the_end
from .outcomes import Outcome, Results, chosen, ranked, ranking_section

_WIDTH = 900
_PLOT_LEFT, _PLOT_RIGHT = 200, 640
_TOP = 76
_ROW = 18
_MOST_TICKS = 8

_INK, _GRID = "#222", "#ddd"
_MET, _MISSED, _NO_TARGET = "#0072b2", "#d55e00", "#999"


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def _box(left: float, top: float, width: float, height: float, colour: str) -> str:
    size = f'width="{width:.1f}" height="{height:.1f}"'
    return f'<rect x="{left:.1f}" y="{top:.1f}" {size} fill="{colour}"/>'


def _legend() -> list[str]:
    keys = [(_MISSED, 12, "misses its target"), (_MET, 12, "meets it")]
    keys += [(_NO_TARGET, 12, "has none"), (_INK, 2, "target")]
    parts = []
    for place, (colour, width, meaning) in enumerate(keys):
        left = _PLOT_LEFT + 130 * place
        parts += [_box(left, 32, width, 12, colour), _text(left + width + 5, 42, meaning)]
    return parts


def draw(cells: dict[str, Outcome]) -> str:
    """A bar for each cell, from 1x to its ratio, on a logarithmic scale."""
    marks = [1, *(mark for cell in cells.values() for mark in (cell.ratio, cell.target) if mark)]
    least, most = math.floor(math.log2(min(marks))), math.floor(math.log2(max(marks))) + 1
    height = _TOP + _ROW * len(cells) + 10

    def x_of(ratio: float) -> float:
        return _PLOT_LEFT + (math.log2(ratio) - least) / (most - least) * (_PLOT_RIGHT - _PLOT_LEFT)

    title = "Tidings against the best peer, or against itself: further right is better"
    parts = [_box(0, 0, _WIDTH, height, "#fff"), _text(_PLOT_LEFT, 20, title), *_legend()]
    step = math.ceil((most - least) / _MOST_TICKS)
    for power in (power for power in range(least, most + 1) if power % step == 0):
        x, label = x_of(2**power), f"{2**power}x" if power >= 0 else f"1/{2**-power}"
        parts.append(_box(x, _TOP - 4, 1, height - _TOP - 4, _GRID if power else _INK))
        parts.append(_text(x, _TOP - 10, label, "middle"))
    for row, (name, cell) in enumerate(ranked(cells)):
        top = _TOP + _ROW * row
        left, right = sorted((x_of(1), x_of(cell.ratio)))
        colour = _NO_TARGET if cell.target is None else _MISSED if cell.missed else _MET
        parts.append(_text(_PLOT_LEFT - 10, top + 12, name, "end"))
        parts.append(_box(left, top + 3, max(right - left, 1), _ROW - 7, colour))
        if cell.target:
            parts.append(_box(x_of(cell.target) - 1, top + 1, 2, _ROW - 3, _INK))
        parts.append(_text(_PLOT_RIGHT + 50, top + 12, f"{cell.ratio:.2f}x", "end"))
        parts.append(_text(_PLOT_RIGHT + 58, top + 12, cell.against))
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}" role="img" '
            f'width="{_WIDTH}" font-family="sans-serif" font-size="12" fill="{_INK}">',
            f"<title>{title}</title>",
            *parts,
            "</svg>",
        ]
    )


def _show(given: argparse.Namespace) -> None:
    saved = Results.read(given.results).cells
    cells = {name: saved[name] for name in chosen(saved, given.cells)}
    print(ranking_section(cells) if given.table else draw(cells))


def main() -> None:
    parser = argparse.ArgumentParser("scripts/compare chart", description=__doc__)
    add = parser.add_argument
    add("results", type=Path, help="a file from scripts/compare matrix --save")
    add("--cells", default="*", metavar="A,B", help="names or patterns, such as 'shape/*'")
    add("--table", action="store_true", help="print Markdown in place of SVG")
    given = parser.parse_args()
    run_to_the_end(lambda: _show(given))


if __name__ == "__main__":
    main()
