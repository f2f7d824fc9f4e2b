"""Measures polypool beside other pools. docs/performance.md has the method."""

import argparse
import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack

from cases import GROUPS, HERE, NODE, OTHER_ROWS, ROWS
from report import chart, compare, table

DOCS = HERE.parents[1] / "docs"
FIGURES_TABLE = re.compile(r"^\| Case \| polypool .*\n(\|.*\n)*", re.MULTILINE)


def measure(group, contender):
    with ExitStack() as stack:
        for _ in range(group.busy_neighbours):
            neighbour = stack.enter_context(
                subprocess.Popen([sys.executable, "-c", "while True: pass"])
            )
            stack.callback(neighbour.kill)
        if "shared" in contender:
            stack.callback(subprocess.run, ["polypool", "stop", "--shared", "bench"])
        return json.loads(
            subprocess.check_output([*group.command, contender, *group.arguments], timeout=120)
        )


def main():
    parser = argparse.ArgumentParser("./dev bench", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--write", action="store_true", help="update docs/performance.md and its chart"
    )
    options = parser.parse_args()
    if set(options.groups) - set(GROUPS) or (options.write and options.groups):
        parser.error(f"the groups are {', '.join(GROUPS)}; --write needs them all")

    calibration = json.loads(subprocess.check_output([*NODE, "polypool", "calibrate"]))
    os.environ["ROUNDS_PER_MS"] = str(calibration["rounds"])
    samples = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for turn in range(options.rounds):
        for name in options.groups or GROUPS:
            print(f"round {turn + 1} of {options.rounds}: {name}", file=sys.stderr)
            # The order turns round, so that no contender always follows the same other.
            for contender in GROUPS[name].contenders[:: -1 if turn % 2 else 1]:
                for figure, value in measure(GROUPS[name], contender).items():
                    samples[name][contender][figure].append(value)

    with_peers, others = (
        [compare(row, samples) for row in rows if row.group in samples]
        for rows in (ROWS, OTHER_ROWS)
    )
    figures = table(with_peers + others)
    print(figures)
    if options.write:
        page = DOCS / "performance.md"
        page.write_text(FIGURES_TABLE.sub(figures + "\n", page.read_text()))
        (DOCS / "performance.svg").write_text(chart(with_peers))


if __name__ == "__main__":
    main()
