from __future__ import annotations

import pickle
import sys
import typing
from fractions import Fraction

from chosen import Executor


class Shape:
    pass


class Circle(Shape):
    radius: Fraction


class Model:
    pass


def hints():
    return typing.get_type_hints(Circle)


def load(data):
    return type(pickle.loads(data)).__name__


def kinds():
    return sorted(kind.__name__ for kind in Shape.__subclasses__())


def greet():
    return "hello"


def call(name):
    return getattr(sys.modules[__name__], name)()


for task in [(hints,), (load, pickle.dumps(Model())), (kinds,), (call, "greet")]:
    with Executor(1) as pool:
        print(pool.submit(*task).result())
