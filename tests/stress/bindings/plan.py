"""Draws orders from a seed.

An item is a bare number, whose result is its negative, or has an `act`:
  echo, nap  give back the item's text        talk   also sends progress and prints a line
  throw, crash, unfit  fail in that way       hold   waits for its `gate`, a file
  hang  waits until it is stopped             deaf   does not even notice that
"""

import itertools
import os
import random
from pathlib import Path
from typing import Any

from host import Order
from stage import Client

# Most are in the languages whose workers start soonest, as most workers are killed.
LANGUAGES = {"lua": 6, "py": 3, "js": 2}
ACTS = {"echo": 50, "nap": 8, "talk": 6, "throw": 6, "unfit": 2, "crash": 1}
# Around the largest item of a batch, and the largest payload in the ring.
PAD_SIZES = {0: 60, 100: 20, 8 << 10: 3, 48 << 10: 2, 300 << 10: 0.2}
LONG_MS = 3_600_000


class Plan:
    def __init__(self, seed: int) -> None:
        self.dice = random.Random(seed)
        self.directory = Path(os.environ["STRESS_DIRECTORY"])
        self.next_id = 1
        self._versions = itertools.count(1)

    def one_in(self, times: int) -> bool:
        return self.dice.randrange(times) == 0

    def pick(self, weights: dict[Any, float]) -> Any:
        return self.dice.choices(list(weights), list(weights.values()))[0]

    def ids(self, count: int) -> list[int]:
        self.next_id += count
        return list(range(self.next_id - count, self.next_id))

    def item(self, act: str, **more: Any) -> dict[str, Any]:
        [id] = self.ids(1)
        size = max(0, self.pick(PAD_SIZES) + self.dice.randint(-40, 40))
        item = {"id": id, "act": act, "pad": (f"{id}." * size)[:size], **more}
        return item | {"gate": str(self.directory / "never")} if act == "hang" else item

    def call(self, client: Client, call: str, items: list[Any], language: str = "") -> Order:
        language = language or self.pick(LANGUAGES)
        name = "stream" if call == "stream" else "act"
        if language == "py" and client.stage.concurrency > 1:
            name += "_async"
        return Order(call, {"name": name}, str(self.directory / f"act.{language}"), items)

    def bulk(self, client: Client, count: int) -> Order:
        call = "each" if count < 2000 and self.one_in(3) else "map"
        order = self.call(client, call, self.ids(count))
        order.options["retries"] = self.dice.randrange(3)
        if call == "map":
            order.options |= {"settle": True, "ordered": not self.one_in(3)}
        return order

    def hold(self, client: Client, gate: Path, language: str = "") -> Order:
        return self.call(client, "each", [self.item("hold", gate=str(gate))], language)

    def paused_stream(self, client: Client, gate: Path) -> Order:
        order = self.call(client, "stream", [self.item("echo", count=40)])
        order.extras["gate"] = str(gate)
        return order

    def broadcast(self, client: Client) -> Order:
        order = self.call(client, "broadcast", [next(self._versions)])
        order.options = {"name": "set", "replay": True}
        return order

    def reload(self) -> Order:
        release = next(self._versions)
        (self.directory / "next").write_text(str(release))
        (self.directory / "next").replace(self.directory / "release")
        return Order("reload", items=[release])

    def mixed(self, client: Client) -> Order:
        call = self.pick({"each": 5, "map": 3, "stream": 2})
        stopper = self.pick({None: 14, "cancel": 3, "timeout_ms": 2, "queue_timeout_ms": 1})
        if call == "stream":
            items = [self.item(self.pick(ACTS), count=self.dice.randrange(50))]
        else:
            count = self.dice.randint(1, 6 if call == "each" else 30)
            items = [self.item(self.pick(ACTS)) for _ in range(count)]
        if stopper in ("cancel", "timeout_ms") and not self.one_in(3):
            act = "deaf" if self.one_in(4) else "hang"
            items[self.dice.randrange(len(items))] = self.item(act, count=3)
        order = self.call(client, call, items)
        if stopper == "cancel":
            order.extras["is_doomed"] = True
        elif stopper:
            order.options[stopper] = self.dice.randint(1, 30)
            order.excuses.add("TP_TIMEOUT")
        elif self.one_in(4):
            order.options["timeout_ms"] = LONG_MS
        self._vary_terms(order)
        self._vary_manner(order, client)
        return order

    def _vary_terms(self, order: Order) -> None:
        options = order.options
        if self.one_in(3):
            options["retries"] = self.dice.randint(1, 2)
        if self.one_in(4):
            options["key"] = f"key {self.dice.randrange(3)}"
        elif self.one_in(3):
            options["priority"] = self.dice.randint(-1, 2)
        if self.one_in(8):
            options["worker_limit"] = 1
            order.script = order.script.replace("/act.", "/limited.")

    def _vary_manner(self, order: Order, client: Client) -> None:
        options, extras = order.options, order.extras
        if order.call == "map" and not self.one_in(3):
            options |= {"settle": True, "ordered": self.one_in(2)}
        if order.call == "map" and self.one_in(3):
            options["window"] = self.dice.randint(1, 8)
        if order.call != "each" and self.one_in(6):
            extras["take"] = self.dice.randint(1, 20)
        if order.call == "each":
            extras["blocks"] = self.one_in(2)
        if self.one_in(4):
            size = self.dice.choice([1, 5000, 2 << 20])
            extras["share"] = {"text": f"{order.id}", "size": size, "writable": self.one_in(2)}
        extras["listens"] = any(item["act"] == "talk" for item in order.items)
        is_python = client.host.name in ("threads", "asyncio") and order.script.endswith("act.py")
        if self.one_in(2) and is_python and options["name"] == "act":
            extras["as_callable"] = True
