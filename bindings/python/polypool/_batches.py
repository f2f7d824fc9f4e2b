"""Pickles name this module."""

from typing import Any, NamedTuple


class Outcome(NamedTuple):
    """What `map` gives for each item, with the option `settle`."""

    position: int
    value: Any
    error: BaseException | None
