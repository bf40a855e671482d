"""What the mock says of a trap."""

import pytest

import cuda_accel as ca

SOURCE = """
#include <cooperative_groups.h>
__global__ void syncs(int* stop) { cooperative_groups::this_grid().sync(); if (*stop) __trap(); }
__global__ void stops(int* stop) { if (*stop) __trap(); }
"""


@pytest.mark.parametrize(
    ("name", "cooperative", "advised"),
    [("syncs", False, True), ("syncs", True, False), ("stops", False, False)],
)
@pytest.mark.slow
def test_only_a_grid_sync_in_a_plain_launch_is_told_to_be_cooperative(name, cooperative, advised):
    with (
        ca.open_device(backend="mock") as dev,
        pytest.raises(ca.KernelFault, match="trap") as fault,
    ):
        dev.compile(SOURCE)[name](dev.ones(1, "i4"), grid=2, block=4, cooperative=cooperative)
        dev.synchronize()
    assert ("Pass cooperative=True" in str(fault.value)) == advised
