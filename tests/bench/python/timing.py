import re
import statistics
import threading
import time
from contextlib import contextmanager
from pathlib import Path


def timed(call):
    """The seconds that the call took, and its result."""
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def rate(run, seconds=0.3):
    """Thousands of tasks a second. `run(count)` gives the time that so many took."""
    run(500)
    count = 2000
    for aim in (seconds / 4, seconds):
        count = min(1_000_000, max(500, int(count / run(count) * aim)))
    return count / run(count) / 1000


def median_time(call, check, seconds=0.2):
    """Of at least three calls, after at least one to warm up."""
    assert check(call())
    times, end = [], time.perf_counter() + seconds
    while time.perf_counter() < end or len(times) < 3:
        took, result = timed(call)
        times.append(took)
        assert check(result)
    return statistics.median(times[len(times) // 4 :])


def machine_mib():
    """Counts memory files too, which no process need have mapped."""
    fields = re.findall(r"^(?:AnonPages|Shmem): +(\d+)", Path("/proc/meminfo").read_text(), re.M)
    return sum(map(int, fields)) / 1024


@contextmanager
def memory_samples():
    """Gives a list, which fills with the growth of the whole machine's memory, in MiB."""
    before, samples, over = machine_mib(), [], threading.Event()

    def sample():
        while not over.wait(0.005):
            samples.append(machine_mib() - before)

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        over.set()
        thread.join()
