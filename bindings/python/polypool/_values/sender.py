"""What encoding a value needs to know about its journey."""

from collections.abc import Iterable, Mapping

from . import main_module

LARGE = 1 << 20


class Sender:
    """This one is a worker that answers its host."""

    is_host = False
    # How the receiver maps the file of an np.memmap that can be written, or None to copy it.
    memmap_mode: str | None = None
    # Objects in the value that go by the name of a global of `__main__`, by their ids.
    anchors: Mapping[int, str] = {}

    def can_name(self, name: str) -> bool:
        """Whether the receiver will have this global of `__main__` when it reads the value."""
        return name in main_module.received

    def will_use(self, names: Iterable[str]) -> None:
        """Says that a function in the value uses these globals of `__main__` when it runs."""

    def store(self, buffer: memoryview) -> int | None:
        """The id of a share that holds a copy of this large buffer, if that is the better way."""
        return None

    def keep(self, value: object) -> None:
        """Says that the value's copy works only while the value itself lives."""

    def refer(self, value: object) -> int | None:
        """The id of the share that `value` is the handle of."""
        return None

    def reduce(self, value: object) -> object:
        """A way to pickle `value` that goes before all others."""
        return NotImplemented


class HostSender(Sender):
    """Notes the globals of `__main__` that must go with the value."""

    is_host = True

    def __init__(self) -> None:
        self.made_from: set[str] = set()  # needed to unpickle it
        self.uses: set[str] = set()  # by its code

    def can_name(self, name: str) -> bool:
        self.made_from.add(name)
        return True

    def will_use(self, names: Iterable[str]) -> None:
        self.uses.update(names)


ANSWERING = Sender()
