"""For tests that call the driver as other libraries do."""

import contextlib

import numpy as np
import pytest
from support import BACKEND

import cuda_accel as ca
from kernels import PTX


class Driver:
    """The raw library, in a current context, and a few short ways to call it."""

    def __init__(self, cu):
        self._cu = cu

    def __getattr__(self, name):
        return getattr(self._cu, name)

    def get(self, function, *arguments, ctype="uintptr_t"):
        """What a function puts in its first parameter."""
        getattr(self, function)(out := self.ffi.new(f"{ctype}*"), *arguments)
        return out[0]

    def address(self, function, *arguments):
        return self.get(function, *arguments, ctype="CUdeviceptr")

    def read(self, address, count=1):
        self.cuCtxSynchronize()
        self.cuMemcpy((host := np.empty(count, np.uint32)).ctypes.data, address, host.nbytes)
        return host.tolist()

    def pointers(self, *values):
        """A kernel's parameters: an address, and then an int and a long."""
        types = ("uint64_t*", "uint32_t*", "uint64_t*")
        self._kept = list(map(self.ffi.new, types, values))
        self._kept.append(self.ffi.new("void*[]", self._kept))
        return self._kept[-1]

    def launch(self, function, *values, stream=0):
        self.cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, self.pointers(*values), None)

    def kernel(self, name=b"store", text=PTX):
        return self.get("cuModuleGetFunction", self.get("cuModuleLoadData", text.encode()), name)


@contextlib.contextmanager
def driver():
    with ca.open_device(backend=BACKEND) as dev, dev.external():
        yield Driver(dev.raw("cuda"))


def fails(status):
    return pytest.raises(ca.GpuRuntimeError, match=f"with CUDA_ERROR_{status} ")
