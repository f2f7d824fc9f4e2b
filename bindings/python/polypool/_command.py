"""The `polypool` command that pip installs. It becomes the real one, which the wheel carries."""

import os
import signal
import subprocess
import sys

from ._system import IS_WINDOWS, runtime_tree


def _stand_in_for(program: str) -> int:
    """Windows has no exec. The console gives Ctrl-C to the program too, which decides."""
    signal.signal(signal.SIGINT, lambda *details: None)
    return subprocess.call([program, *sys.argv[1:]])


def main() -> None:
    program = os.path.join(runtime_tree(), "bin", "polypool")
    if IS_WINDOWS:
        sys.exit(_stand_in_for(program + ".exe"))
    os.execv(program, ["polypool", *sys.argv[1:]])
