"""The same functions as in shares.js."""

from pathlib import Path


def describe(arg):
    (table,) = arg["inside"]
    data = table["bytes"]
    return f"{arg['id']} {table['name']} {len(data)} {data[0]} {data[-1]}"


def scribble(table):
    try:
        table["bytes"][0] = 99
    except TypeError:
        pass


def increment(arg):
    arg["bytes"][arg["index"]] += 1


def hold(arg):
    Path(arg["gate"]).read_bytes()
    return arg["bytes"][-1]
