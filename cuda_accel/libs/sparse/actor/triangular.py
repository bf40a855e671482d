"""The actor's triangular solves: SpSV and SpSM."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ....core.dtypes import DType
from ....core.errors import LinAlgError
from .conversions import DEFAULT_ALGORITHM, as_csr, retyped
from .job import Job
from .products import Product
from .state import SparseActor, compute_code
from .stored import INT64, OPERATIONS, Stored, is_double


def solve_triangular(
    actor: SparseActor,
    a: Stored,
    product: Product,
    b: int,
    x: int,
    lower: bool,
    unit: bool,
    check: bool,
) -> None:
    """`b` and `x` are contiguous, and in one order."""
    with Job(actor) as job:
        csr = as_csr(job, retyped(job, a, product.dtype, a.form.index_dtype))
        # cuSPARSE reports no zero on the diagonal: it divides by it.
        if not unit and (check or not csr.form.entries):
            row = weak_diagonal(job, csr, 0.0)
            if row is not None:
                raise LinAlgError(f"the matrix is singular: its diagonal is 0 at index {row}", row)
        if csr.form.entries:
            for band in product.bands(b, x):
                with Job(actor) as part:
                    analysed(part, csr, *band, lower, unit)()
        else:
            job.copy(x, b, product.x.rows * product.x.columns * product.dtype.itemsize)


def analysed(
    job: Job, csr: Stored, product: Product, b: int, x: int, lower: bool, unit: bool
) -> Callable[[], None]:
    """A function that solves with one triangle of `csr`, for whatever is at `b` by then."""
    lib, dtype, sparse = job.actor.lib, product.dtype, job.sparse(csr)
    settings = {lib.CUSPARSE_SPMAT_FILL_MODE: not lower, lib.CUSPARSE_SPMAT_DIAG_TYPE: unit}
    for attribute, value in settings.items():
        lib.cusparseSpMatSetAttribute(sparse, attribute, lib.ffi.new("int*", value), 4)
    routine = "cusparseSpSM" if product.x.order else "cusparseSpSV"
    operations = [product.operation, OPERATIONS["N"]] if product.x.order else [product.operation]
    one, _ = job.actor.scalars((1, 0), dtype)
    args = (
        *operations, one, sparse, job.dense(product.x, b, dtype), job.dense(product.y, x, dtype),
        compute_code(dtype), DEFAULT_ALGORITHM,
        job.create(f"{routine}_createDescr", f"{routine}_destroyDescr"),
    )  # fmt: skip
    job.call(f"{routine}_analysis", *args, job.workspace(f"{routine}_bufferSize", *args).ptr)

    def solve() -> None:
        job.actor.scalars((1, 0), dtype)
        job.call(f"{routine}_solve", *args)

    return solve


def weak_diagonal(job: Job, csr: Stored, tolerance: float) -> int | None:
    """The first row whose diagonal element is missing, or no larger than `tolerance`."""
    form, found = csr.form, job.filled(8, 0xFF)
    job.launch(
        "weak_diagonal", form.rows, found, *csr[1:], form.rows, tolerance,
        form.index_dtype == INT64, *as_reals(form.dtype),
    )  # fmt: skip
    row = int(job.download(found, np.int64)[0])
    return None if row < 0 else row


def as_reals(dtype: DType) -> tuple[int, int]:
    """How the kernels see a number: how many parts it has, and whether they are doubles."""
    return 2 if dtype.kind == "c" else 1, is_double(dtype)
