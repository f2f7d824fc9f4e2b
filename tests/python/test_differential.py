"""Each program in programs/ prints the same under ProcessPoolExecutor and under polypool."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
COMMANDS = {
    path.stem: [path]
    for path in sorted(PROGRAMS.glob("*.py"))
    if path.stem not in ("chosen", "library")
}
COMMANDS["package"] = ["-m", "package"]
COMMANDS["likeness"] = [
    *("-OO", "-W", "error::FutureWarning", "-X", "utf8", "-X", "own=1"),
    *(PROGRAMS / "likeness.py", "--flag", b"\xff"),
]


def output_under(executor, arguments, folder):
    folder.mkdir()
    path = f"{os.environ['PYTHONPATH']}{os.pathsep}{PROGRAMS}"
    environment = os.environ | {"EXECUTOR": executor, "PYTHONPATH": path}
    command = [sys.executable, "-B", *arguments]
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=30
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


@pytest.mark.parametrize("arguments", COMMANDS.values(), ids=COMMANDS)
def test_they_agree(arguments, tmp_path):
    expected = output_under("standard", arguments, tmp_path / "standard")
    assert expected and output_under("polypool", arguments, tmp_path / "polypool") == expected
