"""One suite for the mock and the GPU: CUDA_ACCEL_BACKEND chooses, or else what is installed."""

import contextlib
import os
import signal

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from stub_libraries import needs_stubs
from support import BACKEND, ISOLATE

import cuda_accel as ca

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")


def pytest_configure(config):
    # A shell's background jobs ignore Ctrl-C, and the tests that send it would wait for ever.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_itemcollected(item):
    if item.path.parent.name == "processes":
        item.add_marker("slow")
    if "dev" in getattr(item, "fixturenames", ()):
        item.add_marker("uses_dev")
    if needs_stubs.mark in item.iter_markers():
        item.add_marker("pristine")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ.setdefault("CUDA_ACCEL_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def isolated_devices():
    """The isolated device that the last test left healthy, since a worker is slow to start."""
    spare = []
    yield spare
    for device in spare:
        device.close()


@pytest.fixture
def dev(isolated_devices):
    if isolated_devices:
        device = isolated_devices.pop()
        device.rng.seed(None, kind="philox4_32_10")
    else:
        device = ca.open_device(backend=BACKEND, isolate=ISOLATE, standby=False)
    with contextlib.ExitStack() as closing:
        closing.enter_context(device)
        yield device
        device.synchronize()
        if ISOLATE and (device.health(), device.generation) == ("ready", 0):
            device.trim()
            if not device.stats().actor_restarts:
                closing.pop_all()
                isolated_devices.append(device)


@pytest.fixture
def rng():
    return np.random.default_rng(20240229)
