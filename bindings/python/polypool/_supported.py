"""Says why an interpreter will not do, before the native module fails obscurely or crashes."""

import sys


def require_supported_python() -> None:
    if sys.version_info[:2] < (3, 11):  # noqa: UP036
        version = sys.version.split()[0]
        raise ImportError(f"polypool needs Python 3.11 or later, and {sys.executable} is {version}")
    # Windows has the flag in its version, as "3.13t".
    if "t" in getattr(sys, "abiflags", getattr(sys, "winver", "")):
        raise ImportError(
            f"polypool needs a Python with the GIL, and {sys.executable} is a free-threaded build"
        )
