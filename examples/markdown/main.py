"""Renders Markdown files with the npm package marked. Run `npm ci` here, then: main.py FILE..."""

import sys
from pathlib import Path

import polypool

texts = (Path(name).read_text(encoding="utf-8-sig") for name in sys.argv[1:])
with polypool.Pool() as pool:
    for html in pool.map(Path(__file__).parent / "render.mjs", texts, buffersize=16):
        print(html, end="")
