"""Usage: main.py JOB. Prints how many times its time and memory grow at ten times the size."""

import json
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PYTHON = [sys.executable, HERE / "jobs.py"]
NODE = ["node", HERE / "jobs.js"]

# Each command takes a count, and prints the seconds that its job took.
JOBS = {
    "Python map": ([*PYTHON, "items"], 300_000),
    "Python tasks with keys": ([*PYTHON, "keys"], 5_000),
    "Python stream": ([*PYTHON, "stream"], 10_000),
    "Python records": ([*PYTHON, "records"], 50_000),
    "Node tasks": ([*NODE, "tasks"], 30_000),
    "Node records": ([*NODE, "records"], 50_000),
    "Lua records": (["lua5.4", HERE / "records.lua"], 30_000),
    "polypool map": ([*PYTHON, "lines"], 30_000),
}


def run(command: list, count: int) -> tuple[float, int]:
    """Also the peak resident memory of its largest process."""
    with subprocess.Popen([*command, str(count)], stdout=subprocess.PIPE) as process:
        seconds = float(process.stdout.read())
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return seconds, usage.ru_maxrss


if __name__ == "__main__":
    command, count = JOBS[sys.argv[1]]
    (seconds, memory), (more_seconds, more_memory) = run(command, count), run(command, 10 * count)
    print(json.dumps({"time": more_seconds / seconds, "memory": more_memory / memory}))
