"""As items.js."""

import os
import signal
import time
from pathlib import Path


def __setup__(data):
    global log, plan
    log, plan = Path(data["log"]), data["plan"]


def main(n):
    with log.open("a") as file:
        file.write(f"{n}\n")
    action = plan.get(f"item {n}", "")
    if action == "die" or (action == "die once" and log.read_text().split().count(str(n)) == 1):
        os.kill(os.getpid(), signal.SIGKILL)
    if action == "throw":
        raise ValueError("planned")
    if action == "dawdle":
        time.sleep(0.1)
    while action == "hang":
        time.sleep(60)
    if action.startswith("/"):
        Path(action).read_bytes()
    return 2 * n
