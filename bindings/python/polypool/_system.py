"""Where Python's own library differs between systems."""

import os
import signal
import sys
from collections.abc import Callable

IS_WINDOWS = sys.platform == "win32"

# On Windows, os.kill ends a process at once, whatever the number.
KILL: int = getattr(signal, "SIGKILL", signal.SIGTERM)


def runtime_tree() -> str:
    """A wheel holds the tree. Otherwise the tree holds this package, in lib/polypool/python."""
    package = os.path.dirname(os.path.realpath(__file__))
    packaged = os.path.join(package, "_runtime")
    return packaged if os.path.isdir(packaged) else os.path.normpath(package + "/../../../..")


def reveal_library() -> None:
    """A module for Windows cannot say where its libraries are."""
    if sys.platform == "win32":
        os.add_dll_directory(os.path.join(runtime_tree(), "lib"))


def after_fork(in_child: Callable[[], object]) -> None:
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=in_child)
