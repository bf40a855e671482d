"""Round trips that end on a test's own device."""

import contextlib
import pickle

import cuda_accel as ca


@contextlib.contextmanager
def default_is(device):
    former = ca.set_default_device(device)
    try:
        yield device
    finally:
        ca.set_default_device(former)


def loaded(device, stored):
    with default_is(device):
        return pickle.loads(stored)


def again(device, thing, protocol=5):
    return loaded(device, pickle.dumps(thing, protocol))
