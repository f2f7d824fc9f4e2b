import itertools
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

import polypool
from support import Gate

# A shell's background job ignores SIGINT, and so would each program that a test interrupts. Unlike
# ignoring, a handler is not inherited.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, lambda *_: None)


@pytest.fixture
def gates(tmp_path):
    made = []

    def make():
        made.append(Gate(tmp_path / f"gate-{len(made)}"))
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


@pytest.fixture
def new_private_pool():
    made = []

    def make(*args, **options):
        made.append(polypool.Pool(*args, **options))
        return made[-1]

    yield make
    for pool in made:
        pool.shutdown(timeout=0)


@pytest.fixture(params=["private", "shared"])
def new_pool(request, runtime_dir, new_private_pool):
    """Runs a test on both kinds of pool."""
    names = (f"pool{number}" for number in itertools.count())
    is_shared = request.param == "shared"
    return lambda *args, **options: new_private_pool(
        *args, shared=next(names) if is_shared else None, **options
    )


@pytest.fixture
def spawn():
    """Starts processes that are gone when the test ends."""
    started = []

    def start(*command, **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        started.append(subprocess.Popen(command, **{"text": True, **pipes, **options}))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
