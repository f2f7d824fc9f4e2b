"""From a script and its argument, or a call, to what the library takes."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from .. import _native as c
from .._errors import checked, take_error
from .._runner.errands import Errands
from .._values import payloads, portable
from .._values.drafts import Draft
from .._values.payloads import MSGPACK, NATIVE
from .aliases import alias_of
from .cargo import ArgumentCargo
from .handles import PoolHandle, Queue
from .labels import NO_NAMES, Label, Labels, Routes
from .options import TaskOptions
from .shares import Share
from .stores import Series

Target = str | os.PathLike[str] | Callable[..., Any]

CALL_SCRIPT = os.fsencode(os.path.join(os.path.dirname(os.path.dirname(__file__)), "_call.py"))

BARE: int = c.SHAPE_BARE
ONE: int = c.SHAPE_ONE
MANY: int = c.SHAPE_MANY
CALL: int = c.SHAPE_CALL
_NOT_POSTED: int = c.NOT_POSTED
_NAMES: dict[int, payloads.Name] = {
    BARE: "arg",
    ONE: "args[0]",
    MANY: "args",
    CALL: ("function", "args", "kwargs"),
}


class Message:
    """A task's argument: the draft's bytes, if there is one, and then `data`."""

    __slots__ = ("data", "draft", "format", "kept", "origin", "shares", "sightings")

    def __init__(self, format: int, data: bytes) -> None:
        self.format = format
        self.data = data
        self.draft: Draft | None = None
        self.shares: Sequence[Any] = ()
        self.origin: str | None = None
        # While these live, a buffer that comes again is known.
        self.sightings: Sequence[object] = ()
        # These must live until the task has ended.
        self.kept: Sequence[object] = ()

    def add_label(self, label: Label, shape: int) -> None:
        ending, shares = label.ending()
        self.format += shape or ONE
        self.data += ending
        self.origin = label.origin
        if shares:
            self.shares = [*self.shares, *shares]


class Submitter:
    def __init__(self, pool: PoolHandle, labels: Labels, errands: Errands) -> None:
        self.pool = pool
        self.labels = labels
        self.drafts = pool.new_drafts()
        self.errands = errands
        self._routes: dict[str, Routes] = {}  # by a script's path

    def run_errand(self, queue: Queue, tag: int) -> None:
        self.errands.run(queue.handle, tag)

    def encode_portable(self, value: object) -> Message:
        shares = []

        def convert(part: object) -> object:
            if type(part) is not Share:
                return portable.convert(part)
            shares.append(part)
            return portable.SHARE, part._id.to_bytes(8, "little"), b""

        draft = self.drafts.take()
        data = portable.pack(value, "arg", self.pool.value_limit, draft.handle, convert)
        message = Message(MSGPACK, data)
        message.draft = draft
        message.shares = shares
        return message

    def encode_native(
        self, value: object, shape: int, series: Series | None
    ) -> tuple[Message, frozenset[str] | None]:
        """Also the globals that the value needs, or None if it is all built in."""
        if (data := c.encode_plain(value, None)) is not None:
            return Message(NATIVE, data), None
        cargo = ArgumentCargo(self.labels.store, self.pool.value_limit, series)
        message = Message(NATIVE, c.encode_plain(value, cargo.refer) or b"")
        if not message.data:
            message.draft = self.drafts.take()
            message.format += payloads.write(value, _NAMES[shape], message.draft, cargo)
        message.shares = cargo.shares
        message.sightings = cargo.sightings
        message.kept = cargo.kept
        return message, None if cargo.is_built_in else frozenset(cargo.made_from | cargo.uses)

    def _prepare_call(
        self,
        function: Any,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        options: TaskOptions,
        series: Series | None,
        origin: str | None,
    ) -> tuple[Message, object]:
        """Also the script."""
        value: object
        kept = function
        if not self.labels.can_keep(function):
            value, shape, kept = (function, args, kwargs), CALL, None
        elif kwargs:
            value, shape = (None, args, kwargs), CALL
        elif len(args) == 1:
            value, shape = args[0], ONE
        else:
            value, shape = args, MANY
        message, names = self.encode_native(value, shape, series)
        label = self.labels.of(kept, names or NO_NAMES)
        message.add_label(label, shape)
        alias = alias_of(function) if kept is None else label.alias
        script = self.pool.find_script(
            CALL_SCRIPT, options.json[:-1] + alias, label.origin if origin is None else origin
        )
        if origin is None and shape != CALL and (route := label.route(script, NATIVE + shape)):
            label.routes[options.json, len(args)] = route
        return message, script

    def _encode_for_script(self, script: object, arg: object, series: Series | None) -> Message:
        if c.tp_script_language(script) != "python":
            return self.encode_portable(arg)
        message, names = self.encode_native(arg, BARE, series)
        if names is not None or self.labels.are_required:
            message.add_label(self.labels.of(None, names or NO_NAMES), BARE)
        return message

    def origins_of(self, target: Target, options: TaskOptions) -> list[str]:
        """Of the workers that a shared pool may give this program's tasks, the likeliest first."""
        own = self.labels.origin()
        if not own:
            return [""]
        if callable(target):
            return [own, ""]
        script = self.pool.find_script(target, options.json, None)
        is_parted = c.tp_script_language(script) == "python" and not options.is_limited()
        return ["", own] if is_parted else [""]

    def complete_draft(self, message: Message, options: TaskOptions | None) -> Draft | None:
        """The message's draft with its shares, terms and context, or None if it needs none."""
        draft = message.draft
        terms = options.terms if options else None
        context = options.context_json if options else None
        if terms or context or message.shares:
            draft = draft or self.drafts.take()
            for share in message.shares:
                share._attach(draft.handle)
            if context:
                checked(c.tp_draft_context(draft.handle, context))
            if options and terms and (error := c.tp_draft_terms(draft.handle, *terms)[1]):
                refusal = take_error(error)
                # This says the same in Python's spelling and units.
                checked(c.tp_script_find(self.pool.handle, CALL_SCRIPT, options.terms_json(), None))
                raise refusal
        return draft

    def post_simple(
        self,
        queue: Queue,
        tag: int,
        target: Target,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        options: TaskOptions,
    ) -> int | None:
        """As `post`, in one native call, for simple arguments to a target that it has seen.
        Gives None, and does nothing, for any other task."""
        if kwargs or options.terms or options.context_json:
            return None
        routes = self._routes.get(target) if type(target) is str else self.labels.routes_to(target)
        route = routes and routes.get((options.json, len(args)))
        if not route:
            return None
        value = args[0] if len(args) == 1 else args
        status, error = c.post_simple(queue.handle, tag, value, *route)
        if error:
            raise take_error(error)
        return None if status == _NOT_POSTED else status

    def post(
        self,
        queue: Queue,
        tag: int,
        target: Target,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        options: TaskOptions,
        series: Series | None = None,
        origin: str | None = None,
    ) -> tuple[int, object]:
        """Gives TP_OK, TP_PENDING or TP_CALLER_RUNS, and what to hold until the task has ended."""
        if callable(target):
            message, script = self._prepare_call(target, args, kwargs, options, series, origin)
        elif kwargs or len(args) > 1:
            raise TypeError("a script takes one argument; give task options through pool.options()")
        else:
            script = self.pool.find_script(target, options.json, None)
            message = self._encode_for_script(script, args[0] if args else None, series)
            origin = message.origin if origin is None else origin
            if origin and not options.is_limited():
                script = self.pool.find_script(target, options.json, origin)
            elif type(target) is str and message.format in (MSGPACK, NATIVE):
                routes = self._routes.setdefault(target, {})
                routes[options.json, 1] = script, message.format, b"", []

        draft = self.complete_draft(message, options)
        status, error = c.tp_queue_post(
            queue.handle, script, tag, draft and draft.handle, message.format, message.data
        )
        if draft:
            self.drafts.give_back(draft)
        if error:
            raise take_error(error)
        return status, (*message.sightings, *message.kept)
