"""Drives pools from Node, Python and Lua under random faults, and checks every outcome.

The seed fixes the orders. How they interleave, and whom a fault hits, is up to the system.
"""

import argparse
import asyncio
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import family
from audit import Ledger
from host import COMMANDS, Broken, Host, Order
from lap import Lap, Run
from plan import Plan
from resources import Resources
from stage import Stage, all_stages

MOST_KILLS_IN_A_LAP = 40
MOST_TASKS_IN_A_LAP = 50_000


def read_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tasks", type=int, default=100_000, help="at least this many")
    parser.add_argument("--kills", type=int, default=100, help="of workers, at least this many")
    parser.add_argument("--only", default="", help="the pools whose names contain this")
    parser.add_argument("--patience", type=float, default=60, help="seconds without progress")
    return parser.parse_args()


def furnish(directory: Path) -> None:
    os.environ["STRESS_DIRECTORY"] = os.environ["XDG_RUNTIME_DIR"] = str(directory)
    for script in Path(__file__).with_name("scripts").glob("act.*"):
        shutil.copy(script, directory)
        shutil.copy(script, directory / f"limited{script.suffix}")
    (directory / "ledger").touch()
    (directory / "release").write_text("0")


async def play(run: Run, stages: list[Stage], hosts: list[Host], flags: argparse.Namespace) -> None:
    """In rounds, in which each pool has its laps."""
    resources = Resources(stages)
    laps = max(flags.kills / MOST_KILLS_IN_A_LAP, flags.tasks / MOST_TASKS_IN_A_LAP, len(stages))
    tasks, kills = round(flags.tasks / laps), int(-(-flags.kills // laps))
    began = time.monotonic()
    while run.statuses.total() < flags.tasks or run.faults["workers killed"] < flags.kills:
        for stage in run.plan.dice.sample(stages, len(stages)):
            await Lap(run, stage, tasks, kills).play()
            family.bury_orphans({host.process.pid for host in hosts})
        done = f"{run.statuses.total():,} tasks and {run.faults['workers killed']:,} kills"
        print(f"{done} in {time.monotonic() - began:.0f} s: {resources.sample()}", flush=True)
    resources.require_flat()


async def wind_up(run: Run, stages: set[Stage], hosts: list[Host]) -> None:
    for stage in stages:
        for client in stage.clients:
            await run.ask(client.send(Order("close")))
        if stage.is_shared:
            subprocess.run(["polypool", "stop", "--shared", stage.name], check=True)
    for host in hosts:
        host.leave()
    await run.until(lambda: all(host.reading.done() for host in hosts), lambda: ["a host's exit"])
    if failed := [host.name for host in hosts if host.process.returncode != 0]:
        raise Broken(f"these hosts did not exit cleanly: {failed}")

    def left() -> list[object]:
        family.bury_orphans(set())
        return [family.read(pid, "cmdline") for pid in family.descendants(os.getpid())]

    await run.until(lambda: not left(), left)


async def stress(flags: argparse.Namespace, directory: Path) -> None:
    lasting, mortal = ([Host(name) for name in COMMANDS] for _ in range(2))
    stages = [stage for stage in all_stages(lasting, mortal) if flags.only in stage.name]
    hosts = list({client.host for stage in stages for client in stage.clients})
    async with asyncio.TaskGroup() as tasks:
        ledger = Ledger(directory / "ledger")
        run = Run(Plan(flags.seed), random.Random(flags.seed), ledger, tasks, flags.patience)
        for host in hosts:
            await host.start(tasks)
        for stage in set(stages):
            for client in stage.clients:
                await run.ask(client.open())
        await play(run, stages, hosts, flags)
        await wind_up(run, set(stages), hosts)
    for name, count in [*run.statuses.most_common(), *sorted(run.faults.items())]:
        print(f"{count:>12,} {name}")


async def stress_and_clear_up(flags: argparse.Namespace, directory: Path) -> None:
    try:
        await stress(flags, directory)
    finally:
        for pid in list(family.descendants(os.getpid())):
            family.kill(pid)
        await asyncio.sleep(0.1)  # for the loop to close its ends of their pipes


def main() -> None:
    flags = read_flags()
    family.adopt_orphans()
    with tempfile.TemporaryDirectory(prefix="polypool-stress-") as directory:
        furnish(Path(directory))
        try:
            asyncio.run(stress_and_clear_up(flags, Path(directory)))
        except* Broken as broken:
            print(f"broken, with --seed {flags.seed}: {broken.exceptions[0]}", file=sys.stderr)
            sys.exit(1)


main()
