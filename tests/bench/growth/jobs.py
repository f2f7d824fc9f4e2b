"""Usage: jobs.py JOB COUNT. Prints the job's seconds, on a warm pool."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polypool

ECHO = str(Path(__file__).resolve().parents[1] / "python" / "echo.py")


def count_to(count):
    yield from range(count)


def items(pool, count):
    assert sum(pool.map(abs, list(range(count)))) == sum(range(count))


def keys(pool, count):
    futures = [pool.options(key=number).submit(abs, number) for number in range(count)]
    assert [future.result() for future in futures] == list(range(count))


def stream(pool, count):
    assert sum(pool.stream(count_to, count)) == sum(range(count))


def records(pool, count):
    rows = [{"id": number, "name": f"user {number}"} for number in range(count)]
    assert pool.run(ECHO, rows) == rows


def lines(pool, count):
    with tempfile.TemporaryFile() as file:
        file.writelines(b"%d\n" % number for number in range(count))
        file.seek(0)
        command = ["polypool", "map", ECHO]
        with subprocess.Popen(command, stdin=file, stdout=subprocess.PIPE) as process:
            assert sum(map(int, process.stdout)) == sum(range(count))


if __name__ == "__main__":
    job = {each.__name__: each for each in (items, keys, stream, records, lines)}[sys.argv[1]]
    with polypool.Pool(2) as pool:
        job(pool, 100)
        start = time.perf_counter()
        job(pool, int(sys.argv[2]))
        print(time.perf_counter() - start)
