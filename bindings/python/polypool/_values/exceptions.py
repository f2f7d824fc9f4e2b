"""An exception as itself, for a host that runs Python.

Pickle rebuilds one by calling its class with its `args`, which goes wrong for a constructor that
builds the message, and for a frozen class. So its state travels too, and the host takes whichever
copy has the true message.
"""

import pickle
import re
import types
from typing import Any

from .._errors import PoolError
from . import payloads
from .drafts import Collected
from .records import attempt, message_of
from .sender import ANSWERING

_ADDRESS = re.compile("0x[0-9a-f]+")
# The library cuts a message that is much longer.
_COMPARED = 2000


def _pickled(value: object) -> tuple[int, bytearray]:
    output = Collected()
    return payloads.NATIVE + payloads.write(value, "error", output, ANSWERING), output.data


def _loaded(pickled: tuple[int, bytearray]) -> Any:
    return payloads.read(pickled[0], memoryview(pickled[1]), "error")


def _members(cls: type) -> dict[str, Any]:
    """Slots, and the fields of a built-in exception."""
    return {
        name: member
        for base in cls.__mro__
        for name, member in vars(base).items()
        if isinstance(member, types.MemberDescriptorType) and not name.startswith("__")
    }


def _state_of(error: BaseException) -> tuple[Any, ...]:
    members = {}
    for name, member in _members(type(error)).items():
        try:
            value = member.__get__(error)
        except AttributeError:
            continue
        if value is not None or member.__objclass__.__module__ != "builtins":
            members[name] = value
    return type(error), vars(BaseException)["args"].__get__(error), vars(error), members


def _from_state(cls: Any, args: Any, fields: dict[str, Any], members: dict[str, Any]) -> Any:
    built_in = next(base for base in cls.__mro__ if base.__module__ == "builtins")
    error = built_in.__new__(cls, *args)
    vars(BaseException)["args"].__set__(error, args)
    vars(error).update(fields)
    for name, value in members.items():
        attempt(lambda: _members(cls)[name].__set__(error, value), None)  # noqa: B023
    return error


def preserve(error: BaseException) -> bytes:
    """Empty if it cannot be pickled."""
    standard = attempt(lambda: _pickled(error), None)
    if standard is None:
        return b""
    return pickle.dumps((standard, attempt(lambda: _pickled(_state_of(error)), None)), 5)


def _says(error: object, message: str) -> bool:
    if not isinstance(error, BaseException):
        return False
    texts = {_ADDRESS.sub("", text[:_COMPARED]) for text in (message_of(error), message)}
    return len(texts) == 1


def _prints_its_args(error: object) -> bool:
    """Then a true copy can still read differently, as when a set's order does."""
    return type(error).__str__ in (BaseException.__str__, KeyError.__str__)


def rebuild(data: memoryview, message: str) -> BaseException | None:
    standard, state = attempt(lambda: pickle.loads(data), (None, None))
    if standard is None:
        return None
    try:
        error = _loaded(standard)
    except PoolError as failure:
        if not isinstance(failure.__cause__, AttributeError):  # which a frozen class raises
            return None
        error = None
    if _says(error, message):
        return error
    error = attempt(lambda: _from_state(*_loaded(state)), None)
    return error if _says(error, message) or _prints_its_args(error) else None
