"""`async with`, `amap` and `astream`."""

import asyncio
import itertools
import os

import pytest

import polypool
from support import JS, PYTHON, each_language, eventually, fails


async def listed(items):
    return [item async for item in items]


async def slowly(items):
    for item in items:
        await asyncio.sleep(0)
        yield item


@each_language
@pytest.mark.parametrize("source", [list, slowly])
def test_amap_keeps_order(new_pool, script, source):
    items = range(3000)
    assert asyncio.run(listed(new_pool(2).amap(script, source(items)))) == list(items)


def test_amap_takes_callables_and_several_iterables(new_pool):
    pool = new_pool(2)
    assert asyncio.run(listed(pool.amap(pow, [2, 3], [5, 2]))) == [32, 9]
    assert asyncio.run(listed(pool.options(key="a").amap(lambda n: -n, slowly([1, 2])))) == [-1, -2]
    assert asyncio.run(listed(pool.amap(abs, []))) == []
    with fails("TP_INVALID", "buffersize"):
        pool.amap(abs, [1], buffersize=0)


def test_amap_reads_an_input_that_is_false_while_it_is_empty(new_pool):
    class Channel:
        items = slowly([-1, -2])

        def __len__(self):
            return 0

        def __aiter__(self):
            return self

        def __anext__(self):
            return anext(self.items)

    assert asyncio.run(listed(new_pool(1).amap(abs, Channel()))) == [1, 2]


def test_amap_reads_no_further_than_its_buffer(new_pool):
    numbers = itertools.count()

    async def take_five():
        results = new_pool(2).amap(abs, numbers, buffersize=4)
        return [await anext(results) for _ in range(5)]

    assert asyncio.run(take_five()) == [0, 1, 2, 3, 4]
    assert next(numbers) <= 9


def test_amap_gives_results_while_its_input_waits_for_them(new_pool):
    async def converse():
        questions = asyncio.Queue()

        async def ask():
            while (question := await questions.get()) < 4:
                yield question

        questions.put_nowait(0)
        async for answer in new_pool(1).amap(lambda n: n + 1, ask()):
            questions.put_nowait(answer)
        return answer

    assert asyncio.run(converse()) == 4


def test_failures_of_items_and_of_the_input_come_in_their_turn(new_pool):
    pool, seen = new_pool(2).options(name="picky"), []

    async def consume(items):
        async for result in pool.amap(PYTHON, items):
            seen.append(result)

    with pytest.raises(ValueError, match="not three"):
        asyncio.run(consume(range(1, 9)))
    with pytest.raises(ZeroDivisionError):
        asyncio.run(consume(slowly(10 // n for n in (1, 2, 0))))
    assert seen == [2, 4, 20, 10]
    outcomes = asyncio.run(listed(pool.options(settle=True).amap(PYTHON, [3, 4])))
    assert [(one.position, one.value, bool(one.error)) for one in outcomes] == [
        (0, None, True),
        (1, 8, False),
    ]


@pytest.mark.parametrize("policy", ["wait", "caller_run"])
def test_amap_in_a_full_pool(new_pool, policy):
    pool = new_pool(1, max_work=1, discard_policy=policy)
    assert asyncio.run(listed(pool.amap(abs, range(50)))) == list(range(50))


@pytest.mark.parametrize("script", [PYTHON, JS])
def test_astream_gives_items_and_then_the_error(new_pool, script):
    seen = []

    async def consume():
        async for number in new_pool(1).astream(script, 40, name="numbers"):
            seen.append(number)

    with pytest.raises(Exception, match="out of numbers"):
        asyncio.run(consume())
    assert seen == list(range(1, 41))


def test_progress_arrives(new_pool):
    steps = []
    pool = new_pool(1).options(name="report", on_progress=steps.append)
    assert asyncio.run(listed(pool.amap(PYTHON, [2, 1]))) == ["done", "done"]
    assert steps == [1, 2, 1]


@pytest.mark.parametrize("call", ["amap", "astream"])
@pytest.mark.parametrize("is_in_its_body", [False, True])
def test_cancelling_the_consumer_stops_the_tasks(new_pool, gate, call, is_in_its_body):
    def read(path):
        with open(path) as file:
            return file.read()

    def lines(paths):
        yield from map(read, paths)

    pool, paths = new_pool(1, grace=0), [os.devnull, gate.path, gate.path]
    results = pool.amap(read, paths) if call == "amap" else pool.astream(lines, paths)

    async def cancel():
        has_one = asyncio.Event()

        async def consume():
            async for _ in results:
                has_one.set()
                if is_in_its_body:
                    await asyncio.Future()

        consumer = asyncio.create_task(consume())
        await has_one.wait()
        await asyncio.to_thread(gate.reached)
        consumer.cancel()
        await asyncio.to_thread(gate.abandoned)

    asyncio.run(cancel())
    eventually(lambda: pool.stats()["running"] + pool.stats()["queued"] == 0)


def test_async_with_waits_for_tasks_while_the_loop_turns(new_pool, gate):
    async def use():
        async with new_pool(1) as pool:
            future = pool.options(name="hold").submit(PYTHON, gate.path)
            asyncio.get_running_loop().call_soon(gate.open)
        return pool, future

    pool, future = asyncio.run(use())
    assert future.result(0)
    with fails("TP_CLOSED"):
        asyncio.run(listed(pool.amap(abs, [1])))


@pytest.mark.parametrize("is_leaving", [False, True])
def test_cancelling_async_with_stops_the_tasks(gate, is_leaving):
    async def use():
        async with polypool.Pool(1, grace=0) as pool:
            pool.options(name="hold").submit(PYTHON, gate.path)
            if not is_leaving:
                await asyncio.Future()

    async def cancel():
        user = asyncio.create_task(use())
        await asyncio.to_thread(gate.reached)
        user.cancel()
        await asyncio.wait([user])
        return user.cancelled()

    assert asyncio.run(cancel())
    gate.abandoned()
