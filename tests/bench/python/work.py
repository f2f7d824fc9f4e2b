"""What every contender runs."""

# What a worker of multiprocessing.Pool inherits when it is forked.
inherited = None


def main(arg):
    return arg["a"] + arg["b"]


def increment(number):
    return number + 1


def echo(arg):
    return arg


def sum_part(arg):
    array, part = arg
    size = len(array) // 40
    return int(array[part * size : (part + 1) * size].sum())


def sum_inherited_part(part):
    return sum_part((inherited, part))


def last(array):
    return int(array[-1])


def halve(pixels):
    import numpy as np
    from PIL import Image

    image = Image.fromarray(pixels)
    return np.asarray(image.resize((image.width // 2, image.height // 2)))


def totals(frame):
    return frame.groupby("shop")[["price", "count"]].sum()
