"""The stress of the bindings finds a fault that is planted in a copy of them."""

import os
import shutil
import subprocess
import sys

import pytest

from support import ROOT

RELEASE = ROOT / "build" / "release"
WAITS = "wait without cause"
# The pool to run, the file under lib/polypool, what is replaced by what, and the complaint.
FAULTS = {
    "node stops polling": (
        "plain-node",
        "node/client/queue.js",
        ("this.schedule();\n    for", "for"),
        WAITS,
    ),
    "a runner calls twice": (
        "plain-node",
        "node/runner/steps.js",
        (
            "result = within(job, body, arg);",
            "if (!isStream) body(arg); result = within(job, body, arg);",
        ),
        "ran again",
    ),
    "a future gets a wrong value": (
        "plain-threads",
        "python/polypool/_client/futures.py",
        ("future.set_result(value)", "future.set_result(value if tag % 7 else -tag)"),
        "a wrong result",
    ),
    "asyncio loses an event": (
        "plain-asyncio",
        "python/polypool/_client/asynchronous.py",
        ("self._events += events", "self._events += events[:-1]"),
        WAITS,
    ),
    "lua forgets to cancel": (
        "plain-lua",
        "lua/polypool/client/task.lua",
        ("c.tp_queue_cancel(", "type("),
        WAITS,
    ),
}


@pytest.mark.parametrize("pool, name, change, complaint", FAULTS.values(), ids=FAULTS)
def test_a_planted_fault_is_found(tmp_path, pool, name, change, complaint):
    for folder in ("runtime", "node_path", "python_path"):
        shutil.copytree(RELEASE / folder, tmp_path / folder, symlinks=True)
    # Within the checkout, Node would take the package from there.
    shutil.copytree(ROOT / "tests" / "stress" / "bindings", tmp_path / "stress")
    file = tmp_path / "runtime" / "lib" / "polypool" / name
    assert change[0] in file.read_text()
    file.write_text(file.read_text().replace(*change))

    variables = {key: text.replace(str(RELEASE), str(tmp_path)) for key, text in os.environ.items()}
    flags = ["--only", pool, "--tasks", "5000", "--kills", "5", "--patience", "4"]
    command = [sys.executable, tmp_path / "stress" / "main.py", *flags]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 1 and complaint in done.stderr, done.stderr[-2000:]
