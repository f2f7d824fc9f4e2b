"""How alike two texts are, from 0 to 1."""

import difflib


def main(texts: list[str]) -> float:
    first, second = texts
    return round(difflib.SequenceMatcher(None, first, second).ratio(), 2)
