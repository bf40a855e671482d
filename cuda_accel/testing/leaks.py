"""Finds what a block of code left alive on a device."""

from __future__ import annotations

import contextlib
import gc
from collections import Counter
from collections.abc import Iterator

from ..device import Device


@contextlib.contextmanager
def leak_check(dev: Device) -> Iterator[None]:
    """Raise `AssertionError` if more is alive on the device after the block than before it."""
    before = _census(dev)
    yield
    if leaked := _census(dev) - before:
        raise AssertionError(f"leaked {dict(leaked)}")


def _census(dev: Device) -> Counter[str]:
    dev.synchronize()
    gc.collect()
    dev.synchronize()
    return Counter({"bytes of buffers": dev.stats().allocated_bytes})
