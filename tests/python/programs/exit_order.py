import atexit
import os
import sys
import tempfile
import time

from chosen import Executor


def write(path):
    time.sleep(0.05)  # so that the program has ended by then
    open(path, "w").close()


folder = tempfile.TemporaryDirectory()
pool = Executor(1)
pool.submit(write, f"{folder.name}/submitted")
pool.map(write, [f"{folder.name}/dropped"])
kept = pool.map(write, [f"{folder.name}/unread"])
atexit.register(lambda: print(sorted(os.listdir(folder.name))))
sys.last_value = ValueError("as an interactive session leaves it")
