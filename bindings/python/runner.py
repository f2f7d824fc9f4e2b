"""Starts a Python worker, with the polypool package that lies beside this file."""

import os
import sys

IS_POLYPOOL_RUNNER = True

if __name__ in ("__main__", "__polypool_child__"):
    home = os.path.dirname(os.path.realpath(__file__))
    sys.path.insert(0, home)
    from polypool._runner import children, worker

    sys.path[:] = [entry for entry in sys.path if entry != home]
    if __name__ == "__main__":
        worker.main(is_forked=sys.argv[-1] == "--template")
    else:
        children.inherit(*globals()["inheritance"])
