"""Figures as a Markdown table and as a chart."""

import math
from dataclasses import dataclass
from statistics import median
from xml.sax.saxutils import escape

from groups import GROUPS
from rows import Row

# For each (group, contender, commit, figure), its value in each round.
Samples = dict[tuple[str, str, str | None, str], list[float]]


@dataclass
class Comparison:
    """A list is empty where there is no figure."""

    row: Row
    ours: list[float]
    peer_name: str
    peer: list[float]
    other_build: list[float]

    def times_better(self, ours: float, theirs: float) -> float:
        return ours / theirs if self.row.more_is_better else theirs / ours

    @property
    def ratio(self) -> float:
        return self.times_better(median(self.ours), median(self.peer))


def compare(row: Row, samples: Samples, commit: str | None) -> Comparison:
    def values(contender: str, figure: str, build: str | None = None) -> list[float]:
        return samples.get((row.group, contender, build, figure), [])

    if row.versus:
        contender, figure = row.versus
        candidates = {figure if contender == row.ours else contender: values(contender, figure)}
    else:
        candidates = {peer: values(peer, row.figure) for peer in GROUPS[row.group].peers}
    measured = [name for name in candidates if candidates[name]]
    choose = max if row.more_is_better else min
    best = choose(measured, key=lambda name: median(candidates[name]), default="")
    other_build = values(row.ours, row.figure, commit) if commit else []
    ours = values(row.ours, row.figure)
    return Comparison(row, ours, best, candidates.get(best, []), other_build)


def number(value: float, digits: int = 3) -> str:
    return f"{float(f'{value:.{digits}g}'):,g}"


def extremes(values: list[float], digits: int = 3) -> str:
    return f" ({number(min(values), digits)} to {number(max(values), digits)})" * (len(values) > 1)


def amount(values: list[float], unit: str) -> str:
    return f"{number(median(values))} {unit}".rstrip()


def cells(each: Comparison) -> list[str]:
    unit = each.row.unit
    ours = peer = ratio = other_build = ""
    if each.ours:
        ours = amount(each.ours, unit) + extremes(each.ours)
    if each.peer:
        peer = f"{each.peer_name}: {amount(each.peer, unit)}{extremes(each.peer)}"
    if each.ours and each.peer:
        by_round = list(map(each.times_better, each.ours, each.peer))
        ratio = f"{number(each.ratio)}×{extremes(by_round, 2)}"
    if each.other_build:
        other_build = amount(each.other_build, unit)
    if each.ours and each.other_build and median(each.ours) and median(each.other_build):
        gain = each.times_better(median(each.ours), median(each.other_build))
        other_build += f": {number(gain)}×"
    return [each.row.title.replace("__main__", "`__main__`"), ours, peer, ratio, other_build]


def table(comparisons: list[Comparison], commit: str | None) -> str:
    head = ["Case", "polypool", "Compared with", "Ratio"]
    if commit:
        head.append(f"Against {commit}")
    rows = [cells(each)[: len(head)] for each in comparisons]
    lines = [f"| {' | '.join(row)} |" for row in [head, *rows]]
    lines.insert(1, "|---" * len(head) + "|")
    return "\n".join(lines)


def chart(comparisons: list[Comparison]) -> str:
    """One bar for each ratio, on a logarithmic scale that starts from 1."""
    height = 22 * len(comparisons) + 60

    def x(ratio: float) -> int:
        return round(450 + 62 * math.log2(min(max(ratio, 0.2), 64)))

    def text(left: int, top: int, words: str, anchor: str = "start") -> str:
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
