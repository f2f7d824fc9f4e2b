"""As act.js."""

import asyncio
import os
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from polypool import current_task

DIRECTORY = Path(os.environ["STRESS_DIRECTORY"])
LEDGER = os.open(DIRECTORY / "ledger", os.O_WRONLY | os.O_APPEND)
RELEASE = int((DIRECTORY / "release").read_text())
WAITS = ("nap", "hold", "hang")
setting = 0


def note(id: int) -> None:
    os.write(LEDGER, b"%d %d %d %d\n" % (id, os.getpid(), RELEASE, setting))


def answer(item: dict[str, Any]) -> dict[str, Any]:
    text = item.get("pad", "")
    if shared := item.get("shared"):
        text += f"{shared['text']}{len(shared['bytes'])}"
    note(-item["id"])
    return {"id": item["id"], "text": text}


def pauses(item: dict[str, Any]) -> Iterator[float]:
    yield 0.002
    while "gate" in item and not current_task().cancelled and not os.path.exists(item["gate"]):
        yield 0.002


def perform(item: dict[str, Any]) -> object:
    act, id = item["act"], item["id"]
    if act == "throw":
        raise LookupError(f"planned {id}")
    if act == "crash":
        os._exit(9)
    if act == "unfit":
        return threading.Lock()
    if act in WAITS:
        for pause in pauses(item):
            time.sleep(pause)
    if act == "deaf":
        threading.Event().wait()
    if act == "talk":
        current_task().progress(id)
        print(f"line {id}")
    return answer(item)


def act(item: Any) -> object:
    is_bare = isinstance(item, int)
    note(item if is_bare else item["id"])
    return -item if is_bare else perform(item)


async def act_async(item: Any) -> object:
    if isinstance(item, int) or item["act"] not in WAITS:
        return act(item)
    note(item["id"])
    for pause in pauses(item):
        await asyncio.sleep(pause)
    return answer(item)


def stream(item: dict[str, Any]) -> Iterator[object]:
    note(item["id"])
    yield from range(item["id"], item["id"] + item["count"])
    yield perform(item)


async def stream_async(item: dict[str, Any]) -> Any:
    for value in stream(item):
        yield value


def set(value: int) -> int:
    global setting
    setting = value
    return value
