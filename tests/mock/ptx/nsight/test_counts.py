"""`dev.profile` gives the counts that Nsight Compute gave on a GPU, line by line."""

import functools

import pytest
from support import needs_nvrtc

import cuda_accel as ca

from . import recording
from .cases import CASES, RECORDED, WHOLE

pytestmark = needs_nvrtc
KNOWN = recording.current(RECORDED, CASES)


@pytest.fixture(scope="module")
def profile_of():
    # The patterns' stores collide, and their loads read what nothing has set.
    with ca.open_device(mock=ca.MockOptions(checks=["bounds", "alignment"])) as dev:

        @functools.cache
        def profile_of(name):
            module = CASES[name].compile(dev)
            with dev.profile() as profile:
                CASES[name].launch(dev, module)
            return profile

        yield profile_of


def test_every_case_is_recorded():
    assert sorted(CASES.keys() - KNOWN.keys()) == [], "run record.py on a GPU"
