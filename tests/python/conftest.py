import subprocess
import sys
import textwrap

import pytest

from fixtures import *  # noqa: F403


@pytest.fixture
def program(tmp_path):
    """Runs a program as `__main__`, and gives the words that it printed."""

    def run(source, *args):
        (tmp_path / "program.py").write_text("import polypool, os, sys\n" + textwrap.dedent(source))
        command = [sys.executable, "-W", "ignore", tmp_path / "program.py", *args]
        done = subprocess.run(
            command, check=True, text=True, stdout=subprocess.PIPE, cwd=tmp_path, timeout=50
        )
        return done.stdout.split()

    return run
