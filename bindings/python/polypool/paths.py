"""Where the C library and its headers are, for a compiler or an FFI."""

import sys
from pathlib import Path

from ._system import runtime_tree

__all__ = ["include", "library"]

_NAMES = {"win32": "polypool.dll", "darwin": "libpolypool.0.dylib"}
_tree = Path(runtime_tree())

library: Path = _tree / "lib" / _NAMES.get(sys.platform, "libpolypool.so.0")
include: Path = _tree / "include"
