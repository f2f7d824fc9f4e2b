"""What the programs import."""

import sqlite3

NOTHING = object()
connection = sqlite3.connect(":memory:", check_same_thread=False)


def is_nothing(value):
    return value is NOTHING
