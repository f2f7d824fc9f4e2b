"""A second copy of the library, in one process with the first."""

import shutil
import subprocess
import sys

import pytest

from hosts import BUILT
from support import LUA

LIBRARY = BUILT.parent / "runtime" / "lib" / "libpolypool.so.0"

PRELUDE = """
import ctypes, sys, polypool
copy = ctypes.CDLL(sys.argv[1])
copy.tp_error_message.restype = ctypes.c_char_p

def call(function, *arguments):
    error = ctypes.c_void_p()
    function(*arguments, ctypes.byref(error))
    print(copy.tp_error_message(error).decode() if error else "fine")

def use_copy():
    call(copy.tp_global, ctypes.byref(ctypes.c_void_p()))

def use_binding():
    try:
        print(polypool.run(sys.argv[2], "fine"))
    except Exception as error:
        print(error)
"""


@pytest.fixture
def copy(tmp_path):
    return shutil.copy(LIBRARY, tmp_path / "renamed.so")


def lines(copy, program):
    command = [sys.executable, "-c", PRELUDE + program, copy, LUA]
    return subprocess.check_output(command, text=True).splitlines()


def test_the_copy_is_refused_a_second_global_pool(copy):
    first, second, configured, private, still = lines(
        copy,
        "use_binding(); use_copy(); call(copy.tp_global_configure, None);"
        "call(copy.tp_create, None, ctypes.byref(ctypes.c_void_p())); use_binding()",
    )
    assert first == private == still == "fine" and second == configured
    assert "another copy of the library" in second and "libpolypool.so.0" in second


def test_whichever_copy_comes_first_has_it(copy):
    first, second, still = lines(copy, "use_copy(); use_binding(); use_copy()")
    assert first == still == "fine" and f"another copy of the library, {copy}" in second


def test_the_same_file_is_no_copy():
    assert lines(LIBRARY, "use_binding(); use_copy()") == ["fine", "fine"]


def test_a_library_without_its_runners_says_so(copy):
    done = subprocess.run(
        [BUILT / "example_dlopen", LUA, "1"],
        env={
            "LD_LIBRARY_PATH": copy.rename(copy.with_name(LIBRARY.name)).parent,
            "PATH": "/usr/bin",
        },
        capture_output=True,
        text=True,
    )
    assert "copied without the directory of its runners" in done.stdout + done.stderr
