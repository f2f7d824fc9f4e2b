"""Each has two workers, and is used as its own manual advises."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import work

WINDOW = 256


def chunk_size(items):
    """The one that multiprocessing.Pool chooses, for the peers that leave it to their caller."""
    return -(-len(items) // 8)


class Executor:
    def __init__(self, pool):
        self.pool = pool
        self.add, self.echo, self.increment = work.main, work.echo, work.increment

    def start(self, function, arg):
        """Makes one task, and gives a function that waits for it."""
        return self.pool.submit(function, arg).result

    def call(self, function, arg):
        return self.start(function, arg)()

    def map(self, function, items):
        return list(self.pool.map(function, items, chunksize=chunk_size(items)))

    def close(self):
        self.pool.shutdown()


class Loky(Executor):
    def __init__(self):
        import loky

        super().__init__(loky.get_reusable_executor(2))


class MultiprocessingPool(Executor):
    def __init__(self):
        super().__init__(multiprocessing.Pool(2))

    def start(self, function, arg):
        return self.pool.apply_async(function, (arg,)).get

    def map(self, function, items):
        return self.pool.map(function, items)

    def lazy_map(self, function, items):
        return self.pool.imap(function, items)

    def sum_parts_of_shared(self, array):
        """Its way to share is to fork the workers once the data exists."""
        work.inherited = array
        with multiprocessing.get_context("fork").Pool(2) as pool:
            return pool.map(work.sum_inherited_part, range(40))

    def close(self):
        self.pool.terminate()


class Pebble(Executor):
    def __init__(self):
        import pebble

        super().__init__(pebble.ProcessPool(2))

    def start(self, function, arg, timeout=None):
        return self.pool.schedule(function, (arg,), timeout=timeout).result

    start_with_timeout = start

    def map(self, function, items):
        return list(self.pool.map(function, items, chunksize=chunk_size(items)).result())

    def close(self):
        self.pool.stop()
        self.pool.join()


class Joblib(Executor):
    def __init__(self):
        import joblib

        super().__init__(joblib.Parallel(2))
        self.delayed = joblib.delayed

    def map(self, function, items):
        task = self.delayed(function)
        return self.pool(task(item) for item in items)

    def joblib_backend(self):
        return "loky"

    def close(self):
        pass


class Polypool(Executor):
    def __init__(self):
        import polypool

        super().__init__(polypool.Pool(2))
        self.call = self.pool.run

    def start_with_timeout(self, function, arg, timeout):
        return self.pool.options(timeout=timeout).submit(function, arg).result

    def map(self, function, items):
        return list(self.pool.map(function, items))

    def lazy_map(self, function, items):
        return self.pool.map(function, items, buffersize=WINDOW)

    def sum_parts_of_shared(self, array):
        with self.pool.share(array) as shared:
            return self.map(work.sum_part, [(shared, part) for part in range(40)])

    def joblib_backend(self):
        import importlib.util

        if not importlib.util.find_spec("polypool.joblib"):
            return None
        importlib.import_module("polypool.joblib")
        return "polypool"


class PolypoolScript(Polypool):
    def __init__(self):
        super().__init__()
        self.add, self.echo, self.increment = (
            str(Path(__file__).with_name(name)) for name in ("work.py", "echo.py", "increment.py")
        )


class PolypoolMain(Polypool):
    def __init__(self):
        super().__init__()
        main = sys.modules["__main__"]
        self.add, self.increment = main.add, main.increment


CONTENDERS = {
    "polypool": Polypool,
    "polypool script": PolypoolScript,
    "polypool __main__": PolypoolMain,
    "ProcessPoolExecutor": lambda: Executor(ProcessPoolExecutor(2)),
    "multiprocessing.Pool": MultiprocessingPool,
    "loky": Loky,
    "pebble": Pebble,
    "joblib": Joblib,
}
