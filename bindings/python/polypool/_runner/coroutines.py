"""A worker's event loop. It runs only for coroutines, so plain functions may start their own."""

import asyncio
from collections.abc import AsyncIterable, Awaitable
from typing import Any

from .. import _native as c
from .._bell import Bell
from .._current import in_context
from .._errors import checked
from .jobs import Job


class _StopWhenRung(asyncio.BufferedProtocol):
    """Not a task, which scripts would find among their own; nor a reader, which Windows lacks."""

    def __init__(self, bell: Bell) -> None:
        self._bell = bell
        self._buffer = memoryview(bytearray(512))

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        self._bell.rearm()
        asyncio.get_running_loop().stop()


class Coroutines:
    def __init__(self, worker: object) -> None:
        self.running: dict[Job, asyncio.Task[None]] = {}
        self._loop = asyncio.new_event_loop()
        self._noticed = asyncio.Event()
        bell = Bell(checked(c.tp_worker_descriptor(worker)))
        self.complete(self._loop.connect_accepted_socket(lambda: _StopWhenRung(bell), bell.socket))

    def complete(self, awaitable: Awaitable[Any]) -> None:
        """Waits for a hook, while other jobs go on."""
        future = asyncio.ensure_future(awaitable, loop=self._loop)
        future.add_done_callback(lambda _: self._loop.stop())
        while not future.done():
            self._loop.run_forever()
        future.result()

    def start(self, job: Job, result: Any, streams: bool) -> None:
        self.running[job] = self._loop.create_task(self._answer(job, result, streams))
        self.run(until_rung=False)

    def notice(self) -> None:
        for job, task in self.running.items():
            if job.cancelled and not task.cancelling():
                task.cancel()
        self._noticed.set()
        self._noticed = asyncio.Event()
        self.run(until_rung=False)

    def run(self, until_rung: bool) -> None:
        """One turn of the loop; or all, until the pool rings or a job finishes."""
        if not until_rung:
            self._loop.stop()
        self._loop.run_forever()

    async def _answer(self, job: Job, result: Any, streams: bool) -> None:
        in_context.set(job)
        try:
            if isinstance(result, Awaitable):
                result = await result
            if streams:
                await self._send_items(job, result)
        except BaseException as error:
            job.fail(error)
        else:
            job.succeed(None if streams else result)
        finally:
            del self.running[job]
            self._loop.stop()

    async def _send_items(self, job: Job, items: Any) -> None:
        if not isinstance(items, AsyncIterable):
            return job.send_items(items)
        try:
            async for item in items:
                while (room := job.room(0)) == c.TP_PENDING:
                    await self._noticed.wait()
                if room != c.TP_OK:
                    return
                job.send_item(item)
        finally:
            if hasattr(items, "aclose"):
                await items.aclose()
