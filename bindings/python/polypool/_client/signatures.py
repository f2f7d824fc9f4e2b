"""The types of a pool's calls, which carry those of a callable through. Only checkers read them."""

from collections.abc import AsyncGenerator, AsyncIterable, Callable, Coroutine, Iterable, Iterator
from typing import Any, Protocol, TypeAlias, TypeVar, TypeVarTuple, Unpack, overload

from .._batches import Outcome
from .keywords import MapLimits, Path, TaskKeywords

A = TypeVar("A")
B = TypeVar("B")
T = TypeVar("T")
Args = TypeVarTuple("Args")

Later: TypeAlias = Coroutine[Any, Any, T]
Items: TypeAlias = Iterable[T] | AsyncIterable[T]
TwoOrMore: TypeAlias = tuple[Iterable[Any], Iterable[Any], *tuple[Iterable[Any], ...]]
ThreeOrMore: TypeAlias = tuple[Iterable[Any], *TwoOrMore]


def typed_as(signatures: Callable[[], T]) -> Callable[[Callable[..., Any]], T]:
    """Gives a function or a method the overloads of one of the classes below."""
    return lambda function: function  # type: ignore[return-value]


# fmt: off
class Run(Protocol):
    @overload
    def __call__(self, target: Callable[[*Args], Later[T]], /, *args: *Args,
                 **options: Unpack[TaskKeywords]) -> T: ...
    @overload
    def __call__(self, target: Callable[[*Args], T], /, *args: *Args,
                 **options: Unpack[TaskKeywords]) -> T: ...
    @overload
    def __call__(self, target: Path, arg: Any = None, /,
                 **options: Unpack[TaskKeywords]) -> Any: ...


class AsyncRun(Protocol):
    @overload
    async def __call__(self, target: Callable[[*Args], Later[T]], /, *args: *Args,
                       **options: Unpack[TaskKeywords]) -> T: ...
    @overload
    async def __call__(self, target: Callable[[*Args], T], /, *args: *Args,
                       **options: Unpack[TaskKeywords]) -> T: ...
    @overload
    async def __call__(self, target: Path, arg: Any = None, /,
                       **options: Unpack[TaskKeywords]) -> Any: ...


class Broadcast(Protocol):
    @overload
    def __call__(self, target: Callable[[*Args], Later[T]], /, *args: *Args, replay: bool = False,
                 **options: Unpack[TaskKeywords]) -> list[T]: ...
    @overload
    def __call__(self, target: Callable[[*Args], T], /, *args: *Args, replay: bool = False,
                 **options: Unpack[TaskKeywords]) -> list[T]: ...
    @overload
    def __call__(self, target: Path, arg: Any = None, /, *, replay: bool = False,
                 **options: Unpack[TaskKeywords]) -> list[Any]: ...


class Stream(Protocol):
    @overload
    def __call__(self, target: Callable[[*Args], Later[Items[T]]], /, *args: *Args,
                 **options: Unpack[TaskKeywords]) -> Iterator[T]: ...
    @overload
    def __call__(self, target: Callable[[*Args], Items[T]], /, *args: *Args,
                 **options: Unpack[TaskKeywords]) -> Iterator[T]: ...
    @overload
    def __call__(self, target: Path, arg: Any = None, /,
                 **options: Unpack[TaskKeywords]) -> Iterator[Any]: ...


class AsyncStream(Protocol):
    @overload
    def __call__(self, target: Callable[[*Args], Later[Items[T]]], /, *args: *Args,
                 **options: Unpack[TaskKeywords]) -> AsyncGenerator[T, None]: ...
    @overload
    def __call__(self, target: Callable[[*Args], Items[T]], /, *args: *Args,
                 **options: Unpack[TaskKeywords]) -> AsyncGenerator[T, None]: ...
    @overload
    def __call__(self, target: Path, arg: Any = None, /,
                 **options: Unpack[TaskKeywords]) -> AsyncGenerator[Any, None]: ...


class Map(Protocol):
    """The arguments of up to two iterables are checked."""

    @overload
    def __call__(self, fn: Callable[[A], Later[T]], first: Iterable[A], /,
                 **limits: Unpack[MapLimits]) -> Iterator[T]: ...
    @overload
    def __call__(self, fn: Callable[[A], T], first: Iterable[A], /,
                 **limits: Unpack[MapLimits]) -> Iterator[T]: ...
    @overload
    def __call__(self, fn: Callable[[A, B], Later[T]], first: Iterable[A], second: Iterable[B], /,
                 **limits: Unpack[MapLimits]) -> Iterator[T]: ...
    @overload
    def __call__(self, fn: Callable[[A, B], T], first: Iterable[A], second: Iterable[B], /,
                 **limits: Unpack[MapLimits]) -> Iterator[T]: ...
    @overload
    def __call__(self, fn: Callable[..., Later[T]], *iterables: *ThreeOrMore,
                 **limits: Unpack[MapLimits]) -> Iterator[T]: ...
    @overload
    def __call__(self, fn: Callable[..., T], *iterables: *ThreeOrMore,
                 **limits: Unpack[MapLimits]) -> Iterator[T]: ...
    @overload
    def __call__(self, fn: Path, items: Iterable[Any], /,
                 **limits: Unpack[MapLimits]) -> Iterator[Any]: ...


class AsyncMap(Protocol):
    @overload
    def __call__(self, fn: Callable[[A], Later[T]], first: Items[A], /, *,
                 buffersize: int | None = None) -> AsyncGenerator[T, None]: ...
    @overload
    def __call__(self, fn: Callable[[A], T], first: Items[A], /, *,
                 buffersize: int | None = None) -> AsyncGenerator[T, None]: ...
    @overload
    def __call__(self, fn: Callable[..., Later[T]], *iterables: *TwoOrMore,
                 buffersize: int | None = None) -> AsyncGenerator[T, None]: ...
    @overload
    def __call__(self, fn: Callable[..., T], *iterables: *TwoOrMore,
                 buffersize: int | None = None) -> AsyncGenerator[T, None]: ...
    @overload
    def __call__(self, fn: Path, items: Items[Any], /, *,
                 buffersize: int | None = None) -> AsyncGenerator[Any, None]: ...


class SettlingMap(Protocol):
    def __call__(self, fn: Path | Callable[..., Any], *iterables: Iterable[Any],
                 **limits: Unpack[MapLimits]) -> Iterator[Outcome]: ...


class SettlingAsyncMap(Protocol):
    def __call__(self, fn: Path | Callable[..., Any], *iterables: Items[Any],
                 buffersize: int | None = None) -> AsyncGenerator[Outcome, None]: ...
# fmt: on
