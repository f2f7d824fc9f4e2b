"""Finds rare words that look like a slip for a common one. In a long text, that takes seconds."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator


def main(lines: list[str]) -> Iterator[dict[str, int | str]]:
    words = [re.findall(r"\w{4,}", line.lower()) for line in lines]
    counts = Counter(word for line in words for word in line)
    common = [word for word, count in counts.items() if count > 1]
    for number, line in enumerate(words, 1):
        for word in line:
            if counts[word] > 1:
                continue
            for match in difflib.get_close_matches(word, common, n=1, cutoff=0.8):
                yield {"line": number, "text": f"{word}: did you mean {match}?"}
