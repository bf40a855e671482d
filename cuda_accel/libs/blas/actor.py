"""Owns the cuBLAS handle, and makes the C calls."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np

from ...core.layout import Shape
from ..common import LibraryActor

#: An address or another integer, or the bytes of a scalar on the host.
Argument = int | bytes

#: CUBLAS_GEMM_DEFAULT
ANY_ALGORITHM = -1

_SLOT = 16
# NVIDIA's advice for Hopper and later, for earlier GPUs, and the least that every routine accepts.
_HOPPER_WORKSPACE, _WORKSPACE, _LEAST_WORKSPACE = 32 << 20, 4 << 20, 16 << 10


class Product(NamedTuple):
    """C = op(A) op(B) in column-major terms: all of it but the addresses."""

    trans_a: int
    trans_b: int
    m: int
    n: int
    k: int
    lda: int
    ldb: int
    ldc: int
    type_code: int
    compute: int
    #: Whether alpha and beta are of double precision.
    double: bool


class BlasActor(LibraryActor):
    name = "blas"
    library = "cublas"
    lifecycle = ("cublasCreate_v2", "cublasSetStream_v2", "cublasDestroy_v2")

    _workspace = 0

    def configure(self) -> None:
        # cuBLAS reads host scalars during the call, so two slots serve every call.
        self._slots = np.zeros(2, np.complex128)
        self._slot_bytes = self._slots.view(np.uint8).data
        self._slot_address: int = self._slots.ctypes.data
        # A complex one starts with a real one, and any zero is zero bytes.
        self._constants = np.array([1, 0, 0, 0], np.float32), np.array([1, 0, 0, 0], np.float64)
        self._ones = [array.ctypes.data for array in self._constants]
        self._zero = self._ones[1] + _SLOT
        #: The pointer mode. None while it is changing, in case Ctrl-C interrupts that.
        self._on_device: bool | None = False
        self._gemm = self.lib.unchecked("cublasGemmEx_64")
        self.call("cublasSetMathMode", self.lib.CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)
        # Not from the pool: like the handle's other memory, it is no buffer of the user's.
        size = self._workspace_size()
        self._workspace = self.context.create("cuMemAlloc_v2", size)
        self.call("cublasSetWorkspace_v2", self._workspace, size)

    def _workspace_size(self) -> int:
        gpu = self.session.properties
        advised = _HOPPER_WORKSPACE if gpu.compute_capability >= (9, 0) else _WORKSPACE
        return max(min(advised, gpu.total_memory // 1024), _LEAST_WORKSPACE)

    def close(self) -> None:
        super().close()
        if self._workspace:
            self.cu.cuMemFree_v2(self._workspace)

    def routine(self, symbol: str, on_device: bool, args: tuple[Argument, ...]) -> None:
        """Call any routine. `on_device` says where its scalars and its result are."""
        self._set_pointer_mode(on_device)
        values, offset = [], 0
        for value in args:
            if isinstance(value, bytes):
                self._slot_bytes[offset : offset + len(value)] = value
                value = self._slot_address + offset
                offset += _SLOT
            values.append(value)
        self.call(symbol, *values)

    def multiply(self, product: Product, a: int, b: int, c: int) -> None:
        trans_a, trans_b, m, n, k, lda, ldb, ldc, code, compute, double = product
        if self._on_device is not False:
            self._set_pointer_mode(False)
        if status := self._gemm(
            self.handle, trans_a, trans_b, m, n, k, self._ones[double], a, code, lda, b, code, ldb,
            self._zero, c, code, ldc, compute, ANY_ALGORITHM,
        ):  # fmt: skip
            raise self.lib.error("cublasGemmEx_64", status)

    def multiply_stacks(
        self, product: Product, a: int, b: int, c: int, axes: list[tuple[int, Shape]], itemsize: int
    ) -> None:
        """`axes` has each batch axis's length and strides in bytes. One call covers the last."""
        trans_a, trans_b, m, n, k, lda, ldb, ldc, code, compute, double = product
        self._set_pointer_mode(False)
        *outer, (count, strides) = axes
        stride_a, stride_b, stride_c = (stride // itemsize for stride in strides)
        offsets = [[[i * step for step in steps] for i in range(length)] for length, steps in outer]
        for moves in itertools.product(*offsets):
            at_a, at_b, at_c = map(sum, zip((a, b, c), *moves, strict=True))
            self.call(
                "cublasGemmStridedBatchedEx_64", trans_a, trans_b, m, n, k, self._ones[double],
                at_a, code, lda, stride_a, at_b, code, ldb, stride_b, self._zero,
                at_c, code, ldc, stride_c, count, compute, ANY_ALGORITHM,
            )  # fmt: skip

    def _set_pointer_mode(self, on_device: bool) -> None:
        if self._on_device is not on_device:
            self._on_device = None
            self.call("cublasSetPointerMode_v2", int(on_device))
            self._on_device = on_device
