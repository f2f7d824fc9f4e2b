"""Memory, descriptors and mappings of the hosts and the server that last for the whole run."""

import os
from collections import defaultdict

import family
from host import Broken
from stage import Stage

# Before this, a run has not left its warm-up behind.
FEWEST_ROUNDS = 6
# The pools' workers come and go, and so does a runtime's garbage.
SLACK = {"MiB": 16, "descriptors": 40, "mappings": 60}


def usage(pid: int) -> dict[str, int]:
    return {
        "MiB": int(family.status(pid, "RssAnon")) // 1024,
        "descriptors": len(os.listdir(f"/proc/{pid}/fd")),
        "mappings": family.read(pid, "maps").count("\n"),
    }


class Resources:
    def __init__(self, stages: list[Stage]) -> None:
        lasting = [stage for stage in stages if not stage.endings]
        hosts = [client.host for stage in lasting for client in stage.clients]
        self._pids = {host.name: host.process.pid for host in hosts}
        for pid in family.servers("lasting"):
            self._pids["server"] = pid
        self._samples: dict[str, list[dict[str, int]]] = defaultdict(list)

    def sample(self) -> str:
        parts = []
        for name, pid in self._pids.items():
            self._samples[name].append(now := usage(pid))
            parts.append(f"{name} {'/'.join(map(str, now.values()))}")
        return f"{', '.join(parts)} ({'/'.join(SLACK)})"

    def require_flat(self) -> None:
        """The least of the last third against the most of the first."""
        for name, samples in self._samples.items():
            if len(samples) < FEWEST_ROUNDS:
                continue
            third = len(samples) // 3
            for unit, slack in SLACK.items():
                early = max(sample[unit] for sample in samples[:third])
                late = min(sample[unit] for sample in samples[-third:])
                if late > early + slack:
                    raise Broken(f"{name} has grown from {early} to {late} {unit}")
