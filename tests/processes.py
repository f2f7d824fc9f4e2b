"""Looks at the processes that a test has started."""

import json
import os
import re
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

from support import eventually

# A memfd, or the temporary file that stands in for one.
NAMELESS = r"(?:/memfd:|/polypool-\w{6} \(deleted\))"


def server_stats(name="test"):
    done = subprocess.run(["polypool", "stats", "--json", "--shared", name], capture_output=True)
    return json.loads(done.stdout) if done.returncode == 0 else None


def status_of(pid, field):
    return re.search(rf"^{field}:\s+(\S+)", Path(f"/proc/{pid}/status").read_text(), re.M)[1]


def children_of(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for file in lists for child in file.read_text().split()]


@contextmanager
def stopped(pid):
    """The descriptor keeps the last signal from any other process, should this one be killed."""
    process = os.pidfd_open(pid)
    signal.pidfd_send_signal(process, signal.SIGSTOP)
    try:
        eventually(lambda: status_of(pid, "State") == "T")
        yield
    finally:
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(process, signal.SIGCONT)
        os.close(process)


def memory_file_sizes(pid):
    """Of those that the process has open or mapped."""
    sizes = []
    with suppress(FileNotFoundError, ProcessLookupError):
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            with suppress(FileNotFoundError):
                if re.search(NAMELESS, os.readlink(descriptor)):
                    sizes.append(descriptor.stat().st_size)
        ranges = re.findall(
            rf"^(\w+)-(\w+) .*{NAMELESS}", Path(f"/proc/{pid}/maps").read_text(), re.M
        )
        sizes += [int(end, 16) - int(start, 16) for start, end in ranges]
    return sizes
