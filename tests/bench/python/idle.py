"""What an idle pool costs. Usage: idle.py LANGUAGE. Prints the figures as JSON."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

import polypool

BENCH = Path(__file__).parent.parent
SCRIPT, BARE = {
    "Lua": ("lua/work.lua", ["lua5.4", "-e", "io.read()"]),
    "Python": ("python/work.py", [sys.executable, "-c", "input()"]),
    "JavaScript": ("node/work.js", ["node", "-e", "process.stdin.resume()"]),
}[sys.argv[1]]


def total(files, field):
    return sum(int(n) for file in files for n in re.findall(rf"{field}:\s+(\d+)", file.read_text()))


def wake_ups(pool):
    own = [t for t in Path("/proc/self/task").iterdir() if (t / "comm").read_text() == "polypool\n"]
    workers = [t for pid in pool for t in Path(f"/proc/{pid}/task").iterdir()]
    return total([thread / "status" for thread in own + workers], "ctxt_switches")


def mib(pid, field):
    return total([Path(f"/proc/{pid}/smaps_rollup")], field) / 1024


with polypool.Pool(1) as pool, subprocess.Popen(BARE, stdin=subprocess.PIPE) as bare:
    assert pool.run(BENCH / SCRIPT, {"a": 1, "b": 2}) == 3
    pids = pool.stats()["pids"]
    time.sleep(0.3)
    before = wake_ups(pids)
    time.sleep(1)
    figures = {"wake-ups": wake_ups(pids) - before}
    for name, field in (("own memory", "Private_Dirty"), ("resident memory", "Rss")):
        figures[name] = mib(pids[0], field) - mib(bare.pid, field)
    bare.kill()
print(json.dumps(figures))
