import subprocess
import tempfile
from pathlib import Path

import pytest

from fixtures import new_pool, new_private_pool, spawn  # noqa: F401
from windows.objects import Gate


@pytest.fixture
def gates():
    made = []

    def make():
        made.append(Gate())
        return made[-1]

    yield make
    for gate in made:
        gate.close()


@pytest.fixture
def gate(gates):
    return gates()


@pytest.fixture
def runtime_dir(monkeypatch):
    """Keeps a test's shared pools to itself, and stops them."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        monkeypatch.setenv("XDG_RUNTIME_DIR", directory)
        yield directory
        for log in Path(directory).glob("polypool/*.log"):
            subprocess.run(["polypool", "stop", "--shared", log.stem], capture_output=True)
