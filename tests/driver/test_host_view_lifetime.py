"""An array over managed memory outlives its device."""

import gc

import numpy as np
import pytest

import cuda_accel as ca


@pytest.mark.parametrize("end", ["restart", "close"])
def test_a_host_view_stays_valid(rng, end):
    values = rng.standard_normal((300, 500))
    dev = ca.open_device(backend="mock")
    view = dev.host_view(dev.managed_empty(values.shape, values.dtype))
    view[...] = values
    getattr(dev, end)()
    dev.close()
    del dev
    gc.collect()
    np.testing.assert_array_equal(view, values)


def test_its_memory_goes_to_the_next_device_once_it_is_dropped():
    with ca.System.open() as system:
        first = system.spawn_device(mock=True)
        machine = first._port.backend.platform.machine
        view = first.host_view(first.managed_empty(1000))
        first.close()

        def managed():
            system.spawn_device(mock=True)
            return sum(region.kind == "managed" for region in machine.allocations)

        assert managed() == 1
        del view
        assert managed() == 0
