"""The worker of the baseline from Node to Python."""

import json
import sys

pending = b""
while chunk := sys.stdin.buffer.read1():
    *lines, pending = (pending + chunk).split(b"\n")
    sums = [json.dumps(arg["a"] + arg["b"]) + "\n" for arg in map(json.loads, lines)]
    sys.stdout.write("".join(sums))
    sys.stdout.flush()
