"""A stretch of orders and faults on one pool, and the proof that nothing waits without cause.

Some tasks and streams wait at a gate, and a worker may be frozen, but a slot always stays free.
Every order that needs none of those must end before the gate opens. Afterwards, every slot must
take a task at the same moment, and the pool must hold nothing.
"""

import asyncio
import random
import signal
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field

import family
from audit import Audit, Ledger, id_of, require
from host import Broken, Order
from plan import Plan
from stage import Client, Stage

BULK_ORDERS = 4
MOST_OPEN = 10


@dataclass
class Run:
    """What lasts from lap to lap."""

    plan: Plan
    dice: random.Random  # for faults, whose number of draws depends on timing
    ledger: Ledger
    tasks: asyncio.TaskGroup
    patience: float
    statuses: Counter[str] = field(default_factory=Counter)
    faults: Counter[str] = field(default_factory=Counter)

    async def until(self, is_done: Callable[[], object], waiting: Callable[[], list[object]]):
        """Fails if no task starts or ends for as long as the patience lasts."""
        size, since = -1, 0.0
        while not is_done():
            if size != (size := self.ledger.path.stat().st_size):
                since = time.monotonic()
            if time.monotonic() - since > self.patience:
                raise Broken("\n  ".join(["these wait without cause:", *map(str, waiting())]))
            await asyncio.sleep(0.002)

    async def finish(self, orders: list[Order], but: int = 0) -> None:
        def still_open() -> list[object]:
            return [order for order in orders if not order.report.done()]

        await self.until(lambda: len(still_open()) <= but, still_open)

    async def ask(self, order: Order) -> list[object]:
        await self.finish([order])
        report = order.report.result()
        require("failure" not in report, order, "a call failed", report)
        return report["values"]


def needs_one_worker(order: Order) -> bool:
    is_bound = "key" in order.options or "worker_limit" in order.options
    return is_bound or order.call in ("broadcast", "reload")


class Lap:
    def __init__(self, run: Run, stage: Stage, tasks: int, kills: int) -> None:
        self.run, self.plan, self.stage = run, run.plan, stage
        self.tasks, self.kills_due, self.kills = tasks, kills, 0
        self.gate = self.plan.directory / f"gate-{self.plan.next_id}"
        self.orders: list[Order] = []
        self.free: list[Order] = []  # what has no cause to wait for the gate
        self.freezes = False
        self.excused = 0  # of the free orders, for the tasks that a frozen worker has claimed
        self.faults_in_progress: list[asyncio.Task[None]] = []

    async def play(self) -> None:
        with ExitStack() as self.frozen:
            self.occupy()
            await self.mix()
            await self.end_abruptly()
            await self.run.finish(self.free, but=self.excused)
        self.gate.touch()
        await self.run.finish(self.orders)
        await self.reopen()
        await self.fill_every_slot()
        await self.expect_nothing_held()
        self.audit()

    def client(self) -> Client:
        return self.plan.dice.choice(self.stage.clients)

    def send(self, client: Client, order: Order) -> Order:
        self.orders.append(client.send(order))
        return order

    def occupy(self) -> None:
        """Where `max_work` is set, whatever waits takes room, which gives all else a cause."""
        self.has_gate = "max_work" not in self.stage.options and not self.plan.one_in(4)
        if not self.has_gate:
            return
        holds = self.plan.dice.randrange(self.stage.slots)
        self.freezes = holds > 0 and self.plan.one_in(3)
        for client in [self.client() for _ in range(holds - self.freezes)]:
            self.send(client, self.plan.hold(client, self.gate))
        for client in [self.client() for _ in range(self.plan.dice.randrange(3))]:
            self.send(client, self.plan.paused_stream(client, self.gate))

    async def mix(self) -> None:
        steps = ["mixed"] * (24 + self.kills_due) + ["bulk"] * BULK_ORDERS + ["broadcast"]
        steps += ["reload"] * self.plan.one_in(2) + ["freeze"] * self.freezes
        self.plan.dice.shuffle(steps)
        for done, step in enumerate(steps, 1):
            self.take(step)
            await asyncio.sleep(self.run.dice.random() * 0.004)
            if self.kills < self.kills_due * done // len(steps):
                self.kill_worker()
            if self.run.dice.randrange(8) == 0:
                self.in_background(self.stop_briefly())
            await self.run.finish(self.free, but=MOST_OPEN)
        await asyncio.gather(*self.faults_in_progress)

    def take(self, step: str) -> None:
        client = self.client()
        if step == "freeze":
            return self.freeze_worker()
        if step == "bulk":
            order = self.plan.bulk(client, max(1, -(-self.tasks // BULK_ORDERS)))
        elif step == "reload":
            order = self.plan.reload()
        else:
            order = getattr(self.plan, step)(client)
        self.send(client, order)
        order.report.add_done_callback(lambda _: self.raise_expectations(order))
        if order.extras.get("is_doomed"):
            self.in_background(self.cancel_soon(order))
        if not (self.has_gate and needs_one_worker(order)):
            self.free.append(order)

    def raise_expectations(self, order: Order) -> None:
        if order.report.cancelled() or "failure" in order.report.result():
            return
        if order.call == "reload":
            self.stage.release = order.items[0]
        elif order.call == "broadcast":
            order.client.settings[order.script] = order.items[0]

    # ---- Faults ----

    def in_background(self, fault) -> None:
        self.faults_in_progress.append(self.run.tasks.create_task(fault))

    async def cancel_soon(self, order: Order) -> None:
        await asyncio.sleep(self.run.dice.random() ** 3 * 0.1)
        order.client.host.cancel(order)

    def owners(self) -> list[int]:
        if self.stage.is_shared:
            return family.servers(self.stage.name)
        return [self.stage.clients[0].host.process.pid]

    def workers(self) -> list[int]:
        return [pid for owner in self.owners() for pid in family.workers(owner, self.stage.name)]

    def kill_worker(self) -> None:
        """Most workers sleep at any moment, and a kill teaches more on one that does not."""
        workers = [pid for pid in self.workers() if pid not in self.stage.killed]
        awake = [pid for pid in workers if family.status(pid, "State") == "R"]
        if awake and self.run.dice.randrange(2):
            workers = awake
        if workers and family.kill(pid := self.run.dice.choice(workers)):
            self.stage.killed.add(pid)
            self.kills += 1
            self.run.faults["workers killed"] += 1

    async def stop_briefly(self) -> None:
        hosts = [client.host.process.pid for client in self.stage.clients]
        groups = {"workers": self.workers(), "clients": hosts}
        if self.stage.is_shared:
            groups["servers"] = self.owners()
        name = self.run.dice.choice(list(groups))
        if not groups[name]:
            return
        with family.handle(self.run.dice.choice(groups[name])) as process:
            self.run.faults[f"{name} stopped"] += family.send(process, signal.SIGSTOP)
            await asyncio.sleep(self.run.dice.random() ** 3 * 0.1)
            family.send(process, signal.SIGCONT)

    def freeze_worker(self) -> None:
        """Only one that has run a task: a start has no time limit."""
        self.run.ledger.read()
        proven = {runs[0].pid for runs in self.run.ledger.runs.values()}
        if workers := [pid for pid in self.workers() if pid in proven]:
            process = self.frozen.enter_context(family.handle(self.run.dice.choice(workers)))
            self.frozen.callback(family.send, process, signal.SIGCONT)
            self.run.faults["workers frozen"] += family.send(process, signal.SIGSTOP)
            self.excused = self.stage.concurrency

    async def end_abruptly(self) -> None:
        self.leaver = None
        if not self.stage.endings:
            return
        ending, client = self.stage.endings[0], self.client()
        self.stage.endings = (*self.stage.endings[1:], ending)
        open_orders = [order for order in self.orders if not order.report.done()]
        if ending == "kill_server":
            for order in open_orders:
                order.excuses.add("TP_DISCONNECTED")
            self.run.faults["servers killed"] += sum(map(family.kill, self.owners()))
            return
        self.leaver = client
        if ending == "close":
            for order in open_orders:
                if order.client is client:
                    order.excuses |= {"TP_CANCELLED", "TP_CLOSED"}
            self.run.faults["pools closed in use"] += 1
            await self.run.ask(client.send(Order("close")))
        else:
            client.host.is_leaving = True
            self.run.faults["clients killed"] += family.kill(client.host.process.pid)
            await client.host.reading
            await client.host.start(self.run.tasks)

    async def reopen(self) -> None:
        if self.leaver:
            await self.run.ask(self.leaver.open())
        elif self.stage.endings:
            await self.reconnect()

    async def reconnect(self) -> None:
        """A client may learn that its server has gone only from its next task."""
        for client in self.stage.clients:
            client.settings.clear()
            order = self.plan.call(client, "each", self.plan.ids(1), "lua")
            order.excuses.add("TP_DISCONNECTED")
            await self.run.finish([self.send(client, order)])

    # ---- When all is quiet ----

    async def fill_every_slot(self) -> None:
        gate, client = self.gate.with_suffix(".slots"), self.client()
        holds = [self.plan.hold(client, gate, "lua") for _ in range(self.stage.slots)]
        for order in holds:
            self.send(client, order)

        def unstarted() -> list[object]:
            self.run.ledger.read()
            return [order for order in holds if id_of(order.items[0]) not in self.run.ledger.runs]

        await self.run.until(lambda: not unstarted(), unstarted)
        queued = await self.queue_by_priority(client) if self.stage.slots == 1 else []
        gate.touch()
        await self.run.finish(self.orders)
        self.run.ledger.read()
        places = [self.run.ledger.runs[order.items[0]][0].place for order in queued]
        require(places == sorted(places), holds[0], "a higher priority did not go first", places)
        gate.unlink()

    async def queue_by_priority(self, client: Client) -> list[Order]:
        """Gives them in the order in which they must start."""
        orders = []
        for priority in self.plan.dice.sample(range(-3, 3), 6):
            orders.append(self.plan.call(client, "each", self.plan.ids(1), "lua"))
            orders[-1].options["priority"] = priority
            self.send(client, orders[-1])
        await self.expect_stats(client, [len(orders), 1, 0])
        return sorted(orders, key=lambda order: -order.options["priority"])

    async def expect_nothing_held(self) -> None:
        for client in self.stage.clients:
            await self.expect_stats(client, [0, 0, 0])

    async def expect_stats(self, client: Client, wanted: list[int]) -> None:
        deadline = time.monotonic() + self.run.patience
        while [wanted] != (got := await self.run.ask(order := client.send(Order("stats")))):
            promise = f"queued tasks, running ones and shared values stay {got[0]}, not {wanted}"
            require(time.monotonic() < deadline, order, promise)
            await asyncio.sleep(0.01)

    def audit(self) -> None:
        self.run.ledger.read()
        audit = Audit(self.stage, self.run.ledger, self.kills)
        audit.check(self.orders)
        known = {id_of(item) for order in self.orders if order.script for item in order.items}
        if strays := {abs(id) for id in self.run.ledger.runs} - known:
            raise Broken(f"tasks of an earlier lap ran in {self.stage.name}: {sorted(strays)[:9]}")
        self.run.statuses += audit.statuses
        self.run.ledger.clear()
        self.stage.killed.clear()
        self.gate.unlink()
