"""Workers that import scikit-learn. Usage: replacement.py START_METHOD. Prints figures as JSON."""

import json
import os
import re
import signal
import statistics
import sys
import time
from pathlib import Path

from timing import timed

import polypool

OPTIONS = {"start_method": sys.argv[1], "preload_modules": ["sklearn.ensemble"], "pre_create": True}


def score():
    from sklearn.metrics import accuracy_score

    return accuracy_score([0, 1], [0, 0])


def descendants(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for file in lists for child in file.read_text().split()]
    return children + [other for child in children for other in descendants(child)]


def proportional_mib(pid):
    return int(re.search(r"Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1]) / 1024


def first_task_after_a_kill(pool):
    os.kill(pool.run(os.getpid), signal.SIGKILL)
    while pool.stats()["pids"]:
        time.sleep(0.001)
    took, result = timed(lambda: pool.run(score))
    assert result == 0.5
    return took * 1000


figures = {}
with polypool.Pool(1, **OPTIONS) as pool:
    figures["after a kill"] = statistics.median(first_task_after_a_kill(pool) for _ in range(3))
with polypool.Pool(4, core_workers=4, **OPTIONS) as pool:
    pool.ready()
    assert pool.broadcast(score) == [0.5] * 4
    # The template counts too.
    figures["memory"] = sum(map(proportional_mib, descendants(os.getpid())))
print(json.dumps(figures))
