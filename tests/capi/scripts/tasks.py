import functools
import os
import subprocess
import sys


def main(arg):
    return arg


def add(pair):
    return pair[0] + pair[1]


def fail(message):
    error = ValueError(message)
    error.limit = 7
    raise error from KeyError("the root")


def exit(code):
    os._exit(code)


def spin(_):
    while True:
        pass


def child(word):
    return subprocess.check_output(["echo", "-n", word], text=True)


def shout(word):
    print(word)
    print(word, file=sys.stderr)
    return word


def nest(depth):
    return functools.reduce(lambda inner, _: [inner], range(depth), 0)


def fill(size):
    return "x" * size
