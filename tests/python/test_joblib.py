"""The joblib backend, against loky."""

import os

import numpy as np
import pytest
from joblib import Parallel, delayed, parallel_config

import polypool.joblib  # noqa: F401


def scores():
    from sklearn.datasets import load_iris
    from sklearn.ensemble import BaggingClassifier
    from sklearn.model_selection import GridSearchCV, cross_val_score
    from sklearn.svm import SVC

    data = load_iris(return_X_y=True)
    search = GridSearchCV(SVC(), {"C": [0.01, 1], "gamma": [0.01, 10]}, n_jobs=2).fit(*data)
    nested = cross_val_score(BaggingClassifier(random_state=1, n_jobs=2), *data, n_jobs=2)
    return [*search.cv_results_["mean_test_score"], *nested]


@pytest.fixture(scope="module")
def on_loky():
    from joblib.externals.loky import get_reusable_executor

    with parallel_config("loky"):
        expected = scores()
    get_reusable_executor(reuse=True).shutdown()
    return expected


def test_scikit_learn_scores_as_on_loky(new_pool, on_loky):
    pool = new_pool(2)
    with parallel_config("polypool", pool=pool):
        assert scores() == on_loky
    assert pool.stats()["completed"] > 0


def test_its_own_pool_stays_warm_and_calls_nest():
    def inner(n):
        return os.getpid(), sum(Parallel(2, backend="polypool")(delayed(abs)(-i) for i in range(n)))

    parallel = Parallel(2, backend="polypool")
    results = [result for _ in range(3) for result in parallel(delayed(inner)(n) for n in (3, 4))]
    assert [total for _, total in results] == [3, 6] * 3
    workers = {pid for pid, _ in results}
    assert len(workers) <= 2 and os.getpid() not in workers


def test_a_failure_stops_the_other_tasks(new_pool, gate):
    def work(path, fails):
        with open(path, "w" if fails else "r") as end:
            if fails:
                raise KeyError("first")
            end.read()
        open(path).close()

    pool = new_pool(2)
    with parallel_config("polypool", pool=pool):
        with pytest.raises(KeyError, match="first"):
            Parallel()(delayed(work)(gate.path, fails) for fails in (True, False))
        assert list(Parallel(return_as="generator")(delayed(abs)(-n) for n in range(99))) == [
            *range(99)
        ]
    pool.shutdown()


def test_tasks_write_to_a_memory_map(new_pool, tmp_path):
    output = np.memmap(tmp_path / "output", "i8", "w+", shape=4)
    with parallel_config("polypool", pool=new_pool(2)):
        Parallel()(delayed(np.put)(output, n, n + 1) for n in range(4))
    assert output.tolist() == [1, 2, 3, 4]
