"""The modules that `importlib.reload` has run again here. Labels tell the workers."""

import sys
import time

# Their names and times, the latest last. Labels watch this name, so it is only ever rebound.
history: tuple[tuple[str, int], ...] = ()


class _Onlooker:
    """Finds nothing. Only a reload gives a finder a `target`."""

    @staticmethod
    def find_spec(name: str, path: object, target: object = None) -> None:
        global history
        if target is not None:
            others = [entry for entry in history if entry[0] != name]
            history = (*others, (name, time.perf_counter_ns()))


sys.meta_path.insert(0, _Onlooker)
