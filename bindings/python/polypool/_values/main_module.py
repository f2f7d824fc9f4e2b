"""`__main__` is a real module at both ends, and what it defines goes by name."""

import sys
from contextvars import ContextVar
from types import ModuleType
from typing import Any, NamedTuple, NoReturn

from .. import _native as c
from .._errors import pool_error


class Unsent:
    """In place of a global that could not cross. Many tasks never touch it, or set their own."""

    def __init__(self, why: str) -> None:
        self.__why = why

    def __reduce__(self) -> tuple[Any, ...]:
        return Unsent, (self.__why,)

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise pool_error(c.TP_BAD_VALUE, self.__why)

    __getattr__ = __call__ = __getitem__ = __setitem__ = __iter__ = __next__ = __len__ = _refuse
    __enter__ = __exit__ = __eq__ = __hash__ = __repr__ = _refuse


class Received(NamedTuple):
    """A global as the host sent it. Tasks may since have bound its name to something else."""

    version: bytes
    value: Any
    made_from: tuple[Any, ...]


received: dict[str, Received] = {}


def namespace() -> dict[str, Any]:
    return vars(sys.modules["__main__"])


def _follow(value: Any, path: list[str]) -> Any:
    for name in path:
        value = getattr(value, name)
    return value


def named(qualified_name: str) -> Any:
    top, *rest = qualified_name.split(".")
    if top in received:
        if type(received[top].value) is Unsent:
            received[top].value._refuse()
        return _follow(received[top].value, rest)
    return _follow(sys.modules["__main__"], [top, *rest])


def importable_name(value: object) -> tuple[str, str] | None:
    """The module and the qualified name under which a function or class can be found."""
    try:
        module: str = value.__module__ or ""
        name: str = getattr(value, "__qualname__", None) or value.__name__  # type: ignore[attr-defined]
        found = _follow(sys.modules[module], name.split("."))
    except Exception:
        return None
    return (module, name) if found is value else None


def exporter_of(method: Any) -> ModuleType | None:
    """The module that offers a bound method as its function, as `random` does `random`.

    Each process must use its own, not a copy of the object behind it.
    """
    owner = method.__self__
    if owner is None or isinstance(owner, ModuleType | type):
        return None
    module = sys.modules.get(type(owner).__module__)
    is_exported = getattr(module, getattr(method, "__name__", ""), None) is method
    return module if is_exported and getattr(module, "__spec__", None) else None


def context_variable(name: str, *default: object) -> object:
    return ContextVar(name, default=default[0]) if default else ContextVar(name)
