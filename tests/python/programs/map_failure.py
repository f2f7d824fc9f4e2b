import atexit
import os
from pathlib import Path

from chosen import Executor


def work(item):
    if item == "fail":
        Path("started").read_text()
        raise ValueError(item)
    with open("output", "w") as output:
        Path("started").write_text("")
        Path("failed").read_text()
        output.write("whole")


os.mkfifo("started")
os.mkfifo("failed")
atexit.register(lambda: print(Path("output").read_text()))
pool = Executor(2)
try:
    list(pool.map(work, ["fail", "write"]))
except ValueError:
    Path("failed").write_text("")
