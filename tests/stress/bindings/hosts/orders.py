"""What the two Python hosts share. See ../host.py."""

import gc
import json
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import polypool

sys.path.append(os.environ["STRESS_DIRECTORY"])
pools: dict[str, polypool.Pool] = {}
printing = threading.Lock()
# Under PYTHONUNBUFFERED, sys.stdout drops the rest of a write that SIGSTOP cuts short.
reports = os.fdopen(1, "w", closefd=False)


def describe(error: BaseException) -> dict[str, Any]:
    code = "TP_SCRIPT_ERROR" if isinstance(error, Exception) else "TP_CANCELLED"
    if type(error).__name__ == "CancelledError":
        code = "TP_CANCELLED"
    pid = getattr(error, "pid", None)
    return {"code": getattr(error, "code", code), "pid": pid, "message": str(error)}


class Order:
    def __init__(self, fields: dict[str, Any]) -> None:
        self.get = fields.get
        self.call, self.options = fields["call"], fields["options"]
        self.target, self.items = fields.get("script"), fields.get("items", [])
        self.pool = pools.get(fields["pool"])
        self.is_cancelled = False
        lists = {name: [] for name in ("values", "positions", "progress", "lines")}
        self.report: dict[str, Any] = {"id": fields["id"], **lists}
        if fields.get("as_callable"):
            self.target = lambda item: __import__("act").act(item)
            del self.options["name"]
        if fields.get("listens"):
            self.options["on_progress"] = lists["progress"].append
            self.options["on_output"] = lambda line: lists["lines"].append(line.text)

    def add(self, value: object) -> bool:
        """True once enough has been taken."""
        position = len(self.report["values"])
        if isinstance(value, polypool.Outcome):
            position, value = value.position, value.error or value.value
        self.report["positions"].append(position)
        self.report["values"].append(describe(value) if isinstance(value, BaseException) else value)
        return len(self.report["values"]) == self.get("take")

    def is_held(self) -> bool:
        return bool(self.get("gate")) and not os.path.exists(self.get("gate"))

    @contextmanager
    def sharing(self) -> Iterator[None]:
        if not (share := self.get("share")):
            yield
            return
        value = {"text": share["text"], "bytes": bytearray(share["size"])}
        with self.pool.share(value, writable=share["writable"]) as shared:
            for item in self.items:
                item["shared"] = shared
            yield

    def manage(self) -> None:
        """The calls that block in either host."""
        if self.call == "open":
            pools[self.get("pool")] = polypool.Pool(**self.options)
        elif self.call == "close":
            self.pool.shutdown(timeout=0)
        elif self.call == "reload":
            self.pool.reload()
        elif self.call == "broadcast":
            self.add(self.pool.broadcast(self.target, self.items[0], **self.options))
        else:
            gc.collect()  # a traceback may hold a share
            stats = self.pool.stats()
            self.add([stats["queued"], stats["running"], stats["shared_values"]])

    def end(self, error: BaseException | None) -> None:
        if error is not None:
            self.report["failure"] = describe(error)
        with printing:
            print(json.dumps(self.report), file=reports, flush=True)
