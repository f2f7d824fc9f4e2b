"""A shared pool's client and server each check the other's user, beyond the directory's mode."""

import json
import os
import sys
from pathlib import Path

import pytest

import polypool
from support import LUA, fails

STRANGER = Path(__file__).with_name("hosts") / "stranger.py"
NOBODY = 65534
AS_ROOT = [] if os.geteuid() == 0 else ["sudo", "-n"]


@pytest.fixture
def socket_path(runtime_dir, new_private_pool):
    """Where a running server listens."""
    assert new_private_pool(shared="guarded").run(LUA, 1) == 1
    sockets = Path(runtime_dir).glob("polypool/guarded*.sock")
    return max(sockets, key=lambda path: len(path.name))  # the one that names its version


def test_a_server_hangs_up_on_another_user(spawn, socket_path):
    def answer_to(user):
        stranger = spawn(*AS_ROOT, sys.executable, STRANGER, "greet", socket_path, str(user))
        return json.loads(stranger.stdout.read())

    assert answer_to(os.geteuid()) == "pool"
    assert answer_to(NOBODY) == ""


def test_a_client_tells_another_users_server_nothing(spawn, socket_path):
    path = socket_path.with_name(socket_path.name.replace("guarded", "taken"))
    stranger = spawn(*AS_ROOT, sys.executable, STRANGER, "serve", path, str(NOBODY))
    assert stranger.stdout.readline() == "listening\n"
    with fails("TP_DISCONNECTED", "served by another user"):
        polypool.Pool(shared="taken").run(LUA, 1)
    assert json.loads(stranger.stdout.read()) == ""
