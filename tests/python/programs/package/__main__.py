from chosen import Executor


def scale(n):
    from . import FACTOR

    return n * FACTOR, __name__, __package__


with Executor(1) as pool:
    print(pool.submit(scale, 2).result())
