"""Python allocates an image, and JavaScript fills it in place. Usage: main.py OUTPUT.pgm"""

import sys
from pathlib import Path

import numpy as np

import polypool

HEIGHT, WIDTH = 600, 900

blank = np.zeros((HEIGHT, WIDTH), np.uint8)
with polypool.Pool() as pool, pool.share(blank, writable=True) as image:
    # A task carries only its row's number and a reference. No pixel is copied.
    rows = [{"image": image, "row": row} for row in range(HEIGHT)]
    inside = sum(pool.map(Path(__file__).parent / "mandelbrot.js", rows))
    Path(sys.argv[1]).write_bytes(f"P5 {WIDTH} {HEIGHT} 255\n".encode() + image.value.tobytes())
print(f"{inside} of {HEIGHT * WIDTH} pixels are in the Mandelbrot set")
