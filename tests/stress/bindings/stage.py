"""The pools under test, each with its clients."""

import os
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from host import Host, Order


@dataclass(eq=False)
class Client:
    host: Host
    stage: "Stage"
    # The last broadcast that succeeded, for each script.
    settings: dict[str, int] = field(default_factory=lambda: defaultdict(int))

    def __str__(self) -> str:
        return f"{self.stage.name} in {self.host.name}"

    def send(self, order: Order) -> Order:
        order.client = self
        order.least_release = self.stage.release
        if not order.extras.get("as_callable"):
            order.least_setting = self.settings[order.script]
        self.host.send(self.stage.name, order)
        return order

    def open(self) -> Order:
        self.settings.clear()
        # By this variable, the saboteur knows the pool's workers.
        own = {"env": {"STRESS_POOL": self.stage.name}, "grace_ms": 50}
        return self.send(Order("open", self.stage.options | own))


class Stage:
    def __init__(self, name: str, hosts: list[Host], endings: tuple[str, ...], **options: Any):
        """`endings` are what may befall the whole pool, late in a lap."""
        self.name, self.endings, self.options = name, endings, options
        self.clients = [Client(host, self) for host in hosts]
        self.slots: int = options["max_workers"]
        self.concurrency: int = options.get("concurrency", 1)
        self.is_shared = "shared" in options
        self.release = 0  # of the last reload that succeeded
        self.killed: set[int] = set()


def private_stages(host: Host) -> list[Stage]:
    script = str(Path(os.environ["STRESS_DIRECTORY"], "act.py"))
    kinds: dict[str, dict[str, Any]] = {
        # An idle worker's end wakes its host, and so would hide a wake-up that was lost.
        "plain": {"max_idle_time_ms": 3_600_000},
        "forked": {"start_method": "forkserver", "preload": [script], "min_workers": 1},
        "interleaved": {"max_workers": 2, "concurrency": 4},
        "single": {"max_workers": 1, "max_tasks_per_worker": 20_000},
        "bounded": {"max_work": 40, "discard_policy": "wait"},
        "closed": {},
    }
    if host.name == "node":
        kinds["threaded"] = {"isolation": "thread"}
    usual = {"max_workers": 3, "max_idle_time_ms": 2000}
    return [
        Stage(f"{kind}-{host.name}", [host], ("close",) * (kind == "closed"), **usual | options)
        for kind, options in kinds.items()
    ]


def all_stages(lasting: list[Host], mortal: list[Host]) -> list[Stage]:
    """What is never killed or closed would show a leak."""
    options = {"max_workers": 3, "max_idle_time_ms": 2000}
    shared = Stage("lasting", lasting, (), shared="lasting", **options)
    endings = ("kill_client", "kill_server", "close")
    doomed = Stage("doomed", mortal, endings, shared="doomed", **options)
    private = [stage for host in lasting for stage in private_stages(host)]
    return private + [shared] * 2 + [doomed] * len(endings)
