import pytest
from foreign_support import Library
from support import BACKEND

import cuda_accel as ca


@pytest.fixture
def system():
    with ca.System.open() as system:
        yield system


@pytest.fixture
def ours(system):
    return system.spawn_device(backend=BACKEND)


@pytest.fixture
def library(system):
    return Library(system.spawn_device(backend=BACKEND))
