"""Draws a trace as SVG, for the manual: draw_trace.py trace.json > docs/trace.svg"""

import json
import sys
from html import escape
from pathlib import Path

COLOURS = {"loading": "#e0a030", "waiting": "#d8d8d8", "running": "#4878c0"}
LEFT, WIDTH, ROW = 80, 640, 28


def box(x: float, y: float, width: float, category: str) -> str:
    place = f'x="{x:.1f}" y="{y}" width="{width:.1f}" height="{ROW - 8}"'
    return f'<rect {place} fill="{COLOURS[category]}" stroke="white"/>'


def label(x: float, y: float, text: str) -> str:
    return f'<text x="{x}" y="{y + 14}">{escape(text)}</text>'


def draw(trace: Path) -> str:
    events = json.loads(trace.read_text())["traceEvents"]
    rows = sorted((e["tid"], e["args"]["name"]) for e in events if e["name"] == "thread_name")
    slices = [event for event in events if event.get("cat") in COLOURS]
    end = max(event["ts"] + event["dur"] for event in slices)
    tops = {row: 8 + ROW * index for index, (row, _) in enumerate(rows)}
    shapes = [label(8, tops[row], name.partition(" (")[0]) for row, name in rows]
    for event in slices:
        x = LEFT + event["ts"] / end * WIDTH
        shapes.append(box(x, tops[event["tid"]], event["dur"] / end * WIDTH, event["cat"]))

    legend = 12 + ROW * len(rows)
    for index, category in enumerate(COLOURS):
        shapes.append(box(LEFT + 100 * index, legend, 20, category))
        shapes.append(label(LEFT + 100 * index + 26, legend, category))
    shapes.append(label(LEFT + WIDTH - 48, legend, f"{end / 1000:.0f} ms"))
    size = f'width="{LEFT + WIDTH + 8}" height="{legend + ROW}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>"])


if __name__ == "__main__":
    print(draw(Path(sys.argv[1])))
