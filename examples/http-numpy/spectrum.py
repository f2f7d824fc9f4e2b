import numpy as np


def main(size: int) -> float:
    """The largest eigenvalue of the matrix whose entry (i, j) is the smaller of i and j."""
    if not 1 <= size <= 5000:
        raise ValueError("size must be from 1 to 5000")
    steps = np.arange(1.0, size + 1)
    return float(np.linalg.eigvalsh(np.minimum.outer(steps, steps))[-1])
