"""`__main__` and scripts as modules, where ProcessPoolExecutor has no answer to compare with."""

import subprocess
import sys

import pytest

from support import fails


def test_each_kind_of_change_to_a_global_arrives(program):
    output = program("""
        import collections, numpy as np
        class Settings:
            level = 0
            def __init__(self): self.depth = [0]
        def helper(extra=0): return extra
        def closing():
            hidden = 0
            def get(): return hidden
            def put(): nonlocal hidden; hidden += 1
            return get, put
        get, put = closing()
        number, table, members, settings = 0, {"rows": [[0]]}, set(), Settings()
        small, large, counts = np.zeros(3, int), np.zeros(500_000, int), collections.Counter()
        def total():
            try: late = later
            except NameError: late = 0
            return int(number + table["rows"][0][0] + len(table) - 1 + len(members) + settings.depth[0]
                + settings.level + helper() + get() + small.sum() + large.sum() + counts["a"] + late)
        changes = '''
        number = 1
        table["rows"][0][0] = 1
        table["more"] = None
        members.add(1)
        settings.depth[0] = 1
        Settings.level = 1
        helper.__defaults__ = (1,)
        def helper(): return 2
        put()
        small[1] = 1
        large[123_457] = 1
        counts["a"] += 1
        later = 1
        '''.strip().splitlines()
        with polypool.Pool(1) as pool:
            print(pool.run(total))
            for change in changes:
                exec(change)
                print(pool.run(total))
    """)
    assert output == [str(n) for n in range(14)]


def test_a_deleted_global_goes_unless_a_task_has_set_it(program):
    output = program("""
        def largest(): return max(1, 2)
        def take_over(): global max; max = lambda *_: "own"
        with polypool.Pool(1) as pool:
            for _ in range(2):
                max = min
                print(pool.run(largest))
                del max
                print(pool.run(largest))
            max = min
            pool.run(largest)
            pool.run(take_over)
            del max
            print(pool.run(largest))
    """)
    assert output == ["1", "2", "1", "2", "own"]


def test_a_warm_worker_has_no_global_that_only_an_earlier_run_had(program, runtime_dir):
    source = """
        if sys.argv[1:]: discount = 10
        def price():
            try: return 100 - discount
            except NameError: return 100
        with polypool.Pool(1, shared="test") as pool: print(pool.run(price), pool.run(os.getpid))
    """
    price, worker = program(source, "sale")
    assert price == "90"
    assert program(source) == ["100", worker]


def test_a_broadcast_clears_the_caches_of_workers(program):
    output = program("""
        import functools
        @functools.cache
        def price(): return rate
        with polypool.Pool(1) as pool:
            for rate in (1, 2):
                print(pool.run(price))
            pool.broadcast(price.cache_clear)
            print(pool.run(price))
    """)
    assert output == ["1", "1", "2"]


def test_a_global_crosses_only_when_it_has_changed(program):
    output = program("""
        class Table:
            def __init__(self): self.rows = list(range(1000))
            def __setstate__(self, state):
                print("arrived")
                vars(self).update(state)
        table, step = Table(), 0
        def size(_): return len(table.rows) + step
        with polypool.Pool(1) as pool:
            for step in range(2):
                print(pool.run(size, 0), *set(pool.map(size, range(50))), flush=True)
            table.rows.pop()
            print(pool.run(size, 0))
    """)
    assert output == ["arrived", "1000", "1000", "1001", "1001", "arrived", "1000"]


def test_a_task_sees_the_globals_of_its_own_submit(program, gate):
    output = program(
        """
        def read(): return rate
        def hold(): open(sys.argv[1]).read()
        with polypool.Pool(1) as pool:
            pool.submit(hold)
            with open(sys.argv[1], "w"):
                futures = []
                for rate in (1, 3, 2):
                    futures.append(pool.options(priority=rate).submit(read))
            print(*[future.result() for future in futures])
        """,
        gate.path,
    )
    assert output == ["1", "3", "2"]


def test_a_class_can_be_redefined(program):
    output = program("""
        class Shape:
            def sides(self): return 3
        def echo(shape): return shape, shape.sides()
        with polypool.Pool(1) as pool:
            old = Shape()
            first = pool.submit(echo, old)
            class Shape:
                def sides(self): return 4
            for shape, sides in (first.result(), pool.run(echo, Shape()), pool.run(echo, old)):
                print(type(shape) is Shape, type(shape) is type(old), sides)
    """)
    assert output == "False True 3 True False 4 False True 3".split()  # noqa: SIM905


def test_a_local_class_is_not_rebuilt_where_it_was_defined(new_pool):
    made = []

    class Base:
        def __init_subclass__(cls):
            made.append(cls)

    class Order(Base):
        count = 0

        def price(self):
            return 1

    def make():
        Order.count = 5
        return Order()

    price = Order.price
    assert type(new_pool(1).run(make)) is Order
    assert (Order.count, Order.price, made) == (0, price, [Order])


def test_a_global_that_cannot_cross_fails_only_its_use(program):
    output = program("""
        numbers = (n for n in range(3))
        def use(really): return next(numbers) if really else "unused"
        with polypool.Pool(1) as pool:
            error = pool.submit(use, True).exception()
            print(pool.run(use, False), error.code, "__main__.numbers" in str(error))
    """)
    assert output == ["unused", "TP_BAD_VALUE", "True"]


@pytest.mark.parametrize("shared", ["", "name"])
def test_large_initargs_reach_each_worker(program, runtime_dir, tmp_path, shared):
    (tmp_path / "script.py").write_text("import os\ndef main(_): return os.environ['SIZE']")
    output = program(
        """
        import numpy as np
        kept = None
        def keep(data, array):
            global kept
            kept = len(data) + int(array.sum())
            os.environ["SIZE"] = str(kept)
        def read(_): return kept
        options = dict(initargs=(bytes(40 << 20), np.ones(1 << 20)), shared=sys.argv[1] or None)
        with polypool.Pool(1, initializer=keep, max_tasks_per_child=2, **options) as pool:
            print(pool.run("script.py"), *pool.map(read, range(2)), *pool.map("script.py", range(2)))
        """,
        shared,
    )
    assert output == [str(41 << 20)] * 5


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing_in_a_task_needs_no_guard(program, tmp_path, method):
    job = """if True:
        import multiprocessing
        def cube(n): return n ** 3
        def main(method):
            with multiprocessing.get_context(method).Pool(1) as inner:
                return inner.map(cube, [2, 3])\n"""
    (tmp_path / "job.py").write_text(job)
    run = "with polypool.Pool(1) as p: print(*p.run('job.py', sys.argv[1]), *p.run(main, sys.argv[1]))"
    assert program(job + run, method) == ["8", "27"] * 2


@pytest.mark.parametrize("run", ["with polypool.Pool(1) as p: p.run(task)", "polypool.run(task)"])
def test_coverage_sees_functions_of_main(tmp_path, run):
    source = f"import polypool\ndef task():\n    return 1\n{run}\n"
    (tmp_path / "main.py").write_text(source)
    (tmp_path / ".coveragerc").write_text("[run]\npatch = subprocess\ninclude = main.py\n")
    for arguments in (["run", "main.py"], ["combine"], ["report", "--fail-under=100"]):
        subprocess.run([sys.executable, "-m", "coverage", *arguments], cwd=tmp_path, check=True)


def test_programs_that_share_a_pool_each_run_their_own_code(runtime_dir, tmp_path):
    source = """if True:
        import polypool, util
        def own(): return NAME
        with polypool.Pool(1, shared="name") as pool:
            print(pool.run(util.who), *pool.map(util.who, [0]), pool.run(own))
            print(pool.run("who.py", util.Who()), *pool.map("who.py", iter([util.Who()])))
            print(pool.run("who.py", None, name="count"))"""
    (tmp_path / "who.py").write_text(
        "calls = []\ndef main(who): return who.name\ndef count(_): calls.append(1); return len(calls)"
    )
    for number, name in enumerate("ab", 1):
        (tmp_path / name).mkdir()
        (tmp_path / name / "util.py").write_text(
            f"def who(*_): return {name!r}\nclass Who: name = {name!r}"
        )
        (tmp_path / name / "main.py").write_text(f"NAME = {name!r}\n{source}")
        output = subprocess.check_output(
            [sys.executable, f"{name}/main.py"], cwd=tmp_path, text=True
        )
        assert output.split() == [name] * 5 + [str(number)]


def test_a_function_that_cannot_cross_fails_each_item(new_pool):
    pool, numbers = new_pool(1), (n for n in range(3))
    outcomes = pool.options(settle=True).map(lambda _: next(numbers), range(2))
    assert [outcome.error.code for outcome in outcomes] == ["TP_BAD_VALUE"] * 2
    results = pool.map("absent.py", range(2))
    with fails("TP_LOAD_FAILED", "absent.py"):
        next(results)
