import os
from os import environ

import library
from chosen import Executor
from library import NOTHING, connection

MISSING = object()
CACHE = {}


class Node:
    pass


NODES = [Node(), Node()]
DISTANCE = {node: index for index, node in enumerate(NODES)}
left, right = Node(), Node()
left.peer, right.peer = right, left
lookup = CACHE.get


def fill():
    CACHE["key"] = "filled"


def is_default(value=MISSING):
    return value is MISSING


def cached(cache=CACHE):
    return cache, cache is CACHE, lookup("key")


def count():
    return len(NODES)


def distances():
    return [DISTANCE[node] for node in NODES], left.peer is right and right.peer is left


def imported():
    return library.is_nothing(NOTHING), connection is library.connection, environ is os.environ


def by_name(name):
    return globals()[name]()


with Executor(1, initializer=fill) as pool:
    for function in (is_default, is_default, cached, count, distances, imported, is_default):
        print(pool.submit(function).result())
    print(pool.submit(by_name, "count").result())
