"""Each task first adds its number to the file that the variable LOG names."""

import os
import sys
from pathlib import Path


def main(task):
    with open(os.environ["LOG"], "a") as log:
        print(task["n"], file=log)
    if "says" in task:
        print(task["says"], 1)
    if "gate" in task and Path(task["gate"]).exists():
        Path(task["gate"]).read_bytes()
    if "says" in task:
        print(task["says"], 2, file=sys.stderr)
    if "needs" in task and not Path(task["needs"]).exists():
        raise ValueError("not yet")
    return task["n"] * 10


def encode(text):
    return text.encode("utf-16-le")
