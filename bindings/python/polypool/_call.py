"""The script behind a task that was submitted as a callable."""

from typing import Any


def main(call: Any) -> Any:
    function, args, kwargs = call
    return function(*args, **kwargs)
