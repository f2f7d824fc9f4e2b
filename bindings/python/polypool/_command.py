"""The `polypool` command that pip installs. It becomes the real one, which the wheel carries."""

import os
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "_runtime", "bin", "polypool")
    os.execv(program, ["polypool", *sys.argv[1:]])
