"""Usage: ctrl_c.py GATE HANDLES. Runs a task, and presses Ctrl-C once stdin gives a line."""

import ctypes
import os
import signal
import sys
import threading
from pathlib import Path

import polypool


def press_ctrl_c():
    os.read(0, 1)
    os.kill(0, signal.CTRL_C_EVENT)


# This process may have inherited that Ctrl-C is ignored.
ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
if sys.argv[2] == "True":
    signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
threading.Thread(target=press_ctrl_c, daemon=True).start()
print(polypool.run(Path(__file__).parent.parent / "scripts/tasks.js", sys.argv[1], name="wait"))
