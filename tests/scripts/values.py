"""The samples of tests/system/test_values.py, as Python holds them."""

import functools
import math
from datetime import UTC, datetime

import numpy as np

samples = {
    "null": None,
    "booleans": [True, False],
    "small_integers": [0, -1, 255, 2**31, -(2**31) - 1, 2**53 - 1],
    "large_integers": [2**53 + 1, 2**63 - 1, -(2**63)],
    "unsigned_integer": 2**64 - 1,
    "floats": [0.1, -1.5e300, 5e-324],
    "negative_zero": -0.0,
    "not_finite": [math.nan, math.inf, -math.inf],
    "text": ["", "é😀\0", "\ufeff" + "x" * 300],
    "bytes": [b"", b"\0\xff", b"text"],
    "timestamps": [datetime.fromtimestamp(seconds, UTC) for seconds in (1700000000.123, -1.5, 0)],
    "empties": {"array": [], "map": {}},
    "nulls_inside": [None, {"a": None}, None],
    "awkward_keys": {"__proto__": 1, "constructor": 2, "toJSON": 3, "": 4},
    "integer_keys": {1: "a", 2: "b"},
    "deep": functools.reduce(lambda inner, _: [inner], range(499), []),
    "typed_arrays": [
        np.array([1.5, -2], "f4"),
        np.array([7], "u1"),
        np.array([-3], "i8"),
        np.array([], "i2"),
    ],
    "matrix": np.array([[1, 4], [2, 5], [3, 6]], "i4").T,
}


def verify(name, value):
    pairs = [(value, samples[name])]
    for got, expected in pairs:
        assert type(got) is type(expected), (got, expected)
        if isinstance(got, dict):
            assert got.keys() == expected.keys(), (got, expected)
            pairs += [(got[key], expected[key]) for key in got]
        elif isinstance(got, list):
            pairs += zip(got, expected, strict=True)
        else:
            assert repr(got) == repr(expected), (got, expected)
            assert not isinstance(got, np.ndarray) or got.flags.writeable


for sample in samples:
    globals()[f"echo_{sample}"] = lambda value, name=sample: verify(name, value) or value
    globals()[f"give_{sample}"] = lambda _, name=sample: samples[name]
