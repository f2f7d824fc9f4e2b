"""Measures of large values, and of real jobs. Each imports what it needs, as that is slow."""

import os

import work
from timing import median_time, memory_samples, timed


def echo(pool, value, is_same):
    return median_time(lambda: pool.call(pool.echo, value), is_same) * 1e3


def long_string(pool):
    text = os.urandom(25_000_000).hex()
    return {"string": echo(pool, text, lambda result: result == text)}


def echoes(pool):
    import numpy as np

    data = os.urandom(16 << 20)
    array = np.frombuffer(data, "i8").copy()
    return {
        "bytes": echo(pool, data, lambda result: result == data),
        "numpy": echo(pool, array, lambda result: np.array_equal(result, array)),
    }


def big_array(pool):
    """200 MiB, and the sums of its parts. It also has the workers import numpy."""
    import numpy as np

    for _ in range(3):
        pool.map(work.sum_part, [(np.arange(40), part) for part in range(40)])
    array = np.arange((200 << 20) // 8)
    return array, [work.sum_part((array, part)) for part in range(40)]


def array_as_argument(pool):
    array, expected = big_array(pool)
    with memory_samples() as samples:
        took, sums = timed(lambda: pool.map(work.sum_part, [(array, part) for part in range(40)]))
    assert sums == expected
    return {"time": took * 1e3, "memory": max(samples)}


def shared_array(pool):
    is_ours = type(pool).__name__ == "Polypool"
    if is_ours and not hasattr(pool.pool, "share"):
        return {"40 tasks": None, "one task": None, "empty task": None}
    array, expected = big_array(pool)
    took, sums = timed(lambda: pool.sum_parts_of_shared(array))
    assert sums == expected
    if not is_ours:
        return {"40 tasks": took * 1e3}
    with pool.pool.share(array) as shared:
        one = median_time(lambda: pool.call(work.last, shared), lambda last: last == array[-1])
    empty = median_time(lambda: pool.call(work.echo, None), lambda result: result is None)
    return {"40 tasks": took * 1e3, "one task": one * 1e6, "empty task": empty * 1e6}


def time_map(pool, function, items, is_same):
    pool.map(function, items[:4])
    took, results = timed(lambda: pool.map(function, items))
    assert len(results) == len(items)
    assert all(is_same(results[index], function(items[index])) for index in (0, -1))
    return took * 1e3


def resize(pool):
    import numpy as np

    random = np.random.default_rng(1)
    images = [random.integers(0, 256, (1080, 1920, 3), np.uint8) for _ in range(24)]
    return {"resize": time_map(pool, work.halve, images, np.array_equal)}


def group_by(pool):
    import numpy as np
    import pandas as pd

    random, rows = np.random.default_rng(1), 1_000_000
    parts = [
        pd.DataFrame(
            {
                "shop": random.integers(0, 1000, rows),
                "price": random.random(rows),
                "count": random.integers(1, 10, rows),
            }
        )
        for _ in range(8)
    ]
    return {"group-by": time_map(pool, work.totals, parts, pd.DataFrame.equals)}


def grid_search(pool):
    backend = pool.joblib_backend()
    if not backend:
        return {"grid search": None}

    import joblib
    from sklearn.datasets import load_digits
    from sklearn.model_selection import GridSearchCV
    from sklearn.svm import SVC

    digits = load_digits(return_X_y=True)

    def search(costs):
        grid = {"C": costs, "gamma": [1e-4, 1e-3]}
        return GridSearchCV(SVC(), grid, cv=3, n_jobs=2, refit=False).fit(*digits)

    with joblib.parallel_config(backend=backend, n_jobs=2):
        search([1])
        took, result = timed(lambda: search([1, 3, 10, 30]))
    assert result.best_params_["gamma"] == 1e-3 and result.best_score_ > 0.97
    return {"grid search": took * 1e3}


MEASURES = [echoes, long_string, array_as_argument, shared_array, resize, group_by, grid_search]
