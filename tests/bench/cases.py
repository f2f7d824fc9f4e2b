"""What is measured, and which figures are compared."""

import sys
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
NODE = ["node", HERE / "node" / "measure.js"]
PYTHON = [sys.executable, HERE / "python" / "measure.py"]
C = [HERE.parents[1] / "build" / "release" / "tests" / "bench_c"]

NODE_PEERS = [
    "Piscina",
    "Piscina pipelined",
    "tinypool",
    "tinypool pipelined",
    "poolifier",
    "workerpool",
]
PYTHON_PEERS = ["ProcessPoolExecutor", "multiprocessing.Pool", "loky"]
LANGUAGES = ["Lua", "Python", "JavaScript"]


@dataclass
class Group:
    """In each round, the command runs once for each contender, in a fresh process."""

    command: list
    contenders: list[str]
    arguments: list
    busy_neighbours: int = 0


GROUPS = {
    "node": Group(
        NODE,
        ["polypool", "polypool threads", "polypool shared", *NODE_PEERS],
        ["throughput", "latency", "delay", "trickle", "records", "large"],
    ),
    "cold": Group(NODE, ["polypool", "polypool threads", "Piscina"], ["cold"]),
    "cpu": Group(NODE, ["polypool", "by hand"], ["even", "mixed"]),
    "busy": Group(NODE, ["polypool", *NODE_PEERS], ["throughput", "latency"], busy_neighbours=2),
    "pinned": Group(
        ["taskset", "-c", "0", *NODE], ["polypool", *NODE_PEERS], ["throughput", "latency"]
    ),
    "bridge": Group(NODE, ["polypool to Python", "JSON lines"], ["throughput", "latency"]),
    "python": Group(
        PYTHON,
        ["polypool script", "polypool callable", *PYTHON_PEERS],
        ["map", "submit", "latency", "large"],
    ),
    "lua": Group(
        ["env", "UV_THREADPOOL_SIZE=2", "lua5.4", HERE / "lua" / "measure.lua"],
        ["polypool", "luv"],
        [],
    ),
    "c": Group(
        C,
        ["polypool", "bare ping-pong", "100,000 queued", "1,000,000 queued", "64 workers"],
        [HERE / "lua" / "work.lua"],
    ),
    "idle": Group([sys.executable, HERE / "python" / "idle.py"], LANGUAGES, []),
}


@dataclass
class Row:
    title: str
    group: str
    figure: str
    unit: str
    peers: list[str]
    goal: float | None = None  # for the ratio, which is above 1 where polypool is better
    ours: str = "polypool"


def node(title, figure, unit, goal=None, ours="polypool", group="node"):
    return Row(title, group, figure, unit, NODE_PEERS, goal, ours)


def python(title, figure, unit, goal=None, ours="polypool script"):
    return Row(f"Python {title}", "python", figure, unit, PYTHON_PEERS, goal, ours)


ROWS = [
    node("Node throughput", "throughput", "k/s", 5),
    node("Node latency", "latency", "µs", 5),
    node("Node latency, p99", "p99", "µs", 1),
    node("Node echo of 16 MiB", "large", "ms", 2),
    node("Node echo of 1,000 records", "records", "ms", 1.5),
    node("Node throughput, threads", "throughput", "k/s", None, "polypool threads"),
    node("Node latency, threads", "latency", "µs", None, "polypool threads"),
    node("Node throughput, shared pool", "throughput", "k/s", 2, "polypool shared"),
    node("Node latency, shared pool", "latency", "µs", None, "polypool shared"),
    node("Node throughput, both CPUs busy", "throughput", "k/s", 1, group="busy"),
    node("Node latency, both CPUs busy", "latency", "µs", 1, group="busy"),
    node("Node throughput, one CPU", "throughput", "k/s", 1, group="pinned"),
    node("Node latency, one CPU", "latency", "µs", 1, group="pinned"),
    node("Node event-loop delay at full load, p99", "delay", "ms"),
    node("Node CPU for each task, at one a ms", "trickle", "µs", 1),
    Row("Node first result from cold", "cold", "cold", "ms", ["Piscina"], 0.5),
    Row("Node 1,000 tasks of 1 ms", "cpu", "even", "ms", ["by hand"], 0.95),
    Row("Node the same, 1% of them 100 ms", "cpu", "mixed", "ms", ["by hand"], 0.95),
    Row(
        "Node to Python throughput",
        "bridge",
        "throughput",
        "k/s",
        ["JSON lines"],
        2,
        "polypool to Python",
    ),
    Row(
        "Node to Python latency", "bridge", "latency", "µs", ["JSON lines"], 5, "polypool to Python"
    ),
    python("map, script", "map", "k/s", 5),
    python("map, callable", "map", "k/s", 5, "polypool callable"),
    python("submit, script", "submit", "k/s", 3),
    python("submit, callable", "submit", "k/s", 3, "polypool callable"),
    python("latency of run", "latency", "µs", 8),
    python("latency of submit", "future latency", "µs"),
    python("echo of 16 MiB of bytes, script", "bytes", "ms", 4),
    python("echo of 16 MiB of bytes, callable", "bytes", "ms", 4, "polypool callable"),
    python("echo of 16 MiB of numpy, script", "numpy", "ms", 4),
    python("echo of 16 MiB of numpy, callable", "numpy", "ms", 4, "polypool callable"),
    Row("Lua throughput", "lua", "throughput", "k/s", ["luv"], 0.5),
    Row("Lua latency", "lua", "latency", "µs", ["luv"], 10),
]

# These compare polypool with itself, with a floor, or with nothing.
OTHER_ROWS = [
    Row("C to Lua throughput", "c", "throughput", "k/s", []),
    Row("C to Lua latency", "c", "latency", "µs", ["bare ping-pong"]),
    Row(
        "Cost of a task, 1,000,000 queued",
        "c",
        "cost",
        "µs",
        ["100,000 queued"],
        1 / 1.5,
        "1,000,000 queued",
    ),
    Row(
        "Cost of a task, 64 workers and not 2",
        "c",
        "cost",
        "µs",
        ["100,000 queued"],
        1 / 1.5,
        "64 workers",
    ),
    Row("Memory of a queued task", "c", "bytes", "bytes", [], None, "1,000,000 queued"),
    *(
        Row(f"Idle {language} worker: {title}", "idle", figure, unit, [], None, language)
        for language in LANGUAGES
        for title, figure, unit in [
            ("wake-ups in 1.5 s", "wake-ups", ""),
            ("private memory over a bare one", "own memory", "MiB"),
            ("resident memory over a bare one", "resident memory", "MiB"),
        ]
    ),
]
