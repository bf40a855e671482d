"""Host memory that both processes map. It has no name, and goes with its last user."""

from __future__ import annotations

import mmap
import os

import numpy as np
from numpy.typing import NDArray

from ..core.errors import OutOfMemory
from ..driver.keep import Descriptor


def create(nbytes: int) -> tuple[Descriptor, NDArray[np.uint8]]:
    """Pages take no memory until they are touched."""
    try:
        # Unlike an anonymous mapping, a file is not refused for being larger than the machine.
        if nbytes > os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE:
            raise OverflowError("the machine has less memory than that")
        file = Descriptor(os.memfd_create("cuda_accel"))
        os.ftruncate(file.number, nbytes)
        return file, mapped(file)
    except (OSError, OverflowError) as error:
        raise OutOfMemory(f"cannot allocate {nbytes:,} bytes on the host: {error}") from None


def mapped(file: Descriptor) -> NDArray[np.uint8]:
    return np.frombuffer(mmap.mmap(file.number, 0), np.uint8)
