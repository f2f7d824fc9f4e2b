def main(data: bytes) -> int:
    """As repeat.js."""
    longest = 0
    for shift in range(1, 2001):
        run = 0
        for a, b in zip(data, data[shift:], strict=False):
            run = run + 1 if a == b else 0
            if run > longest:
                longest = run
    return longest
