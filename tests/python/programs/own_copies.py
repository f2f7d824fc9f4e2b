import functools

import numpy as np
from chosen import Executor


def append(items, n):
    items.append(n)
    return items


def scribble(array, n):
    total = int(array.sum())
    array[:] = n
    return total


class Counter:
    count = 0

    def __call__(self, _):
        self.count += 1
        return self.count


def is_one(first, second):
    return first is second


with Executor(1) as pool:
    print(list(pool.map(functools.partial(append, []), range(3))))
    print(list(pool.map(Counter(), range(3))))
    for size in (10, 10_000, 300_000):
        array = np.ones(size)
        array.flags.writeable = False
        print(list(pool.map(scribble, [array] * 4, range(4))))
        print(list(pool.map(functools.partial(scribble, array), range(4))))
    twin = [1]
    print(pool.submit(is_one, twin, twin).result(), pool.submit(is_one, twin, second=[1]).result())
