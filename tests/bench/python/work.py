"""What every contender runs."""


def main(arg):
    return arg["a"] + arg["b"]


def echo(arg):
    return arg
