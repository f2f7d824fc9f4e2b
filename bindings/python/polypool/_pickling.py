"""cloudpickle, with one `__main__` for each host program.

cloudpickle gives each function of `__main__` a fresh copy of its globals, so what an initializer
or an earlier task stored there would be lost. Here they share one namespace in the worker, as
under ProcessPoolExecutor, and the host's value replaces a global only when it has changed.
"""

import functools
import hashlib
import io
import os
import pickle
import sys
import types
from collections.abc import Callable
from typing import Any

import cloudpickle

from ._scripts import new_modules

_THIS_RUN = os.urandom(8).hex()
_FINGERPRINTS = "__polypool_fingerprints__"


@functools.lru_cache(maxsize=64)
def _namespace(program: str) -> dict[str, Any]:
    return {"__name__": "__main__", "__package__": None, _FINGERPRINTS: {}}


class _MainNamespace:
    def __reduce__(self) -> tuple[Any, ...]:
        return _namespace, (getattr(sys.modules["__main__"], "__file__", _THIS_RUN),)


def _fingerprint(value: object) -> bytes | None:
    """None for what is always replaced."""
    if isinstance(value, types.FunctionType | types.ModuleType | type):
        return None
    try:
        return hashlib.blake2b(pickle.dumps(value, 5), digest_size=16).digest()
    except Exception:
        return None


def _restore(
    function: types.FunctionType, packed: tuple[Callable[..., None], Any, dict[str, bytes | None]]
) -> None:
    set_state, state, fingerprints = packed
    known = function.__globals__[_FINGERPRINTS]
    for name, fingerprint in fingerprints.items():
        if fingerprint is not None and known.get(name) == fingerprint:
            del state[1]["__globals__"][name]
    known.update(fingerprints)
    set_state(function, state)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        reduced = super().reducer_override(value)
        in_main = isinstance(value, types.FunctionType) and value.__globals__ is vars(
            sys.modules["__main__"]
        )
        if not in_main or reduced is NotImplemented:
            return reduced
        make, (code, _, *rest), state, _, _, set_state = reduced
        fingerprints = {name: _fingerprint(used) for name, used in state[1]["__globals__"].items()}
        return (
            make,
            (code, _MainNamespace(), *rest),
            (set_state, state, fingerprints),
            None,
            None,
            _restore,
        )


def dumps(value: object, prefix: bytes = b"") -> memoryview:
    # No host can import a worker's scripts, so their classes travel whole.
    while new_modules:
        cloudpickle.register_pickle_by_value(new_modules.pop())
    file = io.BytesIO()
    file.write(prefix)
    _Pickler(file, protocol=5).dump(value)
    return file.getbuffer()
