"""`forward_logs`."""

import asyncio
import logging
import os
import re
import threading
import warnings
from fractions import Fraction

import pytest


@pytest.fixture
def script(tmp_path):
    (tmp_path / "job.py").write_text("""if True:
        import logging, warnings
        log = logging.getLogger("shop.job")
        log.info("loading")
        def main(level):
            log.log(level, "level %d", level)
            return log.getEffectiveLevel()
        class Odd(UserWarning):
            def __init__(self, a, b): super().__init__(f"{a} and {b}")
        def warn(_): warnings.warn(Odd(1, 2))
    """)
    return tmp_path / "job.py"


def test_records_follow_the_hosts_levels(new_pool, script, caplog):
    pool = new_pool(1, forward_logs=True)
    with caplog.at_level(logging.INFO):
        assert list(pool.map(script, [10, 20])) == [20, 20]
    for _ in range(2):
        assert [pool.run(script, level) for level in (20, 30)] == [30, 30]
        with caplog.at_level(logging.DEBUG, "shop"):
            assert pool.submit(script, 10).result() == 10
    assert caplog.messages == ["loading", "level 20", *["level 30", "level 10"] * 2]


def test_a_record_keeps_its_details(new_pool, caplog):
    def task():
        try:
            return 1 / 0
        except ZeroDivisionError:
            extra = {"share": Fraction(1, 3), "lock": threading.Lock()}
            logging.exception("%s of 100%%", threading.Lock, extra=extra)
        return os.getpid()

    pid = new_pool(1, forward_logs=True).run(task)
    [record] = caplog.records
    assert (record.name, record.funcName, record.process) == ("root", "task", pid)
    assert record.getMessage() == f"{threading.Lock} of 100%"
    assert (record.share, "lock object" in record.lock) == (Fraction(1, 3), True)
    assert "ZeroDivisionError: division by zero" in caplog.text


def test_overlapping_tasks_log(new_pool, caplog):
    async def task(number):
        await asyncio.sleep(0)
        logging.warning(number)

    list(new_pool(1, concurrency=4, forward_logs=True).map(task, range(8)))
    assert sorted(caplog.messages) == list("01234567")


@pytest.mark.parametrize("start_method", ["spawn", "forkserver"])
def test_warnings_meet_the_hosts_filters(new_pool, script, start_method):
    def task():
        warnings.warn("old", DeprecationWarning, stacklevel=1)
        return "done"

    pool = new_pool(1, forward_logs=True, start_method=start_method)
    for _ in range(2):
        with pytest.warns(DeprecationWarning, match="old") as caught:
            pool.submit(task).result()
        assert caught[0].filename == __file__
    with pytest.warns(UserWarning, match="1 and 2"):
        pool.run(script, name="warn")
    with warnings.catch_warnings(record=True, action="default") as caught:
        assert [pool.run(task), pool.run(task)] == ["done", "done"]
    assert len(caught) == 1
    with warnings.catch_warnings(action="error"):
        with pytest.raises(DeprecationWarning):
            pool.run(task)
        warnings.filterwarnings("ignore", module=__name__)
        assert pool.run(task) == "done"


def test_without_the_option_a_record_is_printed(new_pool, script, caplog):
    lines = []
    new_pool(1).run(script, 30, on_output=lines.append)
    assert ([line.text for line in lines], caplog.messages) == (["level 30"], [])


def test_a_flood_is_bounded_and_says_what_it_dropped(new_pool, gate, caplog):
    def task(path):
        for _ in range(2000):
            logging.warning("x" * 50_000)
        open(path).close()

    # Nothing reads a map's events before its first result is asked for.
    results = new_pool(1, forward_logs=True).map(task, [gate.path])
    gate.open()
    list(results)
    notices = [record.message for record in caplog.records if record.name == "polypool"]
    dropped = sum(int(re.search(r"dropped (\d+)", notice)[1]) for notice in notices)
    assert dropped > 0 and len(caplog.records) - len(notices) + dropped == 2000
    caplog.clear()


def test_a_task_that_crashes_has_its_last_records(new_pool, caplog):
    def task():
        logging.warning("last words")
        os._exit(1)

    pool = new_pool(1, forward_logs=True, initializer=lambda: logging.warning("first words"))
    assert pool.submit(task).exception().code == "TP_WORKER_DIED"
    assert caplog.messages == ["first words", "last words"]
