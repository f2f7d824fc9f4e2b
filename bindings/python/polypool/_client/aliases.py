"""Every callable runs through one script. Its alias is what the library calls it instead."""

import functools
import json
import sys
from typing import Any


@functools.lru_cache(maxsize=1024)
def _option(module: str, name: str) -> str:
    file = getattr(sys.modules.get(module), "__file__", None) or module
    texts = [str(text).encode(errors="backslashreplace").decode() for text in (file, name)]
    return f', "alias": {json.dumps(texts)}}}'


def alias_of(function: Any) -> str:
    """It takes the place of the closing brace in the JSON of a task's options."""
    while isinstance(function, functools.partial):
        function = function.func
    name = getattr(function, "__qualname__", None)
    if not isinstance(name, str):
        return alias_of(type(function))
    if name.endswith("<lambda>") and hasattr(function, "__code__"):
        name += f":{function.__code__.co_firstlineno}"
    return _option(getattr(function, "__module__", None) or "builtins", name)
