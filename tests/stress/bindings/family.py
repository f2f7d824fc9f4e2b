"""This program's descendants. No other process is ever signalled."""

import ctypes
import os
import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """So that a detached server, and the workers of a killed host, stay in the family."""
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        raise OSError("cannot become a subreaper")


def read(pid: int, name: str) -> str:
    """Empty once the process has gone."""
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:
        return ""


def status(pid: int, field: str) -> str:
    found = re.search(rf"^{field}:\s+(\S+)", read(pid, "status"), re.M)
    return found[1] if found else ""


def children(pid: int) -> list[int]:
    try:
        threads = os.listdir(f"/proc/{pid}/task")
    except OSError:
        return []
    return [int(child) for id in threads for child in read(pid, f"task/{id}/children").split()]


def descendants(pid: int) -> Iterator[int]:
    for child in children(pid):
        yield child
        yield from descendants(child)


def is_descendant(pid: int) -> bool:
    while pid > 1:
        pid = int(status(pid, "PPid") or 0)
        if pid == os.getpid():
            return True
    return False


def works_for(pid: int, pool: str) -> bool:
    return f"STRESS_POOL={pool}" in read(pid, "environ").split("\0")


def workers(parent: int, pool: str) -> list[int]:
    """With templates, and what those have forked."""
    own = [pid for pid in children(parent) if works_for(pid, pool)]
    return own + [forked for pid in own for forked in workers(pid, pool)]


def servers(name: str) -> list[int]:
    words = f"\0serve\0--detach\0--shared\0{name}\0"
    return [pid for pid in children(os.getpid()) if words in read(pid, "cmdline")]


@contextmanager
def handle(pid: int) -> Iterator[int | None]:
    """Through a pidfd, a signal cannot reach a stranger who has since taken the number."""
    try:
        descriptor = os.pidfd_open(pid)
    except OSError:
        yield None
        return
    try:
        yield descriptor if is_descendant(pid) else None
    finally:
        os.close(descriptor)


def send(descriptor: int | None, number: signal.Signals) -> bool:
    if descriptor is None:
        return False
    try:
        signal.pidfd_send_signal(descriptor, number)
    except ProcessLookupError:
        return False
    return True


def kill(pid: int) -> bool:
    with handle(pid) as descriptor:
        return send(descriptor, signal.SIGKILL)


def bury_orphans(hosts: set[int]) -> None:
    for pid in set(children(os.getpid())) - hosts:
        with suppress(ChildProcessError):
            os.waitpid(pid, os.WNOHANG)
