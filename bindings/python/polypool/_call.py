"""The script of a task that was submitted as a callable, which brings its own function."""


def main(arg: object) -> None:
    raise TypeError("this task has no function to call")
