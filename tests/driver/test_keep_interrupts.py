"""Ctrl-C around the driver's calls for kept memory."""

import numpy as np
import pytest

import cuda_accel as ca


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("function", ["cuMemMap", "cuMemSetAccess", "cuMemUnmap"])
def test_the_interrupt_arrives_and_the_memory_goes(monkeypatch, rng, function, after):
    with ca.open_device(backend="mock") as dev:
        values, cu = rng.standard_normal((3, 5)), dev.raw("cuda")
        x, real = dev.upload(values), getattr(cu, function)

        def free():
            dev.trim()
            with dev.external():
                cu.cuMemGetInfo_v2(out := cu.ffi.new("size_t[2]"), out + 1)
            return out[0]

        def interrupted(*args):
            monkeypatch.undo()
            if after:
                real(*args)
            raise KeyboardInterrupt

        before = free()
        dev.keep(x)
        monkeypatch.setattr(cu, function, interrupted)
        with pytest.raises(KeyboardInterrupt):
            dev.keep(x)
        np.testing.assert_array_equal(dev.keep(x).numpy(), values)
        assert free() == before
