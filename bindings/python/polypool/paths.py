"""Where the C library and its headers are, for a compiler or an FFI."""

from pathlib import Path

__all__ = ["include", "library"]

_package = Path(__file__).resolve().parent
# A wheel holds the tree. Otherwise the tree holds this package, in lib/polypool/python.
_tree = _package / "_runtime" if (_package / "_runtime").is_dir() else _package.parents[3]

library: Path = _tree / "lib" / "libpolypool.so.0"
include: Path = _tree / "include"
