import pytest

from fixtures import gate, new_pool, new_private_pool, runtime_dir, spawn  # noqa: F401
from windows.objects import Gate


@pytest.fixture
def gates():
    made = []

    def make():
        made.append(Gate())
        return made[-1]

    yield make
    for each in made:
        each.close()
