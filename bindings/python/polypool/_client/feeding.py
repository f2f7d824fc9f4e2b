"""The input of a `map`."""

import itertools
import math
import operator
from collections.abc import Iterable, Iterator
from typing import Any

from .. import _native as c
from .._errors import PoolError, checked, take_error
from .._values.payloads import MSGPACK, NATIVE
from .._values.records import recorded
from .handles import Queue
from .labels import NO_NAMES, Label
from .options import TaskOptions
from .requests import BARE, CALL_SCRIPT, MANY, ONE, Message, Submitter, Target
from .stores import Series

MAP_TAG = 0
# Between this many items, Python can act on Ctrl-C and let other threads run.
_SLICE = 4096
# Reading these runs none of the caller's code.
_STILL = (list, tuple, range, itertools.repeat)
# These concern one item, where the others would fail every item alike.
_ITEM_FAILURES = {"TP_BAD_VALUE": c.TP_BAD_VALUE, "TP_LOAD_FAILED": c.TP_LOAD_FAILED}


def _expected_count(iterables: tuple[Iterable[Any], ...]) -> float:
    return min((operator.length_hint(one) or math.inf for one in iterables), default=0)


def _are_built_in(iterables: tuple[Iterable[Any], ...]) -> bool:
    """A map has one origin. So its script shares workers with other programs only if this holds."""
    return all(type(one) is range or c.survey(one) == c.SURVEY_BUILT_IN for one in iterables)


class Feeder:
    """Makes the queue's map, and adds the items to it."""

    def __init__(
        self,
        submitter: Submitter,
        queue: Queue,
        target: Target,
        iterables: tuple[Iterable[Any], ...],
        options: TaskOptions,
        window: int | None,
        batch: int = 0,
        blocks: bool = True,
    ) -> None:
        """Unless it `blocks`, its caller keeps to the map's room, and so feeds it lazily."""
        self._blocks = blocks
        self.added = 0
        self._kept: list[object] = []
        self._submitter = submitter
        self._queue = queue
        self._function = target if callable(target) else None
        is_single = len(iterables) == 1
        if len(iterables) > 1 and not callable(target):
            raise TypeError("a script takes one argument; give task options through pool.options()")
        self._items: Iterator[Any] | None = (
            iter(iterables[0]) if is_single else zip(*iterables, strict=False)
        )
        self._shape = BARE if self._function is None else ONE if is_single else MANY
        self._series: Series | None = Series(
            blocks and not window and all(type(one) in _STILL for one in iterables)
        )
        # Globals are checked once, so each label serves the whole map.
        self._labels: dict[frozenset[str], Label] = {}
        # What each simple item gets after its bytes, and the shares of every item.
        self._common = Message(NATIVE, b"")
        # What fails every item, if the function cannot cross or the script cannot be found.
        self._failure: PoolError | None = None
        try:
            script = self._find_script(target, options, iterables)
        except PoolError as error:
            if error.code not in _ITEM_FAILURES:
                raise
            self._failure = error
            script = submitter.pool.find_script(CALL_SCRIPT, options.json, None)

        flags = c.TP_MAP_SETTLE | (0 if options.ordered else c.TP_MAP_UNORDERED)
        draft = submitter.complete_draft(self._common, options)
        queue.map = checked(
            c.tp_map_create(
                queue.handle, script, MAP_TAG, draft and draft.handle, flags, window or 0, batch
            )
        )
        if draft:
            submitter.drafts.give_back(draft)

    def _label(self, names: frozenset[str]) -> Label:
        if names not in self._labels:
            self._labels[names] = self._submitter.labels.of(self._function, names)
            self._kept += self._labels[names].kept
        return self._labels[names]

    def _find_script(
        self, target: Target, options: TaskOptions, iterables: tuple[Iterable[Any], ...]
    ) -> object:
        pool, common = self._submitter.pool, self._common
        if self._function is None:
            script = pool.find_script(target, options.json, None)
            if c.tp_script_language(script) != "python":
                common.format = MSGPACK
                return script
        label = self._label(NO_NAMES)
        if self._function is not None or self._submitter.labels.are_required:
            common.format += self._shape or ONE
            common.data, common.shares = label.ending(_expected_count(iterables))
        elif _are_built_in(iterables):
            return script
        if self._function is not None:
            return pool.find_script(CALL_SCRIPT, options.json[:-1] + label.alias, label.origin)
        return pool.find_script(
            target, options.json, None if options.is_limited() else label.origin
        )

    def feed(self, count: float) -> None:
        """Adds that many items, or all that are left."""
        while count > 0 and self._items is not None:
            most = int(min(count, _SLICE))
            if self._failure:
                added, stop, item = self._take_one()
            else:
                common = self._common
                added, stop, item = c.feed(
                    self._queue.map, self._items, most, common.format, common.data
                )
            self.added += added
            count -= added
            if stop == c.FED_UNFIT:
                status = self._add(item)
                self.added += 1
                count -= 1
                self._attend_to(status)
            elif stop == c.FED_UNSETTLED:
                self._attend_to(item)
            elif stop == c.FED_ENDED:
                self.end()
            elif stop == c.FED_RAISED:
                raise item

    def _attend_to(self, status: int) -> None:
        if status == c.TP_CALLER_RUNS:
            self._submitter.run_errand(self._queue, MAP_TAG)
        elif status == c.TP_PENDING and self._blocks:
            self._queue.wait_for_room()

    def is_open(self) -> bool:
        return self._items is not None

    def end(self) -> None:
        if self._items is not None:
            self._items = self._series = self._function = None
            self._labels.clear()
            self._common.shares = ()
            c.tp_map_end(self._queue.map)

    def _take_one(self) -> tuple[int, int, Any]:
        for item in self._items or ():
            return 0, c.FED_UNFIT, item
        return 0, c.FED_ENDED, None

    def _encode(self, item: object) -> Message:
        if self._failure:
            raise self._failure.with_traceback(None)
        if self._common.format == MSGPACK:
            return self._submitter.encode_portable(item)
        message, names = self._submitter.encode_native(item, self._shape, self._series)
        self._kept += message.kept
        if not names and self._common.data:
            message.format += self._shape or ONE
            message.data += self._common.data
        elif names is not None:
            message.add_label(self._label(names), self._shape)
        return message

    def _add(self, item: object) -> int:
        try:
            message = self._encode(item)
        except PoolError as error:
            if error.code not in _ITEM_FAILURES:
                raise
            with recorded(_ITEM_FAILURES[error.code], error) as failure:
                c.tp_map_add_failure(self._queue.map, failure)
            return c.TP_OK  # type: ignore[no-any-return]
        draft = self._submitter.complete_draft(message, None)
        status, refusal = c.tp_map_add(
            self._queue.map, draft and draft.handle, message.format, message.data
        )
        if draft:
            self._submitter.drafts.give_back(draft)
        if refusal:
            raise take_error(refusal)
        return status  # type: ignore[no-any-return]
