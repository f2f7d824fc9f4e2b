import os
import pickle
import threading
from concurrent.futures.process import BrokenProcessPool

from chosen import Executor


class UnpicklableError(Exception):
    pass


class Refuses:
    def __init__(self, error):
        self.error = error

    def __reduce__(self):
        raise self.error


def throw(error):
    raise error


def group():
    raise ExceptionGroup("many", [KeyError("k"), UnpicklableError(1, 2)])


def noted():
    error = FileNotFoundError(2, "gone", "file.txt")
    error.add_note("a note")
    raise error


with Executor(1) as pool:
    for error in (KeyError({1, 2}), StopIteration(3), KeyboardInterrupt(), GeneratorExit("x")):
        print(repr(pool.submit(throw, error).exception()))
    print(repr(pool.submit(group).exception()))
    error = pool.submit(noted).exception()
    print(error, error.filename, error.__notes__)
    print(isinstance(pool.submit(id, threading.Lock()).exception(), TypeError))
    print(isinstance(pool.submit(threading.Lock).exception(), TypeError))
    for kind in (pickle.PicklingError, AttributeError, ValueError, NotImplementedError):
        print(isinstance(pool.submit(id, Refuses(kind("no"))).exception(), kind))
        print(isinstance(pool.submit(Refuses, kind("no")).exception(), kind))
    try:
        list(pool.map(id, [threading.Lock()]))
    except TypeError:
        print("map raised")
    print(isinstance(pool.submit(os._exit, 1).exception(), BrokenProcessPool))
