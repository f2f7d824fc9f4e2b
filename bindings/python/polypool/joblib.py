"""Importing this registers the joblib backend "polypool". See docs/python.md."""

import os
import threading
from collections.abc import Callable
from typing import Any

import joblib
from joblib._parallel_backends import AutoBatchingMixin, FallbackToBackend, SequentialBackend

from ._client.executor import Executor
from ._client.futures import Future
from ._client.pool import Pool
from ._client.stores import Series

__all__ = ["Backend"]

# The latest pool that a backend made, and what with. Its workers stay warm for the next call.
_latest: tuple[object, Executor] | None = None
_latest_lock = threading.Lock()


def _warm_pool(workers: int, options: dict[str, Any]) -> Executor:
    global _latest
    wanted = (os.getpid(), workers, options)
    with _latest_lock:
        if _latest is None or _latest[0] != wanted:
            _latest = wanted, Pool(**{"max_workers": workers, **options})
        return _latest[1]


def _run(batch: Callable[[], Any]) -> Any:
    """A worker imports this module to find it, so nested calls can name the backend too."""
    return batch()


class Backend(AutoBatchingMixin, joblib.ParallelBackendBase):  # type: ignore[misc]
    """Runs on `pool`, or else on a pool of `n_jobs` workers that is made with `options`."""

    supports_retrieve_callback = True
    supports_inner_max_num_threads = True

    def __init__(
        self,
        nesting_level: int | None = None,
        inner_max_num_threads: int | None = None,
        pool: Executor | None = None,
        **options: Any,
    ) -> None:
        super().__init__(nesting_level=nesting_level, inner_max_num_threads=inner_max_num_threads)
        self._given = pool
        self._options = options
        self._futures: set[Future[Any]] = set()
        self._series: Series | None = None
        if pool is not None:
            self.default_n_jobs = -1

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        if n_jobs == 0:
            raise ValueError("n_jobs == 0 in Parallel has no meaning")
        if n_jobs is None or n_jobs > 0:
            return n_jobs or 1
        slots: int = self._given._max_workers if self._given else joblib.cpu_count()
        return max(slots + 1 + n_jobs, 1)

    def configure(self, n_jobs: int = 1, parallel: object = None, **unused: Any) -> int:
        workers = self.effective_n_jobs(n_jobs)
        if workers == 1:
            raise FallbackToBackend(SequentialBackend(nesting_level=self.nesting_level))
        options = self._options
        if self.inner_max_num_threads is not None:
            threads = dict.fromkeys(self.MAX_NUM_THREADS_VARS, str(self.inner_max_num_threads))
            options = options | {"env": threads | options.get("env", {})}
        self.parallel = parallel
        self._pool = self._given or _warm_pool(workers, options)
        return workers

    def start_call(self) -> None:
        # joblib's programs collect their output in memory maps.
        self._series = Series(memmap_mode="r+")

    def stop_call(self) -> None:
        self._series = None

    def submit(self, func: Callable[[], Any], callback: Any = None) -> Future[Any]:
        pool = self._pool
        future = pool._submit(_run, (func,), {}, pool._options, blocks=False, series=self._series)
        self._futures.add(future)
        future.add_done_callback(self._futures.discard)
        if callback is not None:
            future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Future[Any]) -> Any:
        return future.result()

    def abort_everything(self, ensure_ready: bool = True) -> None:
        for future in self._futures.copy():
            future.abort()

    def terminate(self) -> None:
        self.reset_batch_stats()


joblib.register_parallel_backend("polypool", Backend)
