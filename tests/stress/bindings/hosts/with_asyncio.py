"""An asyncio task for each order."""

import asyncio
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from functools import partial

from orders import Order

tasks: dict[int, asyncio.Task[None]] = {}


async def run_each(order: Order) -> None:
    calls = [order.pool.arun(order.target, item, **order.options) for item in order.items]
    # `gather` starts them in order.
    for outcome in await asyncio.gather(*calls, return_exceptions=True):
        order.add(outcome)


async def iterate(order: Order) -> None:
    pool, options = order.pool, dict(order.options)
    if order.call == "map":
        window = options.pop("window", None)
        values = pool.options(**options).amap(order.target, order.items, buffersize=window)
    else:
        values = pool.astream(order.target, order.items[0], **options)
    async with aclosing(values):
        async for value in values:
            if order.add(value):
                break
            while order.is_held():
                await asyncio.sleep(0.002)


async def carry_out(order: Order) -> None:
    if order.call not in ("each", "map", "stream"):
        # Not the loop's own threads, which broadcasts that wait could use up.
        with ThreadPoolExecutor(1) as thread:
            return await asyncio.get_running_loop().run_in_executor(thread, order.manage)
    with order.sharing():
        await (run_each if order.call == "each" else iterate)(order)


def end(order: Order, task: asyncio.Task[None]) -> None:
    del tasks[order.get("id")]
    order.end(asyncio.CancelledError() if task.cancelled() else task.exception())


async def main() -> None:
    stdin = asyncio.StreamReader(limit=1 << 30)
    protocol = partial(asyncio.StreamReaderProtocol, stdin)
    await asyncio.get_running_loop().connect_read_pipe(protocol, sys.stdin)
    async for line in stdin:
        fields = json.loads(line)
        if fields["call"] != "cancel":
            order = Order(fields)
            tasks[fields["id"]] = asyncio.create_task(carry_out(order))
            tasks[fields["id"]].add_done_callback(partial(end, order))
        elif task := tasks.get(fields["id"]):
            task.cancel()


asyncio.run(main())
