"""The table of docs/values.md, from every host to every language and back.

tests/scripts/values.* hold each sample as that language does, and check what arrives against it.
"""

import json
import subprocess
import sys
from datetime import datetime
from decimal import Decimal

import numpy as np
import pytest

from hosts import FOLDER, Host
from support import JS, LUA, SCRIPTS, fails

NOT_JSON = object()
# Each sample, and what a JSON host sees of it.
SAMPLES = {
    "null": None,
    "booleans": [True, False],
    "small_integers": [0, -1, 255, 2**31, -(2**31) - 1, 2**53 - 1],
    "large_integers": [2**53 + 1, 2**63 - 1, -(2**63)],
    "unsigned_integer": 2**64 - 1,
    "floats": [0.1, -1.5e300, 5e-324],
    "negative_zero": -0.0,
    "not_finite": NOT_JSON,
    "text": ["", "é😀\0", "\ufeff" + "x" * 300],
    "bytes": NOT_JSON,
    "timestamps": ["2023-11-14T22:13:20.123Z", "1969-12-31T23:59:58.500Z", "1970-01-01T00:00:00Z"],
    "empties": {"array": [], "map": {}},
    "nulls_inside": [None, {"a": None}, None],
    "awkward_keys": {"__proto__": 1, "constructor": 2, "toJSON": 3, "": 4},
    "integer_keys": NOT_JSON,
    "deep": json.loads("[" * 500 + "]" * 500),
    "typed_arrays": NOT_JSON,
    "matrix": NOT_JSON,
}
NOT_IN_LUA = {"unsigned_integer", "typed_arrays", "matrix"}
INTERPRETERS = {"js": "node", "py": sys.executable, "lua": "lua5.4"}


@pytest.mark.parametrize("host", INTERPRETERS)
@pytest.mark.parametrize("language", INTERPRETERS)
def test_between_languages(host, language):
    command = [INTERPRETERS[host], FOLDER / f"values.{host}", SCRIPTS / f"values.{language}"]
    outcomes = dict(
        line.split() for line in subprocess.check_output(command, text=True).splitlines()
    )
    expected = dict.fromkeys(SAMPLES.keys() - NOT_IN_LUA, "ok")
    if (host, language) != ("lua", "lua"):
        expected |= dict.fromkeys(NOT_IN_LUA, "TP_BAD_VALUE" if "lua" in (host, language) else "ok")
    assert outcomes == expected


@pytest.mark.parametrize("host", ["c", "cli"])
@pytest.mark.parametrize("language", INTERPRETERS)
def test_as_json(spawn, host, language):
    host, script = Host(spawn, host), SCRIPTS / f"values.{language}"
    for name, value in SAMPLES.items():
        if language == "lua" and name in NOT_IN_LUA:
            continue
        if value is NOT_JSON:
            assert host.send(script, f"give_{name}").outcome()[0] == "TP_BAD_VALUE", name
        else:
            got = host.run(script, f"{'give' if name == 'timestamps' else 'echo'}_{name}", value)
            assert json.dumps(got, sort_keys=True) == json.dumps(value, sort_keys=True), name


def test_pythons_conversions_and_refusals(new_private_pool):
    pool = new_private_pool(1)
    converted = [
        (1, 2),
        bytearray(b"a"),
        memoryview(b"b"),
        np.int16(3),
        np.float32(0.5),
        np.bool_(True),
        2.0,
    ]
    assert repr(pool.run(LUA, converted)) == repr([[1, 2], b"a", b"b", 3, 0.5, True, 2.0])
    assert repr(pool.run(JS, np.array([1, 2], ">i4")[::-1])) == repr(np.array([2, 1], "i4"))
    loop = []
    loop.append(loop)
    for unfit in [
        {1},
        2**64,
        datetime(2020, 1, 1),
        Decimal(1),
        "\ud800",
        np.array([True]),
        len,
        loop,
    ]:
        with fails("TP_BAD_VALUE", r"^arg\.items\[1\]"):
            pool.run(JS, {"items": [0, unfit]})
    for script in SCRIPTS.glob("tasks.*"):
        with fails("TP_BAD_VALUE", "500 levels"):
            pool.run(script, [SAMPLES["deep"]])
