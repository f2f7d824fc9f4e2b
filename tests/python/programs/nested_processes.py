import multiprocessing
from concurrent.futures import ProcessPoolExecutor

from chosen import Executor

POWER = 3


class Box:
    def __init__(self, n):
        self.n = n


def cube(box):
    return Box(box.n**POWER)


def outer(method):
    context = multiprocessing.get_context(method)
    with ProcessPoolExecutor(1, context) as inner:
        return [box.n for box in inner.map(cube, [Box(2), Box(3)])]


if __name__ == "__main__":
    with Executor(1) as pool:
        print(list(pool.map(outer, ["fork", "spawn", "forkserver"])))
