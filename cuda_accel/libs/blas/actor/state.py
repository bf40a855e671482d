"""Owns the cuBLAS handle, and makes the C calls."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ....core.errors import OutOfMemory
from ....core.info import DeviceProperties
from ....core.layout import Shape
from ....core.memory import Block
from ....driver.session import Session
from ....driver.session.tracker import TrackedStream
from ..._shared.actor import LibraryActor
from ..._shared.cublaslt import advised_workspace
from ..._shared.dtypes import CONSTANTS, SCALAR_CODES
from .tuned import ALIGNMENT, Product, TunedProducts

#: An address or another integer, or the bytes of a scalar on the host.
Argument = int | bytes

#: CUBLAS_GEMM_DEFAULT
ANY_ALGORITHM = -1

_CONJUGATED = 2
#: CUBLAS_STATUS_INVALID_VALUE and CUBLAS_STATUS_NOT_SUPPORTED
_UNFIT = 7, 15
_SLOT = 16
#: The least that every routine accepts.
_LEAST_WORKSPACE = 16 << 10


class BlasActor(LibraryActor):
    name = "blas"
    library = "cublas"
    lifecycle = ("cublasCreate_v2", "cublasSetStream_v2", "cublasDestroy_v2")

    _tuned: TunedProducts | None = None

    # Small products leave most of a GPU idle, but each branch takes a workspace.
    branches = 3

    def __init__(self, session: Session, stream: TrackedStream) -> None:
        #: Products on different streams run side by side, so each stream has its own. They are not
        #: from the pool: like the handle's other memory, they are no buffers of the user's.
        self._workspaces: dict[TrackedStream, int] = {}
        super().__init__(session, stream)

    def configure(self) -> None:
        # cuBLAS reads host scalars during the call, so two slots serve every call.
        self._slots = np.zeros(2, np.complex128)
        self._slot_bytes = self._slots.view(np.uint8).data
        self._slot_address: int = self._slots.ctypes.data
        self._ones, self._zero = (CONSTANTS[4, 1], CONSTANTS[8, 1]), CONSTANTS[8, 0]
        #: The handle's modes and stream. None while they are changing, in case Ctrl-C comes then.
        self._modes: tuple[bool, bool] | None = None
        self._bound: TrackedStream | None = None
        self._workspace_size = size = _workspace_size(self.session.properties)
        self._workspaces[self.tracked] = self.context.create("cuMemAlloc_v2", size)
        self._borrowed: Block | None = None
        self._bind()
        self._tuned = TunedProducts(self.session.platform.load("cublasLt"), size)
        self._lt_matmul = self._tuned.lib.unchecked("cublasLtMatmul")

    def close(self) -> None:
        super().close()
        if self._tuned:
            self._tuned.close()
        for workspace in self._workspaces.values():
            self.cu.cuMemFree_v2(workspace)

    def stream_changed(self) -> None:
        # A graph runs beside later calls, so it cannot share their workspace.
        self._borrowed = None
        if self.capturing:
            self._borrowed = self.scratch(self._workspace_size)
        self._bind()

    def settle_in(self) -> bool:
        """Whether it has a workspace for the present stream, which may be another actor's."""
        if self.tracked not in self._workspaces:
            try:
                workspace = self.context.create("cuMemAlloc_v2", self._workspace_size)
            except OutOfMemory:
                return False
            self._workspaces[self.tracked] = workspace
        return True

    def routine(
        self, symbol: str, on_device: bool, pedantic: bool, args: tuple[Argument, ...]
    ) -> None:
        """Call any routine. `on_device` says where its scalars and its result are."""
        self._set_modes(on_device, pedantic)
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
        one, zero, products = self._ones[double], self._zero, self._tuned
        if m == n == 1 and max(trans_a, trans_b) < _CONJUGATED:
            # As a product of matrices, it would take the GPU several times as long.
            self._set_modes(True, False)
            step_a, step_b = product.steps
            self.call(
                "cublasDotEx_64", k, a, code, step_a, b, code, step_b, c, code, SCALAR_CODES[code]
            )
            return
        if products and not (a | b | c) % ALIGNMENT and (tuned := products.find(product)):
            operation, form_a, form_b, form_c, (algorithm, fastest, _) = tuned
            if self._borrowed:
                algorithm, workspace = fastest, self._borrowed.ptr
            else:
                workspace = self._workspaces[self.tracked]
            status = self._lt_matmul(
                products.handle, operation, one, a, form_a, b, form_b, zero, c, form_c,
                c, form_c, algorithm, workspace, self._workspace_size, self.stream,
            )  # fmt: skip
            if not status:
                return
            # The kernel of its class may not serve this product, or may need more workspace for it.
            if status not in _UNFIT:
                raise products.lib.error("cublasLtMatmul", status)
        self._set_modes(False, False)
        self.call(
            "cublasGemmEx_64", trans_a, trans_b, m, n, k, one, a, code, lda, b, code, ldb,
            zero, c, code, ldc, compute, ANY_ALGORITHM,
        )  # fmt: skip

    def multiply_stacks(
        self,
        product: Product,
        a: int,
        b: int,
        c: int,
        axes: Sequence[tuple[int, Shape]],
        itemsize: int,
    ) -> None:
        """`axes` has each batch axis's length and strides in bytes. One call covers the last."""
        trans_a, trans_b, m, n, k, lda, ldb, ldc, code, compute, double = product
        self._set_modes(False, False)
        *outer, (count, (stride_a, stride_b, stride_c)) = axes
        stride_a, stride_b, stride_c = (
            stride_a // itemsize,
            stride_b // itemsize,
            stride_c // itemsize,
        )
        starts = [(a, b, c)]
        for length, (step_a, step_b, step_c) in outer:
            starts = [
                (at_a + i * step_a, at_b + i * step_b, at_c + i * step_c)
                for at_a, at_b, at_c in starts
                for i in range(length)
            ]
        for at_a, at_b, at_c in starts:
            self.call(
                "cublasGemmStridedBatchedEx_64", trans_a, trans_b, m, n, k, self._ones[double],
                at_a, code, lda, stride_a, at_b, code, ldb, stride_b, self._zero,
                at_c, code, ldc, stride_c, count, compute, ANY_ALGORITHM,
            )  # fmt: skip

    def _bind(self) -> None:
        workspace = self._borrowed.ptr if self._borrowed else self._workspaces[self.tracked]
        self._bound = None
        # A new stream makes the handle forget its workspace.
        self.call("cublasSetStream_v2", self.stream)
        self.call("cublasSetWorkspace_v2", workspace, self._workspace_size)
        self._bound = self.tracked

    def _set_modes(self, on_device: bool, pedantic: bool) -> None:
        if self._bound is not self.tracked:
            self._bind()
        if self._modes != (on_device, pedantic):
            self._modes = None
            math = self.lib.CUBLAS_PEDANTIC_MATH if pedantic else self.lib.CUBLAS_DEFAULT_MATH
            flag = self.lib.CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION
            self.call("cublasSetMathMode", math | flag)
            self.call("cublasSetPointerMode_v2", int(on_device))
            self._modes = on_device, pedantic


def _workspace_size(gpu: DeviceProperties) -> int:
    return max(min(advised_workspace(gpu), gpu.total_memory // 1024), _LEAST_WORKSPACE)
