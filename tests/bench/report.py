"""Figures as a Markdown table and as a chart."""

import math
from dataclasses import dataclass
from statistics import median
from xml.sax.saxutils import escape

from cases import Row


@dataclass
class Comparison:
    row: Row
    ours: list[float]
    peer_name: str | None = None
    peer: list[float] | None = None

    @property
    def ratio(self):
        ratio = median(self.ours) / median(self.peer)
        return ratio if self.row.unit == "k/s" else 1 / ratio


def compare(row, samples):
    """With the best of its peers."""
    of = {name: figures.get(row.figure) for name, figures in samples[row.group].items()}
    if not row.peers:
        return Comparison(row, of[row.ours])
    best = (max if row.unit == "k/s" else min)(row.peers, key=lambda name: median(of[name]))
    return Comparison(row, of[row.ours], best, of[best])


def number(value, digits=3):
    return f"{float(f'{value:.{digits}g}'):,g}"


def spread(values, unit):
    middle = f"{number(median(values))} {unit}".rstrip()
    return f"{middle} ({number(min(values))} to {number(max(values))})"


def table(comparisons):
    lines = ["| Case | polypool | Best peer | Ratio | Goal |", "|---|---|---|---|---|"]
    for each in comparisons:
        row = each.row
        peer = f"{each.peer_name}: {spread(each.peer, row.unit)}" if each.peer else ""
        ratio = f"{number(each.ratio)}×" if each.peer else ""
        goal = (
            f"{number(row.goal, 2)}×{'' if each.ratio >= row.goal else ', **missed**'}"
            if row.goal
            else ""
        )
        lines.append(f"| {row.title} | {spread(each.ours, row.unit)} | {peer} | {ratio} | {goal} |")
    return "\n".join(lines)


def chart(comparisons):
    """One bar for each ratio, on a logarithmic scale that starts from 1."""
    height = 22 * len(comparisons) + 60

    def x(ratio):
        return round(450 + 62 * math.log2(min(max(ratio, 0.2), 64)))

    def text(left, top, words, anchor="start"):
        return f'<text x="{left}" y="{top}" text-anchor="{anchor}">{escape(words)}</text>'

    parts = [
        f'<rect width="880" height="{height}" fill="white"/>',
        text(x(1), 18, "times better than the best peer"),
    ]
    for mark in (0.25, 0.5, 1, 2, 4, 8, 16, 32):
        parts.append(
            f'<path d="M{x(mark)} 28V{height - 26}" stroke="{"#333" if mark == 1 else "#ddd"}"/>'
        )
        parts.append(text(x(mark), height - 10, f"{mark}×", "middle"))
    for index, each in enumerate(comparisons):
        top, (left, right) = 32 + 22 * index, sorted((x(1), x(each.ratio)))
        colour = "#2a7ab0" if each.ratio >= 1 else "#d1603d"
        parts.append(
            f'<rect x="{left}" y="{top}" width="{right - left}" height="15" fill="{colour}"/>'
        )
        parts += [
            text(295, top + 12, each.row.title, "end"),
            text(right + 5, top + 12, f"{number(each.ratio, 2)}×"),
        ]
    head = f'viewBox="0 0 880 {height}" font-family="sans-serif" font-size="13"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {head}>', *parts, "</svg>\n"])
