"""One suite for the mock and the GPU: CUDA_ACCEL_BACKEND chooses, or else what is installed."""

import os

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import cuda_accel as ca
from support import BACKEND

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ.setdefault("CUDA_ACCEL_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def dev():
    with ca.open_device(backend=BACKEND) as device:
        yield device
        device.synchronize()


@pytest.fixture
def rng():
    return np.random.default_rng(20240229)
