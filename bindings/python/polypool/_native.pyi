"""The C ABI of polypool.h, through SWIG. Each call returns its result, then its outputs."""

from typing import Any

def __getattr__(name: str) -> Any: ...
