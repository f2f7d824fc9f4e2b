"""Seeded values through each language's client to each language's runner, and back."""

import random
import struct
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from support import TASKS

RELAYS = {
    name: Path(__file__).with_name("scripts") / f"relay{TASKS[name].suffix}" for name in TASKS
}
# Each width of MessagePack's, and the sizes at which a value travels in another way.
LENGTHS = [0, 1, 2, 15, 16, 31, 32, 255, 256, 4096, 49_152, 65_535, 65_536]


def integer(dice):
    return max(
        -(2**63),
        min(2**63 - 1, dice.choice([1, -1]) * 2 ** dice.randrange(64) + dice.randint(-1, 1)),
    )


def fraction(dice):
    """Never whole, as JavaScript would send that as an integer."""
    (number,) = struct.unpack("d", dice.randbytes(8))
    return dice.choice([-0.0, float("inf"), float("nan"), 0.5]) if number.is_integer() else number


def text(dice, length=None):
    length = dice.choice(LENGTHS) if length is None else length
    letters = dice.choice(["ab", 'a\0\n"\\', "aéÿ", "a€\ufeff\uffff", "a😀é"])
    return ("".join(dice.choices(letters, k=min(length, 40))) * (length // 40 + 1))[:length]


def value(dice, depth=0):
    def parts():
        count = dice.choice([0, 1, 2, 3, 15, 16, 17] if depth < 2 else [0, 1, 2])
        return [value(dice, depth + 1) for _ in range(count)]

    def records():
        keys = [text(dice, length) for length in (1, 2, 3)]
        return [{key: value(dice, 4) for key in keys[dice.randrange(2) :]} for _ in range(20)]

    makers = [
        lambda: dice.choice([None, True, False]),
        lambda: integer(dice),
        lambda: fraction(dice),
        lambda: text(dice, dice.randrange(40)),
        lambda: (
            datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=integer(dice) % 2**45 - 2**44)
        ),
    ]
    if depth < 4:
        makers += [
            lambda: text(dice),
            lambda: dice.randbytes(dice.choice(LENGTHS)),
            parts,
            records,
            lambda: {text(dice, dice.randrange(6)): part for part in parts()},
            lambda: {dice.randint(-2, 4): part for part in parts()},
        ]
    return dice.choice(makers)()


def exactly(value):
    """Tells 1 from True and 0.0 from -0.0, and takes a NaN for itself. Lua's maps have no order."""
    if isinstance(value, dict):
        return {repr(key): exactly(part) for key, part in value.items()}
    return [exactly(part) for part in value] if isinstance(value, list) else repr(value)


@pytest.mark.parametrize("client", TASKS)
@pytest.mark.parametrize("runner", TASKS)
def test_values_come_back_equal(new_private_pool, client, runner):
    pool = new_private_pool(1)
    for seed in range(8):
        dice = random.Random(f"{client} {runner} {seed}")
        values = [value(dice) for _ in range(25)]
        alone, mapped = pool.run(RELAYS[client], {"script": str(RELAYS[runner]), "values": values})
        assert exactly(alone) == exactly(values), seed
        assert exactly(mapped) == exactly(values), seed


# Each is 60 lists that hold the last one twice, and so spells out to 2^60 numbers.
EXPANDING = {
    "js": (
        ["node", "-e"],
        """let value = [1];
        for (let i = 0; i < 60; i++) value = [value, value];
        require('polypool').run(process.env.SCRIPT, value).catch((error) => console.log(error.message));""",
    ),
    "python": (
        [sys.executable, "-c"],
        """if True:
        import os, polypool
        value = [1]
        for _ in range(60): value = [value, value]
        try: polypool.run(os.environ["SCRIPT"], value)
        except polypool.PoolError as error: print(error)""",
    ),
    "lua": (
        ["lua5.4", "-e"],
        """local value = { 1 }
        for _ = 1, 60 do value = { value, value } end
        print((select(2, require("polypool").run(os.getenv "SCRIPT", value))).message)""",
    ),
}


@pytest.mark.parametrize("client", TASKS)
def test_a_value_that_expands_is_refused_under_a_memory_cap(monkeypatch, client):
    monkeypatch.setenv("SCRIPT", str(TASKS["python" if client == "lua" else "lua"]))
    interpreter, source = EXPANDING[client]
    command = ["prlimit", f"--data={300 << 20}", *interpreter, source]
    assert "max_value_size" in subprocess.check_output(command, text=True).replace(
        "maxValueSize", "max_value_size"
    )
