"""The same functions as in tasks.js."""

import os
import subprocess as processes
import sys
from pathlib import Path


def wait(gate):
    Path(gate).read_bytes()
    return "released"


def subprocess(gate):
    processes.run([sys.executable, "-c", "import sys; open(sys.argv[1]).read()", gate])


def say(text):
    print(text)
    print(text, file=sys.stderr)


def likeness(_):
    return [sys.argv[1:], os.environ["ODD"], os.getcwd()]
