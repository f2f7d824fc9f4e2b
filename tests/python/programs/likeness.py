import sys
import warnings

from chosen import Executor


def look():
    try:
        warnings.warn("old", FutureWarning, stacklevel=1)
    except FutureWarning:
        print("warnings are errors", flush=True)
    streams = [
        (s.name, s.mode, s.fileno(), s.buffer.name, s.encoding, s.writable())
        for s in (sys.stdout, sys.stderr)
    ]
    return (
        __debug__,
        sys.getrecursionlimit(),
        sys.flags.optimize,
        sys._xoptions,
        ascii(sys.argv),
        streams,
        sys.stdout is sys.__stdout__,
    )


sys.setrecursionlimit(5000)
with Executor(1) as pool:
    print(pool.submit(look).result())
