"""A label says what a task needs beside its argument: its function, and the globals it uses.

It is a pickle of `Contents` as plain tuples, or else the id of a share that holds one. A worker
reads each label once, and knows it by its id afterwards.
"""

import struct
from typing import Any, NamedTuple

FOOTER = struct.Struct("=IQ")  # the label's size and id
SHARE_ID_SIZE = 8

# A format, and the value's bytes or the id of a share that holds them.
Encoded = tuple[int, bytes | int]


class Globals(NamedTuple):
    """Those that hold parts of each other, and so travel together."""

    names: tuple[str, ...]
    version: bytes
    made_from: tuple[str, ...]
    values: Encoded


class Contents(NamedTuple):
    interpreter: str
    path: list[str]
    reloads: tuple[tuple[str, int], ...]  # see `_client.reloads`
    log_levels: dict[str, int] | None  # under `forward_logs`
    module_attributes: dict[str, Any]
    globals: list[Any]  # each after those that it is made from
    absent: list[str]  # names that the code uses, and that the host has no global for
    function: Encoded | None
    # False if a task could change the function's own state, so that each needs a copy.
    is_reusable: bool
    initializer: bytes | None  # another label
