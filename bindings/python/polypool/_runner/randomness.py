"""Forked workers must not all draw the numbers that their template would have drawn."""

import gc
import random
import secrets
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Randomness:
    """Finds the generators that were made without a seed. Python itself reseeds that of `random`."""

    def __init__(self) -> None:
        self._standard: weakref.WeakValueDictionary[int, random.Random]
        self._standard = weakref.WeakValueDictionary()
        self._of_numpy: list[Any] = []

    @contextmanager
    def watching(self) -> Iterator[None]:
        standard_seed, standard_bits = random.Random.seed, secrets.randbits
        entropies: list[int] = []
        is_watching = True

        def seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
            self._standard.pop(id(generator), None)
            if a is None:
                self._standard[id(generator)] = generator
            standard_seed(generator, a, version)

        # This is where numpy gets a seed that it was not given. Its import keeps the function.
        def randbits(count: int) -> int:
            bits = standard_bits(count)
            if is_watching:
                entropies.append(bits)
            return bits

        random.Random.seed, secrets.randbits = seed, randbits  # type: ignore[method-assign, assignment]
        try:
            yield
        finally:
            random.Random.seed, secrets.randbits = standard_seed, standard_bits  # type: ignore[method-assign]
            is_watching = False
        self._of_numpy = _numpy_generators_seeded_with(entropies)

    def reseed(self) -> None:
        for generator in self._standard.values():
            generator.seed()
        for generator in self._of_numpy:
            generator.state = type(generator)().state
        if numpy_random := sys.modules.get("numpy.random"):
            numpy_random.seed()


def _numpy_generators_seeded_with(entropies: list[int]) -> list[Any]:
    numpy_random = sys.modules.get("numpy.random")
    if numpy_random is None:
        return []
    kind = numpy_random.BitGenerator
    generators = [one for one in gc.get_objects() if issubclass(type(one), kind)]
    seeds = [(one, getattr(one._seed_seq, "entropy", None)) for one in generators]
    return [one for one, entropy in seeds if type(entropy) is int and entropy in entropies]
