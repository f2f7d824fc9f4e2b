"""Which figures are compared, in the order of the table."""

from dataclasses import dataclass

from groups import GROWING_JOBS, LANGUAGES, SCHEDULER_LOADS


@dataclass
class Row:
    """One figure of ours, beside the same figure of the group's best peer.

    With `versus`, it stands beside another figure of ours instead: (contender, figure).
    """

    title: str
    group: str
    figure: str
    unit: str
    ours: str = "polypool"
    versus: tuple[str, str] | None = None

    @property
    def more_is_better(self) -> bool:
        return self.unit == "k/s"


THREADS, SHARED, BRIDGE = "polypool threads", "polypool shared", "polypool to Python"
SCRIPT, MAIN = "polypool script", "polypool __main__"

WITH_PEERS = [
    Row("Node: minify 400 files", "node-jobs", "minify", "ms"),
    Row("Node: parse a file, and return its AST", "node-jobs", "ast", "ms"),
    Row("Python: resize 24 images", "python-jobs", "resize", "ms"),
    Row("Python: a pandas group-by in 8 parts", "python-jobs", "group-by", "ms"),
    Row("Python: a scikit-learn grid search", "sklearn", "grid search", "ms"),
    Row("Node throughput, one task per call", "node", "throughput", "k/s"),
    Row("Node latency", "node", "latency", "µs"),
    Row("Node latency, p99", "node", "p99", "µs"),
    Row("Node throughput, threads", "node", "throughput", "k/s", THREADS),
    Row("Node latency, threads", "node", "latency", "µs", THREADS),
    Row("Node throughput, shared pool", "node", "throughput", "k/s", SHARED),
    Row("Node latency, shared pool", "node", "latency", "µs", SHARED),
    Row("Node throughput, both CPUs busy", "busy", "throughput", "k/s"),
    Row("Node latency, both CPUs busy", "busy", "latency", "µs"),
    Row("Node throughput, one CPU", "pinned", "throughput", "k/s"),
    Row("Node latency, one CPU", "pinned", "latency", "µs"),
    Row("Node event-loop delay at full load, p99", "node-load", "delay", "ms"),
    Row("Node CPU for each task, at one a ms", "node-load", "trickle", "µs"),
    Row("Node first result from cold", "cold", "cold", "ms"),
    Row("Node 500 tasks of 1 ms", "cpu", "even", "ms"),
    Row("Node the same, 4 of them 100 ms", "cpu", "mixed", "ms"),
    Row("Node echo of a 16 MiB Buffer", "node-bytes", "Buffer", "ms"),
    Row("Node echo of a 16 MiB typed array", "node-bytes", "typed array", "ms"),
    Row("Node echo of a 50 MB string", "node-string", "string", "ms"),
    Row("Node echo of 1,000 records", "node-records", "records", "ms"),
    Row("Node 16 MiB handed over and back", "node-share", "handover", "µs"),
    Row("Node to Python throughput", "bridge", "throughput", "k/s", BRIDGE),
    Row("Node to Python latency", "bridge", "latency", "µs", BRIDGE),
    Row("Python map of tiny items", "python-map", "map", "k/s"),
    Row("Python map of tiny items, __main__", "python-map", "map", "k/s", MAIN),
    Row("Python map of tiny items, script", "python-map", "map", "k/s", SCRIPT),
    Row("Python lazy map, peer unchunked", "python-lazy", "map", "k/s"),
    Row("Python lazy map, peer unchunked, script", "python-lazy", "map", "k/s", SCRIPT),
    Row("Python one task per call", "python", "submit", "k/s"),
    Row("Python one task per call, __main__", "python", "submit", "k/s", MAIN),
    Row("Python one task per call, script", "python", "submit", "k/s", SCRIPT),
    Row("Python a timeout for each task", "python-options", "timeouts", "k/s"),
    Row("Python latency of run, script", "python", "latency", "µs", SCRIPT),
    Row("Python latency of submit, script", "python", "future latency", "µs", SCRIPT),
    Row("Python echo of 16 MiB of bytes", "python-bytes", "bytes", "ms"),
    Row("Python echo of 16 MiB of bytes, script", "python-bytes", "bytes", "ms", SCRIPT),
    Row("Python echo of 16 MiB of numpy", "python-bytes", "numpy", "ms"),
    Row("Python echo of 16 MiB of numpy, script", "python-bytes", "numpy", "ms", SCRIPT),
    Row("Python echo of a 50 MB string", "python-string", "string", "ms"),
    Row("Python 200 MiB as an argument of 40 tasks", "python-array", "time", "ms"),
    Row("Python the same, extra memory", "python-array", "memory", "MiB"),
    Row("Python 200 MiB shared by 40 tasks", "python-share", "40 tasks", "ms"),
    Row("Lua throughput, one task per call", "lua", "throughput", "k/s"),
    Row("Lua latency", "lua", "latency", "µs"),
]


def beside(title: str, group: str, figure: str, unit: str, other: str, ours: str) -> Row:
    """Two figures of one contender."""
    return Row(title, group, figure, unit, ours, (ours, other))


def between(title: str, group: str, figure: str, unit: str, ours: str, other: str) -> Row:
    """One figure of two contenders."""
    return Row(title, group, figure, unit, ours, (other, figure))


# These compare polypool with itself, with a floor, or with nothing.
OTHERS = [
    beside(
        "Node, a key and a timeout for each task",
        "node-options",
        "with options",
        "k/s",
        "without options",
        "polypool",
    ),
    beside(
        "Node, a listener for each task",
        "node-events",
        "with events",
        "k/s",
        "without events",
        "polypool",
    ),
    beside("Node map of tiny items", "node-map", "map", "k/s", "throughput", "polypool"),
    beside("Lua map of tiny items", "lua-map", "map", "k/s", "throughput", "polypool"),
    *(
        between(f"Node 16 MiB {kind}, shared pool", "node-bytes", kind, "ms", SHARED, "polypool")
        for kind in ("Buffer", "typed array")
    ),
    between("Python map, __main__ or imported", "python-map", "map", "k/s", MAIN, "polypool"),
    between("Python submit, __main__ or imported", "python", "submit", "k/s", MAIN, "polypool"),
    beside(
        "Python task that gets a shared 200 MiB",
        "python-share",
        "one task",
        "µs",
        "empty task",
        "polypool",
    ),
    *(
        between(
            f"Forked or spawned, with scikit-learn: {title}",
            "forkserver",
            figure,
            unit,
            "forkserver",
            "spawn",
        )
        for title, figure, unit in [
            ("first task after a kill", "after a kill", "ms"),
            ("PSS of four workers", "memory", "MiB"),
        ]
    ),
    Row("Lua echo of a 16 MiB string", "lua-map", "string", "ms"),
    Row("C to Lua throughput", "c", "throughput", "k/s"),
    Row("C to Lua latency", "c", "latency", "µs"),
    beside(
        "Small task while 256 MiB moves, p99", "c-move", "p99", "ms", "the move", "beside a move"
    ),
    *(
        between(f"Cost of a task, {case}", "c-scale", "cost", "µs", case, "100,000 queued")
        for case in ("1,000,000 queued", "64 workers")
    ),
    *(
        between(f"The scheduler alone, {many}", "scheduler", "cost", "µs", many, few)
        for many, few in SCHEDULER_LOADS
    ),
    *(
        Row(f"Ten times the size, {job}: {figure}", "growth", figure, "times", job)
        for job in GROWING_JOBS
        for figure in ("time", "memory")
    ),
    Row("Memory of a queued task", "c-scale", "bytes", "bytes", "1,000,000 queued"),
    *(
        Row(f"Idle {language} worker: {title}", "idle", figure, unit, language)
        for language in LANGUAGES
        for title, figure, unit in [
            ("wake-ups in 1 s", "wake-ups", ""),
            ("private memory over a bare one", "own memory", "MiB"),
            ("resident memory over a bare one", "resident memory", "MiB"),
        ]
    ),
]
