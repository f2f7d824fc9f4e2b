"""Usage: main.py CONTENDER MEASURE... Prints the figures as JSON."""

import json
import sys

import large
import small
from contenders import CONTENDERS


# The functions of work.py again, as functions of __main__.
def add(arg):
    return arg["a"] + arg["b"]


def increment(number):
    return number + 1


if __name__ == "__main__":
    contender, figures = CONTENDERS[sys.argv[1]](), {}
    measures = {measure.__name__: measure for measure in small.MEASURES + large.MEASURES}
    for name in sys.argv[2:]:
        figures |= measures[name](contender)
    contender.close()
    print(json.dumps(figures))
