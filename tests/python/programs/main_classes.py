import abc
import dataclasses
import enum
import pickle
import typing

from chosen import Executor

RATE = 1
seen = []
plugins = []


class Order:
    made = 0
    database = None
    prices: typing.ClassVar = {}

    def __init__(self, n):
        self.n = n
        Order.made += 1

    def price(self):
        seen.append(self.n)
        return self.n * RATE

    class Line:
        pass


class Plugin(abc.ABC):
    def __init_subclass__(cls, *, label):
        plugins.append((label, cls))

    @abc.abstractmethod
    def act(self): ...


class First(Plugin, label="first"):
    def act(self):
        return super().act() or Second.__name__


class Second(Plugin, label="second"):
    def act(self):
        return [label for label, _ in plugins]


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


class Pair(typing.NamedTuple):
    left: int
    colour: Colour


@dataclasses.dataclass(frozen=True, slots=True)
class Point:
    x: int
    tags: list = dataclasses.field(default_factory=list)


def connect():
    Order.database = "connected"
    Order.prices["tea"] = 3


def make(n):
    return Order(n), Order.Line(), Order.database, Order.prices


def rebuild(pair, point):
    copy = pickle.loads(pickle.dumps((pair, point, make, Order.Line)))
    has_no_default = dataclasses.fields(Point)[0].default is dataclasses.MISSING
    return copy[:2], copy[2] is make, pair.colour is Colour.BLUE, Point(2), has_no_default


with Executor(1, initializer=connect) as pool:
    future = pool.submit(make, 5)
    Order.made = 42
    order, line, *rest = future.result()
    print(type(order) is Order, type(line) is Order.Line, rest)
    print(pool.submit(make, 6).result()[2:], Order.database, Order.prices)
    print(pool.submit(rebuild, Pair(1, Colour.BLUE), Point(1, ["a"])).result())
    print(pool.submit(First().act).result(), pool.submit(Second().act).result(), len(plugins))
RATE = 3
print(order.price(), seen, Order.made)
