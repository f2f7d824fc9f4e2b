"""Compares each outcome of a lap with what was done to that task, and with the ledger."""

import itertools
import os
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from host import Broken, Order
from stage import Stage

SUCCEEDS = {"echo", "nap", "talk", "hold"}
# A pool gives up on a language, or on a reload, when this many workers die as they start.
FALSE_STARTS = 4


class Run(NamedTuple):
    place: int  # in the ledger
    pid: int
    release: int
    setting: int


class Ledger:
    """Scripts add a line as a task starts, and for an act one with the id's negative as it ends."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.runs: dict[int, list[Run]] = defaultdict(list)
        self._place = itertools.count()
        self._offset = 0

    def read(self) -> None:
        with self.path.open("rb") as file:
            file.seek(self._offset)
            lines = file.read().rpartition(b"\n")
        self._offset += len(lines[0]) + len(lines[1])
        numbers = map(int, lines[0].split())
        for id, pid, release, setting in zip(numbers, numbers, numbers, numbers, strict=True):
            self.runs[id].append(Run(next(self._place), pid, release, setting))

    def clear(self) -> None:
        os.truncate(self.path, 0)
        self.runs.clear()
        self._offset = 0


def is_error(value: Any) -> bool:
    return isinstance(value, dict) and "code" in value


def id_of(item: Any) -> int:
    return item if isinstance(item, int) else item["id"]


def act_of(item: Any) -> str:
    return "echo" if isinstance(item, int) else item["act"]


def result_of(order: Order, item: Any) -> Any:
    if isinstance(item, int):
        return -item
    share = order.extras.get("share")
    return {
        "id": item["id"],
        "text": item["pad"] + ((share and f"{share['text']}{share['size']}") or ""),
    }


def require(holds: object, order: Order, promise: str, *details: object) -> None:
    if not holds:
        raise Broken("\n  ".join([promise, str(order), *(str(part)[:1000] for part in details)]))


class Audit:
    def __init__(self, stage: Stage, ledger: Ledger, kills: int) -> None:
        self.statuses: Counter[str] = Counter()
        self._stage, self._runs, self._kills = stage, ledger.runs, kills
        self._deaths: Counter[int] = Counter()
        # Tasks that succeeded, and must have run one at a time.
        self._lanes: dict[tuple[Any, ...], list[tuple[Order, int]]] = defaultdict(list)

    def check(self, orders: list[Order]) -> None:
        for order in orders:
            if order.call in ("broadcast", "reload"):
                self._check_whole_call(order)
                continue
            if not order.report.cancelled():
                check = self._check_stream if order.call == "stream" else self._check_items
                check(order, order.report.result())
            for item in order.items:
                self._check_runs(order, item)
        self._check_lanes()

    def _check_whole_call(self, order: Order) -> None:
        if order.report.cancelled():
            return
        report = order.report.result()
        if failure := report.get("failure"):
            self._check_error(order, {"id": 0, "act": "echo"}, failure)
        elif order.call == "broadcast":
            require(set(report["values"][0]) <= set(order.items), order, "a wrong reply", report)

    def _check_items(self, order: Order, report: dict[str, Any]) -> None:
        values, positions, items = report["values"], report["positions"], order.items
        require(len(set(positions)) == len(positions), order, "an item ended twice", positions)
        if order.options.get("ordered", True):
            require(positions == list(range(len(values))), order, "out of order", positions)
        for position, value in zip(positions, values, strict=True):
            if is_error(value):
                self._check_error(order, items[position], value)
            else:
                self._check_success(order, items[position], value, report)
        stops_at_error = order.call == "map" and not order.options.get("settle")
        if failure := report.get("failure"):
            is_items = stops_at_error and len(values) < len(items)
            self._check_error(order, items[len(values)] if is_items else 0, failure)
        elif not (stops_at_error and values and is_error(values[-1])):
            self._check_count(order, values, len(items))

    def _check_count(self, order: Order, values: list[Any], whole: int) -> None:
        """Lua ends a loop that was stopped with no error, or with a single one."""
        is_cut = order.client.host.name == "lua" and order.excuses - {"TP_TIMEOUT"}
        wanted = min(whole, order.extras.get("take", whole))
        require(len(values) == wanted or is_cut, order, f"only {len(values)} outcomes came")

    def _check_stream(self, order: Order, report: dict[str, Any]) -> None:
        [item], values = order.items, report["values"]
        whole = [*range(item["id"], item["id"] + item["count"]), result_of(order, item)]
        require(values == whole[: len(values)], order, "a stream's items are wrong", values)
        if failure := report.get("failure"):
            self._check_error(order, item, failure)
            if failure["code"] == "TP_SCRIPT_ERROR":
                require(values == whole[:-1], order, "a stream lost items before its error", values)
        else:
            self._check_count(order, values, len(whole))
            if values == whole:
                self._check_success(order, item, values[-1], report)

    def _check_success(self, order: Order, item: Any, value: Any, report: dict[str, Any]) -> None:
        self.statuses["TP_OK"] += 1
        id, act = id_of(item), act_of(item)
        require(
            act in SUCCEEDS and value == result_of(order, item),
            order,
            "a wrong result",
            item,
            value,
        )
        require(id in self._runs, order, "a task has a result, but never ran", item)
        if isinstance(item, int):
            return
        if (
            act == "talk"
            and len(self._runs[id]) == 1
            and order.extras.get("take") != len(report["values"])
        ):
            heard = report["progress"].count(id), report["lines"].count(f"line {id}")
            require(heard == (1, 1), order, "progress and output come once", item, heard)
        if key := order.options.get("key"):
            self._lanes["key", order.client, key].append((order, id))
        if "worker_limit" in order.options and self._stage.concurrency == 1:
            self._lanes["limit", order.script].append((order, id))

    def _check_error(self, order: Order, item: Any, error: dict[str, Any]) -> None:
        code, act = error["code"], act_of(item)
        self.statuses[code] += 1
        runs = self._runs.get(id_of(item), [])
        if code == "TP_SCRIPT_ERROR":
            is_true = act == "throw" and error["message"].endswith(f"planned {id_of(item)}")
        elif code == "TP_BAD_VALUE":
            is_true = act == "unfit"
        elif code == "TP_WORKER_DIED":
            is_true = self._explains_death(order, act, error, runs)
        else:
            is_true = code in order.excuses
        require(is_true, order, "an error without a cause", error, item, runs)

    def _explains_death(
        self, order: Order, act: str, error: dict[str, Any], runs: list[Run]
    ) -> bool:
        pid = error.get("pid")
        if act == "crash" and runs:
            return True
        if not pid:
            return self._kills >= FALSE_STARTS
        self._deaths[pid] += 1
        return self._deaths[pid] <= self._stage.concurrency and self._was_lost(pid)

    def _was_lost(self, pid: int) -> bool:
        """Tasks that interleave also die with a neighbour that crashes, or will not stop."""
        has_neighbours = self._stage.concurrency > 1
        return pid in self._stage.killed or (has_neighbours and not Path(f"/proc/{pid}").exists())

    def _check_runs(self, order: Order, item: Any) -> None:
        runs = self._runs.get(id_of(item), ())
        if len(runs) > 1:
            is_allowed = len(runs) <= 1 + order.options.get("retries", 0)
            is_due = act_of(item) == "crash" or all(self._was_lost(run.pid) for run in runs[:-1])
            require(is_allowed and is_due, order, "a task ran again", item, runs)
        for run in runs:
            if run.release < order.least_release:
                require(False, order, "a task started on old code after a reload", item, run)
            if run.setting < order.least_setting and "TP_DISCONNECTED" not in order.excuses:
                require(False, order, "a task ran where a broadcast had not", item, run)

    def _check_lanes(self) -> None:
        for (kind, *_), tasks in self._lanes.items():
            spans = sorted(
                (self._runs[id][-1].place, self._runs[-id][-1].place, id, order)
                for order, id in tasks
            )
            for (_, end, earlier, first), (start, _, id, order) in itertools.pairwise(spans):
                require(end < start, order, f"tasks of one {kind} overlapped", first)
                if kind == "key" and first is order:
                    require(earlier < id, order, "tasks of one key ran out of order", earlier, id)
