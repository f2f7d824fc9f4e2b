"""Measures polypool beside other pools. docs/performance.md has the method."""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass

from builds import environment_of
from groups import GROUPS, NODE, ROOT, Group
from report import Samples, chart, compare, table
from rows import OTHERS, WITH_PEERS

DOCS = ROOT / "docs"
FIGURES_TABLE = re.compile(r"^\| Case \| polypool .*\n(\|.*\n)*", re.MULTILINE)
TIMEOUT_SECONDS = 120
# Another build may be a hundred times slower at something. Then one round shows that well enough.
SECONDS_WORTH_REPEATING = 8


@dataclass
class Entrant:
    contender: str
    commit: str | None = None  # None is the present build
    environment: dict[str, str] | None = None


def measure(group: Group, entrant: Entrant) -> dict[str, float | None]:
    with ExitStack() as stack:
        for _ in range(group.busy_neighbours):
            neighbour = subprocess.Popen([sys.executable, "-c", "while True: pass"])
            stack.enter_context(neighbour)
            stack.callback(neighbour.kill)
        if "shared" in entrant.contender:
            stop = ["polypool", "stop", "--shared", "bench"]
            stack.callback(subprocess.run, stop, env=entrant.environment)
        output = subprocess.check_output(
            [*group.command, entrant.contender, *group.arguments],
            env=entrant.environment,
            timeout=TIMEOUT_SECONDS,
        )
    return json.loads(output)


def enrol(options: argparse.Namespace) -> dict[str, list[Entrant]]:
    other_build = options.against and environment_of(options.against)
    entrants = defaultdict(list)
    for name in options.groups or GROUPS:
        group = GROUPS[name]
        for contender in group.ours + group.peers:
            if options.only and contender not in options.only:
                continue
            entrants[name].append(Entrant(contender))
            if other_build and contender in group.ours and group.compares_builds:
                entrants[name].append(Entrant(contender, options.against, other_build))
    return entrants


def run_round(name: str, entrants: list[Entrant], samples: Samples) -> None:
    for entrant in list(entrants):
        start = time.monotonic()
        try:
            figures = measure(GROUPS[name], entrant)
        except subprocess.SubprocessError as error:
            if not entrant.commit:
                raise
            print(f"no figures for {entrant.commit}: {error}", file=sys.stderr)
            entrants.remove(entrant)
            continue
        if entrant.commit and time.monotonic() - start > SECONDS_WORTH_REPEATING:
            entrants.remove(entrant)
        for figure, value in figures.items():
            if value is not None:
                key = (name, entrant.contender, entrant.commit, figure)
                samples.setdefault(key, []).append(value)
    # The order turns round, so that no contender always follows the same other.
    entrants.reverse()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("./dev bench", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--against", metavar="COMMIT", help="also measure that commit's build")
    parser.add_argument(
        "--only", action="append", metavar="CONTENDER", help="leave out the others; may be repeated"
    )
    parser.add_argument(
        "--write", action="store_true", help="update docs/performance.md and its chart"
    )
    options = parser.parse_args()
    if set(options.groups) - set(GROUPS):
        parser.error(f"the groups are {', '.join(GROUPS)}")
    chosen = [GROUPS[name] for name in options.groups or GROUPS]
    contenders = {contender for group in chosen for contender in group.ours + group.peers}
    if set(options.only or []) - contenders:
        parser.error(f"the contenders are {'; '.join(sorted(contenders))}")
    if options.write and (options.groups or options.only):
        parser.error("--write needs every group and contender")
    return options


def main() -> None:
    options = parse_options()
    if "cpu" in (options.groups or GROUPS):
        calibration = json.loads(subprocess.check_output([*NODE, "polypool", "calibrate"]))
        os.environ["ROUNDS_PER_MS"] = str(calibration["rounds"])
    entrants = enrol(options)
    samples: Samples = {}
    for turn in range(options.rounds):
        for name in entrants:
            start = time.monotonic()
            run_round(name, entrants[name], samples)
            took = time.monotonic() - start
            print(f"round {turn + 1} of {options.rounds}: {name}, {took:.0f} s", file=sys.stderr)

    with_peers, others = (
        [compare(row, samples, options.against) for row in rows if row.group in entrants]
        for rows in (WITH_PEERS, OTHERS)
    )
    shown = [each for each in with_peers + others if each.ours or not options.only]
    figures = table(shown, options.against)
    print(figures)
    if options.write:
        page = DOCS / "performance.md"
        page.write_text(FIGURES_TABLE.sub(figures + "\n", page.read_text()))
        (DOCS / "performance.svg").write_text(chart([each for each in with_peers if each.ours]))


if __name__ == "__main__":
    main()
