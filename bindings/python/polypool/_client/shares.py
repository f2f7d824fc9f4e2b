"""`pool.share`."""

from typing import TYPE_CHECKING, Any, Generic, NoReturn, Self, TypeVar

from .. import _native as c
from .._errors import PoolError, pool_error
from .._values import mapped, payloads, shared
from .._values.sender import HostSender
from .handles import PoolHandle
from .stores import Stored

T = TypeVar("T")

_UNREAD: Any = object()


class _Sharing(HostSender):
    def refer(self, value: object) -> None:
        if type(value) is Share:
            raise pool_error(c.TP_INVALID, "a shared value cannot hold the handle of another")


# A checker lets a subclass of Any stand wherever its value could.
if TYPE_CHECKING:
    _StandIn = Any
else:
    _StandIn = object


class Share(Generic[T], _StandIn):  # type: ignore[misc]
    """Stands for a shared value, anywhere in a task's argument. `pool.share` makes one."""

    def __init__(self, pool: PoolHandle, value: T, writable: bool) -> None:
        stored, sender = Stored(pool, writable), _Sharing()
        try:
            describer = mapped.Describer(value, writable, stored.add)
            stored.describe("python", payloads.NATIVE, describer.for_python(sender))
        except PoolError:
            raise
        except Exception as error:
            path = payloads.path_to_unpicklable(value, "value", sender)
            raise payloads.bad_value(path, error) from error
        if writable and not describer.has_buffers():
            raise pool_error(c.TP_INVALID, "a writable share needs a buffer or an array")
        try:
            stored.describe(None, payloads.MSGPACK, describer.for_others(pool.value_limit))
        except PoolError as obstacle:
            stored.seal(str(obstacle))
        else:
            stored.seal(None)
        self._stored: Stored | None = stored
        self._id = stored.id
        self._value: T = _UNREAD
        self._made_from = sender.made_from
        self._uses = sender.uses

    def _open(self) -> Stored:
        if (stored := self._stored) is None:
            raise pool_error(c.TP_INVALID, "this shared value is closed")
        return stored

    def _attach(self, draft: object) -> None:
        self._open()._attach(draft)

    @property
    def value(self) -> T:
        """The value as a task gets it. Its buffers stay valid after `close`."""
        stored = self._open()
        if self._value is _UNREAD:
            self._value = shared.read_value(stored.handle)
        return self._value

    def close(self) -> None:
        """The memory goes once the tasks that were given this have ended."""
        self._stored = None
        self._value = _UNREAD

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a shared value's handle can only go to a task of its own pool")
