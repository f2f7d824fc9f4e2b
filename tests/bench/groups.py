"""What is measured, and by which programs."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
RELEASE = ROOT / "build" / "release"

NODE = ["node", HERE / "node" / "main.js"]
PYTHON = [sys.executable, HERE / "python" / "main.py"]
LUA = ["env", "UV_THREADPOOL_SIZE=2", "lua5.4", HERE / "lua" / "measure.lua"]
C = [RELEASE / "tests" / "bench_c"]
LUA_WORK = HERE / "lua" / "work.lua"

NODE_POOLS = ["Piscina", "tinypool", "poolifier", "workerpool"]
NODE_PEERS = [*NODE_POOLS, "Piscina pipelined", "tinypool pipelined"]
# Those that do best when CPUs are scarce.
CROWDED_PEERS = ["Piscina pipelined", "tinypool", "tinypool pipelined"]
PYTHON_POOLS = ["ProcessPoolExecutor", "multiprocessing.Pool", "loky", "pebble"]
PYTHON_TARGETS = ["polypool", "polypool script", "polypool __main__"]
SCHEDULER_LOADS = [
    ("256 workers", "2 workers"),
    ("a million keys", "2 keys"),
    ("50,000 priorities", "2 priorities"),
]
GROWING_JOBS = [
    "Python map",
    "Python tasks with keys",
    "Python stream",
    "Python records",
    "Node tasks",
    "Node records",
    "Lua records",
    "polypool map",
]
LANGUAGES = ["Lua", "Python", "JavaScript"]


@dataclass
class Group:
    """In each round, `command CONTENDER ARGUMENT...` runs once for each contender.

    It prints its figures as a JSON object. A figure is null if the build lacks that feature.
    """

    command: list
    ours: list[str]
    peers: list[str] = field(default_factory=list)
    arguments: list = field(default_factory=list)
    busy_neighbours: int = 0
    compares_builds: bool = True  # otherwise, no other build can stand in


GROUPS = {
    "node": Group(
        NODE,
        ["polypool", "polypool threads", "polypool shared"],
        NODE_PEERS,
        ["throughput", "latency"],
    ),
    "node-load": Group(NODE, ["polypool"], NODE_POOLS, ["delay", "trickle"]),
    "node-options": Group(NODE, ["polypool"], [], ["options"]),
    "node-events": Group(NODE, ["polypool"], [], ["events"]),
    "node-map": Group(NODE, ["polypool"], [], ["map", "throughput"]),
    "node-bytes": Group(NODE, ["polypool", "polypool shared"], NODE_POOLS, ["buffer", "typed"]),
    "node-records": Group(NODE, ["polypool"], NODE_POOLS, ["records"]),
    "node-string": Group(NODE, ["polypool"], ["Piscina", "poolifier"], ["string"]),
    "node-share": Group(NODE, ["polypool"], ["Piscina"], ["handover"]),
    "node-jobs": Group(NODE, ["polypool"], ["Piscina"], ["minify", "ast"]),
    "cold": Group(NODE, ["polypool"], ["Piscina"], ["cold"]),
    "cpu": Group(NODE, ["polypool"], ["by hand"], ["even", "mixed"]),
    "busy": Group(NODE, ["polypool"], CROWDED_PEERS, ["throughput", "latency"], busy_neighbours=2),
    "pinned": Group(
        ["taskset", "-c", "0", *NODE], ["polypool"], CROWDED_PEERS, ["throughput", "latency"]
    ),
    "bridge": Group(NODE, ["polypool to Python"], ["JSON lines"], ["throughput", "latency"]),
    "python": Group(PYTHON, PYTHON_TARGETS, PYTHON_POOLS, ["submit", "latency"]),
    "python-map": Group(PYTHON, PYTHON_TARGETS, [*PYTHON_POOLS, "joblib"], ["tiny_items"]),
    "python-lazy": Group(PYTHON, PYTHON_TARGETS[:2], ["multiprocessing.Pool"], ["lazy_map"]),
    "python-options": Group(PYTHON, ["polypool"], ["pebble"], ["timeouts"]),
    "python-bytes": Group(PYTHON, PYTHON_TARGETS[:2], PYTHON_POOLS[1:3], ["echoes"]),
    "python-string": Group(PYTHON, ["polypool"], ["multiprocessing.Pool"], ["long_string"]),
    "python-array": Group(PYTHON, ["polypool"], ["joblib"], ["array_as_argument"]),
    "python-share": Group(PYTHON, ["polypool"], ["multiprocessing.Pool"], ["shared_array"]),
    "python-jobs": Group(
        PYTHON, ["polypool"], ["multiprocessing.Pool", "joblib"], ["resize", "group_by"]
    ),
    "sklearn": Group(PYTHON, ["polypool"], ["joblib"], ["grid_search"]),
    "forkserver": Group(
        [sys.executable, HERE / "python" / "replacement.py"],
        ["forkserver", "spawn"],
        compares_builds=False,
    ),
    "lua": Group(LUA, ["polypool"], ["luv"], ["throughput", "latency"]),
    "lua-map": Group(LUA, ["polypool"], [], ["throughput", "map", "string"]),
    "c": Group(C, ["polypool"], ["bare ping-pong"], [LUA_WORK]),
    "c-scale": Group(C, ["100,000 queued", "1,000,000 queued", "64 workers"], [], [LUA_WORK]),
    "c-move": Group(C, ["beside a move"], [], [LUA_WORK]),
    "scheduler": Group(
        [RELEASE / "tests" / "bench_scheduler"],
        [load for pair in SCHEDULER_LOADS for load in pair],
        compares_builds=False,
    ),
    "growth": Group(
        [sys.executable, HERE / "growth" / "main.py"], GROWING_JOBS, compares_builds=False
    ),
    "idle": Group([sys.executable, HERE / "python" / "idle.py"], LANGUAGES),
}
