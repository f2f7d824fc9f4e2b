"""Starts a Python worker, with the polypool package that lies beside this file."""

import os
import sys

if __name__ == "__main__":
    home = os.path.dirname(os.path.realpath(__file__))
    sys.path.insert(0, home)
    from polypool._worker import main

    sys.path[:] = [entry for entry in sys.path if entry != home]
    main()
