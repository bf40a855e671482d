import pytest

from cuda_accel.tensor import schedule


@pytest.fixture(autouse=True)
def large_from_fewer_elements(monkeypatch):
    """So that the mock soon runs the kernels for large operands. A worker keeps the real limit."""
    monkeypatch.setattr(schedule, "SMALL", 1 << 15)
