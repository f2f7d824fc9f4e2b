import multiprocessing
import random as module
from random import random

from chosen import Executor


def draw(barrier):
    barrier.wait()
    first = random()
    module.seed(1)
    return first, random()


with multiprocessing.Manager() as manager, Executor(2) as pool:
    one, other = pool.map(draw, [manager.Barrier(2)] * 2)
print(one[0] != other[0], one[1], other[1])
