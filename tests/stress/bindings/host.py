"""A program in hosts/, which takes a line of JSON for each order and gives one when that has ended.

The hosts only make calls. Every decision and every check is on this side.
"""

import asyncio
import itertools
import json
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).with_name("hosts")
COMMANDS = {
    "node": ["node", FOLDER / "host.js"],
    "threads": [sys.executable, FOLDER / "with_threads.py"],
    "asyncio": [sys.executable, FOLDER / "with_asyncio.py"],
    "lua": ["lua5.4", FOLDER / "host.lua"],
}

_order_ids = itertools.count(1)


class Broken(Exception):
    """A promise of the product's."""


@dataclass(eq=False)
class Order:
    call: str  # each, map, stream, broadcast, reload; or open, close, stats
    options: dict[str, Any] = field(default_factory=dict)  # in C's spelling
    script: str = ""
    items: list[Any] = field(default_factory=list)
    # take, gate, share, listens, blocks, as_callable and is_doomed, which the host reads.
    extras: dict[str, Any] = field(default_factory=dict)
    id: int = field(default_factory=lambda: next(_order_ids))

    # What was so when it was sent, and what has been done to it since.
    client: Any = None
    least_release: int = 0
    least_setting: int = 0
    excuses: set[str] = field(default_factory=set)  # statuses
    # values, with their positions; progress; lines; and the failure of the whole call.
    report: asyncio.Future[dict[str, Any]] = field(default_factory=asyncio.Future)

    def __str__(self) -> str:
        items = f"{len(self.items)} items from {self.items[:2]}"[:300]
        return f"{self.client}: {self.call} {self.script} {self.options} {self.extras}, {items}"


def spelled(host: str, name: str, value: Any) -> tuple[str, Any]:
    if host == "lua":
        return name, value
    bare = name.removesuffix("_ms")
    if host == "node":
        return re.sub("_(.)", lambda letter: letter[1].upper(), bare), value
    return bare, value if bare == name else value / 1000


class Host:
    def __init__(self, name: str) -> None:
        self.name = name
        self.open: dict[int, Order] = {}
        self.is_leaving = False

    async def start(self, tasks: asyncio.TaskGroup) -> None:
        pipe = asyncio.subprocess.PIPE
        self.is_leaving = False
        self.process = await asyncio.create_subprocess_exec(
            *COMMANDS[self.name], stdin=pipe, stdout=pipe, limit=1 << 30
        )
        self.reading = tasks.create_task(self._read())

    def send(self, pool: str, order: Order) -> None:
        self.open[order.id] = order
        options = dict(spelled(self.name, *option) for option in order.options.items())
        fields = {"id": order.id, "call": order.call, "pool": pool, "options": options}
        if order.script:
            fields |= {"script": order.script, "items": order.items}
        self._write(fields | order.extras)

    def cancel(self, order: Order) -> None:
        if order.id in self.open:
            order.excuses.add("TP_CANCELLED")
            self._write({"id": order.id, "call": "cancel"})

    def leave(self) -> None:
        self.is_leaving = True
        self.process.stdin.close()

    def _write(self, fields: dict[str, Any]) -> None:
        self.process.stdin.write(json.dumps(fields).encode() + b"\n")

    async def _read(self) -> None:
        async for line in self.process.stdout:
            if not line.endswith(b"\n"):
                break
            try:
                report = json.loads(line)
            except ValueError:
                raise Broken(f"{self.name} printed what is no report: {line[-200:]!r}") from None
            if report["id"] not in self.open:
                raise Broken(f"an order ended twice in {self.name}: {report}")
            self.open.pop(report["id"]).report.set_result(report)
        status = await self.process.wait()
        if not self.is_leaving:
            raise Broken(f"the host {self.name} ended with status {status}")
        for order in self.open.values():
            order.report.cancel()
        self.open.clear()
