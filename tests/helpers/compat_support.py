"""What the tests of the cuda4py layer share."""

import gc

import numpy as np
import pytest
from support import BACKEND

import cuda_accel.compat.cuda4py as cu


@pytest.fixture(scope="module")
def ctx():
    """A context for one file's tests. A GPU takes long to make one."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUDA_ACCEL_BACKEND", BACKEND)
        context = cu.Devices()[0].create_context()
    yield context
    context.synchronize()
    gc.collect()
    context._release()


def fetch(memory, like, dtype=None):
    """The contents of `memory`, shaped like an array, or with a shape and a dtype."""
    out = np.empty(like, dtype) if dtype else np.empty_like(like)
    memory.to_host(out)
    return out


def code_of(call, *args, **keywords):
    """The status with which a call fails."""
    with pytest.raises(cu.CUDARuntimeError) as caught:
        call(*args, **keywords)
    return caught.value.code
