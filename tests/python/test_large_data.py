"""Shared values, buffers that cross once, and batches."""

import array
import functools
import gc
import itertools
import os
import pickle
import random
import signal
import weakref
from pathlib import Path

import numpy as np
import pytest

from support import JS, LUA, PYTHON, each_language, eventually, fails

MIB = 1 << 20


def resident(pid="self"):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def mapping_checker():
    """Local, so that it travels by value."""

    def file_behind(buffer):
        address = np.asarray(buffer).__array_interface__["data"][0]
        for line in Path("/proc/self/maps").read_text().splitlines():
            start, end = (int(edge, 16) for edge in line.split()[0].split("-"))
            if start <= address < end:
                return int(line.split()[4])

    return file_behind


file_behind = mapping_checker()


@each_language
def test_a_handle_stands_anywhere_for_its_value(new_pool, script):
    pool, value = new_pool(1), {"rows": [1, 2.5, "é"], "data": b"bytes"}
    with pool.share(value) as shared, pool.share(2) as two:
        assert pool.run(script, shared) == value == shared.value
        assert pool.submit(script, [{"deep": shared}, shared]).result() == [{"deep": value}, value]
        assert list(pool.options(name="add").map(script, [{"a": two, "b": 1}] * 3)) == [3] * 3


def test_a_handle_in_a_closure_an_object_and_a_global(program):
    output = program("""
        import functools
        class Table:
            def __init__(self, rows): self.rows = rows
        def size(*_): return len(table.rows)
        def size_of(holder, *_): return len(holder.rows.rows)
        with polypool.Pool(1) as pool:
            table = pool.share(Table([1, 2]))
            print(pool.run(size), pool.run(size_of, Table(table)))
            print(*pool.map(functools.partial(size_of, Table(table)), range(2)))
            table.close()
            try: pool.run(size)
            except ValueError as error: print("closed" in str(error))
    """)
    assert output == ["2", "2", "2", "2", "True"]


def test_buffers_are_mapped_and_cannot_be_written(new_pool):
    import pandas as pd
    import pyarrow as pa

    numbers = np.arange(100_000)
    value = {
        "array": numbers.reshape(100, -1).T,
        "dates": numbers.astype("M8[s]"),
        "bytes": bytes(MIB),
        "bytearray": bytearray(b"abc"),
        "doubles": array.array("d", [1.5]),
        "frame": pd.DataFrame({"n": numbers}),
        "arrow": pa.array(numbers),
    }

    def look(got):
        buffers = got | {"frame": got["frame"]["n"].to_numpy(), "arrow": got["arrow"].to_numpy()}
        can_write = [np.asarray(buffer).flags.writeable for buffer in buffers.values()]
        return {file_behind(buffer) for buffer in buffers.values()}, any(can_write), id(got)

    pool = new_pool(1)
    with pool.share(value) as shared:
        files, can_write, identity = pool.run(look, shared)
        assert files == {file_behind(shared.value["array"])} != {0} and not can_write
        assert pool.run(look, shared)[2] == identity
        copy = pool.run(lambda got: got, shared)
    assert all(
        np.array_equal(copy[name], value[name]) for name in ("array", "dates", "frame", "arrow")
    )
    assert copy["bytearray"] == b"abc" and copy["array"].flags.writeable


def test_python_allocates_and_every_task_writes(new_pool, tmp_path):
    script = tmp_path / "fill.js"
    script.write_text(
        "module.exports = ({ image, bytes }) => { image.data.fill(7, 0, 3); bytes[0] = 9; };"
    )
    pool = new_pool(2)
    with pool.share({"image": np.zeros((2, 3), "u2"), "bytes": bytearray(2)}, writable=True) as out:
        pool.run(script, out)
        pool.run(lambda got: got["image"][1].fill(8), out)
        view = out.value
    pool.shutdown()
    assert (view["image"].tolist(), bytes(view["bytes"])) == ([[7] * 3, [8] * 3], b"\x09\0")


def test_the_memory_goes_after_the_handle_and_its_last_task(new_pool, gate):
    pool = new_pool(1, initializer=gc.disable)
    pool.options(name="hold").submit(PYTHON, gate.path)
    gate.reached()
    shared = pool.share(np.ones(MIB))
    future = pool.submit(lambda got: (got.sum(), file_behind(got), os.getpid()), shared)
    del shared
    assert pool.stats()["shared_values"] == 1 and pool.stats()["shared_bytes"] >= 8 * MIB
    gate.open()
    total, file, worker = future.result()
    assert total == MIB
    eventually(lambda: pool.stats()["shared_values"] == 0)
    eventually(lambda: f" {file} " not in Path(f"/proc/{worker}/maps").read_text())


def test_what_cannot_be_shared_says_why(new_pool):
    pool, other = new_pool(1), new_pool(1)
    shared = pool.share({"members": {1}})
    with fails("TP_BAD_VALUE", r"value\.members: set objects"):
        pool.run(JS, shared)
    with fails("TP_INVALID", "another pool"):
        other.run(len, shared)
    with fails("TP_INVALID", "handle of another"):
        pool.share([shared])
    with fails("TP_BAD_VALUE", r"value\.numbers"):
        pool.share({"numbers": (n for n in ())})
    with fails("TP_INVALID", "needs a buffer"):
        pool.share([1], writable=True)
    with pytest.raises(TypeError, match="its own pool"):
        pickle.dumps(shared)
    shared.close()
    for script in (PYTHON, LUA):
        with fails("TP_INVALID", "closed"):
            pool.run(script, shared)


@pytest.mark.parametrize("make", [np.ones, bytes, bytearray, lambda size: [0, "é" * size]])
def test_a_buffer_that_items_repeat_is_stored_once(new_pool, gate, make):
    pool, value = new_pool(1), make(2 * MIB)
    pool.options(name="hold").submit(LUA, gate.path)
    gate.reached()
    results = pool.map(PYTHON, (value for _ in range(5)))
    assert pool.stats()["shared_values"] == 1
    gate.open()
    assert [pickle.dumps(result, 4) == pickle.dumps(value, 4) for result in results] == [True] * 5
    eventually(lambda: pool.stats()["shared_values"] == 0)


def test_a_partial_and_a_closure_hold_one_copy(new_pool):
    pool, numbers = new_pool(2), np.ones(MIB)
    for function in (
        functools.partial(lambda a, _: file_behind(a), numbers),
        lambda _: file_behind(numbers),
    ):
        files = set(pool.map(function, range(6)))
        assert len(files) == 1 and 0 not in files


def test_a_refilled_array_arrives_as_it_was_yielded(new_pool):
    numbers = np.zeros(MIB)

    def refilled():
        for value in (1, 1, 1, 2, 2, 2, 2, 1, 3):
            numbers[12_345] = value
            yield numbers

    assert list(new_pool(2).map(np.sum, refilled())) == [1, 1, 1, 2, 2, 2, 2, 1, 3]


def test_a_memory_map_is_not_copied_while_its_file_is_there(new_pool, tmp_path):
    def scribble(got):
        seen = type(got), file_behind(got), float(got.sum())
        got[:] = -1
        return seen

    pool, path = new_pool(1), tmp_path / "numbers"
    whole = np.memmap(path, "f8", "w+", offset=24, shape=(1000, 1000))
    whole[:] = np.arange(1000)
    for part in (whole, whole[::-2, 500:], np.asarray(whole).T):
        assert pool.run(scribble, part) == (type(part), file_behind(whole), part.sum())
    assert whole.min() == 0
    (tmp_path / "other").write_bytes(bytes(path.stat().st_size))
    os.replace(tmp_path / "other", path)
    assert pool.run(scribble, whole)[2] == whole.sum()


def test_the_size_limit_holds_for_buffers_that_would_be_shared(new_private_pool):
    pool = new_private_pool(1, max_value_size=4 * MIB)
    for value in (np.zeros(5 * MIB), [np.zeros(MIB // 10) for _ in range(50)], "x" * 5 * MIB):
        with fails("TP_BAD_VALUE", "max_value_size"):
            pool.run(len, value)
    with fails("TP_BAD_VALUE", "max_value_size"):
        pool.run(np.zeros, MIB)


def test_memory_goes_back_after_a_large_value(new_private_pool):
    pool = new_private_pool(1)
    worker = pool.submit(os.getpid).result()
    before = resident(), resident(worker)
    for call in (pool.run, lambda *task: pool.submit(*task).result()):
        assert len(call(PYTHON, "x" * (150 * MIB))) == 150 * MIB
    eventually(
        lambda: resident() < before[0] + 50 * MIB and resident(worker) < before[1] + 50 * MIB
    )


def test_results_that_were_given_out_are_released(new_private_pool):
    results = new_private_pool(1).map(np.zeros, [3] * 100)
    gc.disable()
    try:
        assert not any(weakref.ref(next(results))() is not None for _ in range(100))
    finally:
        gc.enable()


def test_built_in_values_arrive_exactly(new_private_pool):
    chance = random.Random(1)
    atoms = [None, True, False, 0, -1, 2**63 - 1, 2**63, -0.0, 1.0, "", "é😀\0", "\ud800", b"\xff"]
    atoms += ["x" * 4090, "x" * 70_000, "\ud800" * 5000, bytes(5000)]

    def make(depth):
        kind = chance.choice([list, tuple, dict]) if chance.random() < depth / 4 else None
        if kind is None:
            return chance.choice(atoms)
        parts = [make(depth - 1) for _ in range(chance.randrange(4))]
        return (
            dict(zip(chance.sample(atoms, len(parts)), parts, strict=True))
            if kind is dict
            else kind(parts)
        )

    values = [make(3) for _ in range(500)]
    values.append(functools.reduce(lambda inner, _: [inner], range(40), []))
    pool = new_private_pool(2)
    assert list(map(repr, pool.map(PYTHON, values))) == list(map(repr, values))
    assert [repr(pool.run(lambda x: x, value)) for value in values] == list(map(repr, values))


def test_a_kill_in_a_batch_costs_one_item_and_none_runs_twice(new_pool):
    def visit(visits, n):
        visits[n] += 1
        if n % 5000 == 4321:
            os.kill(os.getpid(), signal.SIGKILL)
        return n

    pool = new_pool(2)
    with pool.share(bytearray(20_000), writable=True) as visits:
        outcomes = list(
            pool.options(settle=True).map(functools.partial(visit, visits), range(20_000))
        )
        assert set(visits.value) == {1}
    assert [o.position for o in outcomes if o.error] == [4321, 9321, 14321, 19321]
    assert all(o.value == o.position for o in outcomes if not o.error)
    assert pool.stats()["completed"] == 19_996


def test_a_slow_input_is_not_held_back(new_pool, gate):
    def items():
        yield gate.path
        gate.open()

    assert len(list(new_pool(1).options(name="hold").map(PYTHON, items()))) == 1


def test_an_endless_input_of_unsendable_items(new_pool):
    outcomes = new_pool(1).options(settle=True).map(LUA, itertools.repeat({1}), buffersize=4)
    assert [o.error.code for o in itertools.islice(outcomes, 20)] == ["TP_BAD_VALUE"] * 20


def test_a_long_list_that_comes_often_costs_as_much_as_one(new_private_pool):
    table = list(range(2_000_000))
    assert new_private_pool(1).run(len, [table] * 90_000) == 90_000
