"""The memory, descriptors and helper kernels of one operation."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ....core.dtypes import DType
from ....core.memory import Block
from ....driver.memory import copies
from ....driver.session.launcher import flat_geometry
from ....driver.session.shipped import shipped_kernel
from ....raw.library import Library
from ..._shared.descriptors import Descriptors
from ..._shared.dtypes import type_code
from .state import SparseActor
from .stored import INT32, ROW_MAJOR, Dense, Form, Stored

_THREADS = 256
_MOST_BLOCKS = 1 << 16
# CUSPARSE_INDEX_32I, CUSPARSE_INDEX_64I and CUSPARSE_INDEX_BASE_ZERO.
_NARROW, _WIDE, FROM_ZERO = 2, 3, 0


class Job(Descriptors):
    """Its memory, too, stays its own until it is closed."""

    # Most calls make their descriptors anew, and a checked call would take several times as long.
    _function = staticmethod(Library.unchecked)

    def __init__(self, actor: SparseActor) -> None:
        super().__init__(actor.lib, actor.outputs)
        self.actor = actor
        self.call: Callable[..., None] = actor.call
        self._blocks: list[Block] = []

    def close(self) -> None:
        """Destroy the descriptors, and let the memory go behind the work queued so far."""
        stream, now = self.actor.tracked, self.actor.session.tracker.now
        while self._blocks:
            self._blocks.pop().uses[stream] = now
        if self._undo:
            super().close()

    def empty(self, nbytes: int) -> Block:
        self._blocks.append(block := self.actor.scratch(nbytes))
        return block

    def filled(self, nbytes: int, byte: int = 0) -> Block:
        block = self.empty(nbytes)
        if nbytes:
            copies.memset(self.actor, block.ptr, nbytes, bytes([byte]))
        return block

    def matrix(self, form: Form) -> Stored:
        """Uninitialised."""
        dtypes = (form.dtype, form.index_dtype, form.index_dtype)
        sizes = [math.prod(s) * d.itemsize for s, d in zip(form.shapes(), dtypes, strict=True)]
        return Stored(form, *map(self.empty, sizes))

    def copy(self, dst: int, src: int, nbytes: int) -> None:
        if nbytes:
            self.actor.cu.cuMemcpyDtoDAsync_v2(dst, src, nbytes, self.actor.stream)

    def clone(self, block: Block) -> Block:
        copy = self.empty(block.nbytes)
        self.copy(copy.ptr, block.ptr, block.nbytes)
        return copy

    def cast(self, block: Block, dtype: DType, to: DType) -> Block:
        """The block itself, if the dtypes are the same."""
        if dtype == to:
            return block
        count = block.nbytes // dtype.itemsize
        result = self.empty(count * to.itemsize)
        if count:
            axes: copies.Axes = [(count, (to.itemsize, dtype.itemsize))]
            copies.convert(self.actor, result.ptr, block.ptr, axes, to, dtype)
        return result

    def upload(self, indices: NDArray[Any]) -> Block:
        """As int32."""
        array = np.ascontiguousarray(indices, np.int32)
        block = self.empty(array.nbytes)
        self._transfer("cuMemcpyHtoDAsync_v2", block.ptr, array.ctypes.data, array.nbytes)
        return block

    def download(self, block: Block, dtype: DTypeLike) -> NDArray[Any]:
        array = np.empty(block.nbytes, np.uint8)
        if block.nbytes:
            self._transfer("cuMemcpyDtoHAsync_v2", array.ctypes.data, block.ptr, block.nbytes)
        return array.view(dtype)

    def _transfer(self, function: str, dst: int, src: int, nbytes: int) -> None:
        """The driver need not have finished with pageable memory by the time that it returns."""
        cu, stream = self.actor.cu, self.actor.stream
        # The array must outlive the copy even after Ctrl-C, so the long wait comes first.
        self.wait()
        try:
            getattr(cu, function)(dst, src, nbytes, stream)
        finally:
            cu.cuStreamSynchronize(stream)

    def wait(self) -> None:
        """Ctrl-C can end this, but not a wait inside a library."""
        self._refuse_capture()
        if self.actor.cu.unchecked("cuStreamQuery")(self.actor.stream):
            self.actor.drain()

    def _refuse_capture(self) -> None:
        cure = "convert the matrix to CSR before the block"
        self.actor.refuse_capture("a sparse call that works on the host as well", cure)

    def launch(self, kernel: str, threads: int, *args: Block | float) -> None:
        """A kernel of kernels/sparse.cu."""
        if not threads:
            return
        values = [each.ptr if isinstance(each, Block) else each for each in args]
        codes = "".join("d" if isinstance(value, float) else "q" for value in values)
        grid = min(-(-threads // _THREADS), _MOST_BLOCKS)
        self.actor.launcher.launch(
            shipped_kernel(self.actor, "sparse", kernel), self.actor.stream,
            flat_geometry(grid, _THREADS), (8,) * len(values),
            struct.pack(f"<{codes}", *values),
        )  # fmt: skip

    def workspace(self, symbol: str, *args: int, after: tuple[int, ...] = ()) -> Block:
        """As large as a function says, through the pointer that goes between `args` and `after`."""
        self._out[0] = 0
        self.call(symbol, *args, self._out_address, *after)
        # Some routines refuse a null one, even if they need none.
        return self.empty(max(self._out[0], 16))

    def twice(self, symbol: str, *args: int) -> None:
        """Call a function that tells its workspace's size if given none, and otherwise works."""
        workspace = self.workspace(symbol, *args, after=(0,))
        self.call(symbol, *args, self._out_address, workspace.ptr)

    def entries(self, descriptor: int) -> int:
        """How many elements cuSPARSE has found that a result will have."""
        at = self._out_address
        self.actor.adjust("cusparseSpMatGetSize", descriptor, at, at + 8, at + 16)
        return int(self._out[2])

    def sparse(self, matrix: Stored) -> int:
        form, (height, width) = matrix.form, matrix.form.blocksize
        index = _NARROW if form.index_dtype == INT32 else _WIDE
        shape, types = (form.rows, form.columns), (index, FROM_ZERO, type_code(form.dtype))
        arrays = (matrix.major.ptr, matrix.minor.ptr, matrix.data.ptr)
        name = form.format.capitalize()
        if form.format == "ell":
            name, args = "BlockedEll", [*shape, width, form.slots * width, *arrays[1:], *types]
        elif form.format == "bsr":
            grid = (form.rows // height, form.columns // width, form.entries)
            args = [*grid, height, width, *arrays, index, *types, ROW_MAJOR]
        elif form.format == "coo":
            args = [*shape, form.entries, *arrays, *types]
        else:
            args = [*shape, form.entries, *arrays, index, *types]
        return self.create(f"cusparseCreate{name}", "cusparseDestroySpMat", *args)

    def dense(self, form: Dense, address: int, dtype: DType) -> int:
        rows, columns, ld, order = form
        if not order:
            vector = (rows, address, type_code(dtype))
            return self.create("cusparseCreateDnVec", "cusparseDestroyDnVec", *vector)
        matrix = (rows, columns, ld, address, type_code(dtype), order)
        return self.create("cusparseCreateDnMat", "cusparseDestroyDnMat", *matrix)
