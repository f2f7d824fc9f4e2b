"""Classes that travel by value. Each is built once in a process, and never where it was defined."""

import hashlib
import os
import pickle
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from . import main_module

_ids: weakref.WeakKeyDictionary[type, bytes] = weakref.WeakKeyDictionary()
_by_id: weakref.WeakValueDictionary[bytes, type] = weakref.WeakValueDictionary()
# For each class that was built here, a fingerprint of each attribute as it last arrived.
_arrived: weakref.WeakKeyDictionary[type, dict[str, bytes | None]] = weakref.WeakKeyDictionary()


def id_of(cls: type) -> bytes:
    id = _ids.setdefault(cls, os.urandom(12))
    _by_id[id] = cls
    return id


def find(id: bytes, qualified_name: str) -> Any:
    """The host's own class, even if a notebook has since given its name to another."""
    return _by_id[id] if id in _by_id else main_module.named(qualified_name)


@contextmanager
def _without_hooks(arguments: tuple[Any, ...]) -> Iterator[None]:
    """What they do to a new class was done in the sender, and arrives with the class's state."""
    given = [part for value in arguments for part in (value if type(value) is tuple else [value])]
    classes = [getattr(part, "__origin__", part) for part in given]
    hooks = {
        (base, name): vars(base)[name]
        for cls in classes
        if isinstance(cls, type)
        for base in cls.__mro__
        if base in _arrived
        for name in (("__new__", "__init__") if issubclass(base, type) else ("__init_subclass__",))
        if name in vars(base)
    }
    for base, name in hooks:
        type.__delattr__(base, name)
    try:
        yield
    finally:
        for (base, name), hook in hooks.items():
            type.__setattr__(base, name, hook)


def make(id: bytes, name: str, make_skeleton: Callable[..., type], arguments: Any) -> type:
    if id in _by_id:
        return _by_id[id]
    with _without_hooks(arguments):
        cls = make_skeleton(*arguments)
    type.__setattr__(cls, "__qualname__", name)
    _ids[cls] = id
    _by_id[id] = cls
    _arrived[cls] = {}
    return cls


def _fingerprint(value: object) -> bytes | None:
    """None for what is always replaced."""
    if callable(value) or hasattr(type(value), "__get__"):
        return None
    try:
        return hashlib.blake2b(pickle.dumps(value, 5), digest_size=16).digest()
    except Exception:
        return None


def fill(cls: type, packed: tuple[Callable[..., None], Any, bool]) -> None:
    """Sets only what has changed in the sender, so that what tasks set here stays."""
    set_state, (attributes, rest), is_from_host = packed
    before = _arrived.get(cls)
    if before is None or (before and not is_from_host):
        return
    now = {name: _fingerprint(value) for name, value in attributes.items()}
    changed = {
        name: value
        for name, value in attributes.items()
        if now[name] is None or now[name] != before.get(name)
    }
    for name in (before.keys() - now.keys()) & vars(cls).keys():
        type.__delattr__(cls, name)
    set_state(cls, (changed, rest))
    _arrived[cls] = now
