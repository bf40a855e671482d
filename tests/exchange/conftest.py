import pytest
from support import BACKEND

import cuda_accel as ca


@pytest.fixture
def system():
    with ca.System.open() as system:
        yield system


@pytest.fixture
def ours(system):
    return system.spawn_device(backend=BACKEND)
