import pytest
from pickling_support import default_is

pytest.importorskip("dask.array")


@pytest.fixture(autouse=True)
def on_threads(dev):
    import dask

    import cuda_accel.dask  # noqa: F401

    with default_is(dev), dask.config.set(scheduler="threads", num_workers=3):
        yield
