"""A thread for each order. One that will be cancelled may run in the main thread, and get Ctrl-C."""

import json
import signal
import sys
import threading
import time
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from queue import SimpleQueue

from orders import Order

doomed: dict[int, Order] = {}
futures: dict[Order, list[Future]] = {}
for_main_thread: SimpleQueue[Order | None] = SimpleQueue()
interruptible: Order | None = None
# Tasks with a key must be submitted in order, and a submit may block.
submitter = ThreadPoolExecutor(1)


def submit_all(order: Order, stack: ExitStack) -> list[Future]:
    stack.enter_context(order.sharing())
    submitted = futures.setdefault(order, [])
    for item in order.items:
        submitted.append(order.pool.options(**order.options).submit(order.target, item))
        if order.is_cancelled:
            submitted[-1].abort()
    return submitted


def uses_futures(order: Order) -> bool:
    return order.call == "each" and not order.get("blocks")


def gather(order: Order, submitting: Future, stack: ExitStack) -> None:
    with stack:
        for future in submitting.result():
            order.add(outcome_of(future.result))


def outcome_of(call, *args, **options) -> object:
    try:
        return call(*args, **options)
    except (Exception, CancelledError) as error:
        return error


def block_on(order: Order) -> None:
    pool, target, items, options = order.pool, order.target, order.items, dict(order.options)
    if order.call not in ("each", "map", "stream"):
        return order.manage()
    with order.sharing():
        if order.call == "each":
            values = (outcome_of(pool.run, target, item, **options) for item in items)
        elif order.call == "map":
            window = options.pop("window", None)
            values = pool.options(**options).map(target, items, buffersize=window)
        else:
            values = pool.stream(target, items[0], **options)
        with closing(values):
            for value in values:
                if order.add(value):
                    break
                while order.is_held():
                    time.sleep(0.002)


def block_until_interrupted(order: Order) -> None:
    global interruptible
    try:
        interruptible = order
        interrupt()
        block_on(order)
    finally:
        interruptible = None


def interrupt(*_: object) -> None:
    global interruptible
    if interruptible and interruptible.is_cancelled:
        interruptible = None
        raise KeyboardInterrupt


def carry_out(work, order: Order, *args: object) -> None:
    try:
        work(order, *args)
    except BaseException as error:
        order.end(error)
    else:
        order.end(None)
    doomed.pop(order.get("id"), None)
    futures.pop(order, None)


def cancel(order: Order) -> None:
    order.is_cancelled = True
    for future in futures.get(order, []):
        future.abort()
    if not uses_futures(order):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


def obey(order: Order) -> None:
    if order.get("is_doomed"):
        doomed[order.get("id")] = order
    if uses_futures(order):
        stack = ExitStack()
        job = (gather, order, submitter.submit(submit_all, order, stack), stack)
        threading.Thread(target=carry_out, args=job).start()
    elif order.get("is_doomed"):
        for_main_thread.put(order)
    else:
        threading.Thread(target=carry_out, args=(block_on, order)).start()


def read_orders() -> None:
    for fields in map(json.loads, sys.stdin):
        if fields["call"] != "cancel":
            obey(Order(fields))
        elif order := doomed.get(fields["id"]):
            cancel(order)
    for_main_thread.put(None)


signal.signal(signal.SIGINT, interrupt)
threading.Thread(target=read_orders).start()
for order in iter(for_main_thread.get, None):
    carry_out(block_until_interrupted, order)
