"""The executor that a program runs under. See test_differential.py."""

import functools
import os

if os.environ["EXECUTOR"] == "polypool":
    from polypool import Pool as Executor
else:
    import concurrent.futures
    import multiprocessing

    fork = multiprocessing.get_context("fork")
    Executor = functools.partial(concurrent.futures.ProcessPoolExecutor, mp_context=fork)

__all__ = ["Executor"]
