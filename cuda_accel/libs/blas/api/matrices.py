"""Levels 2 and 3: routines on column-major matrices."""

from __future__ import annotations

from ....actors.port import Port
from ....core.buffer import GpuBuffer
from ....core.protocols import GemmShape
from ..._shared.arguments import Scalar, choice, integer
from ..._shared.dtypes import CLASSIC, EXTENDED
from ..actor import ANY_ALGORITHM
from ..prepare.call import Call, Operand, is_zero
from ..prepare.operands import matrix, vector

# cublasOperation_t, cublasFillMode_t, cublasSideMode_t and cublasDiagType_t
_TRANS = {"N": 0, "T": 1, "C": 2}
_UPLO = {"L": 0, "U": 1}
_SIDE = {"L": 0, "R": 1}
_DIAG = {"N": 0, "U": 1}


class MatrixRoutines:
    """Element (i, j) of a matrix is at i + j ld in its buffer's memory, whatever the shape.

    op(A) is A for "N", its transpose for "T", and its conjugate transpose for "C".
    """

    _port: Port

    def gemv(
        self, a: GpuBuffer, x: GpuBuffer, y: GpuBuffer, m: int, n: int,
        alpha: Scalar = 1.0, beta: Scalar = 0.0, trans: str = "N",
        lda: int | None = None, incx: int = 1, incy: int = 1,
    ) -> None:  # fmt: skip
        """y = alpha op(A) x + beta y, where A is m by n."""
        call = Call(self._port, "gemv", CLASSIC, a=a, x=x, y=y)
        m, n, op = integer(m, "m"), integer(n, "n"), choice(trans, "trans", _TRANS)
        rows, columns = _stored(op, m, n)
        ys = call.writes(vector(y, "y", rows, incy), "y", is_zero(beta))
        xs, mat = call.reads(vector(x, "x", columns, incx)), call.reads(matrix(a, "a", m, n, lda))
        p, q = call.scalars(alpha=alpha, beta=beta)
        if columns:
            call.run(
                "?gemv_v2", op, m, n, p, mat.ptr, mat.step, xs.ptr, xs.step, q, ys.ptr, ys.step
            )
        else:
            # For an empty sum gemv leaves y as it was, whereas gemm scales it.
            call.run("?gemm_v2", 0, 0, 1, rows, 0, p, ys.ptr, 1, ys.ptr, 1, q, ys.ptr, abs(ys.step))

    def ger(
        self, x: GpuBuffer, y: GpuBuffer, a: GpuBuffer, m: int, n: int,
        alpha: Scalar = 1.0, lda: int | None = None, incx: int = 1, incy: int = 1,
    ) -> None:  # fmt: skip
        """A += alpha x y^T, where A is m by n."""
        self._outer("ger", x, y, a, m, n, alpha, lda, incx, incy)

    def gerc(
        self, x: GpuBuffer, y: GpuBuffer, a: GpuBuffer, m: int, n: int,
        alpha: Scalar = 1.0, lda: int | None = None, incx: int = 1, incy: int = 1,
    ) -> None:  # fmt: skip
        """A += alpha x y^H, where A is m by n."""
        self._outer("gerc", x, y, a, m, n, alpha, lda, incx, incy)

    def gemm(
        self, a: GpuBuffer, b: GpuBuffer, c: GpuBuffer,
        m: int | GemmShape, n: int | None = None, k: int | None = None,
        alpha: Scalar = 1.0, beta: Scalar = 0.0, trans_a: str = "N", trans_b: str = "N",
        lda: int | None = None, ldb: int | None = None, ldc: int | None = None,
        *, tf32: bool = False,
    ) -> None:  # fmt: skip
        """C = alpha op(A) op(B) + beta C, where op(A) is m by k and op(B) is k by n.

        A `GemmShape` may stand for m, n and k.
        """
        if isinstance(m, GemmShape):
            if (n, k) != (None, None):
                raise TypeError("a GemmShape stands for m, n and k: pass alpha and beta by keyword")
            n, k, m = m.n, m.k, m.m
        call = Call(self._port, "gemm", EXTENDED, a=a, b=b, c=c)
        m, n, k = integer(m, "m"), integer(n, "n"), integer(k, "k")
        op_a, op_b = choice(trans_a, "trans_a", _TRANS), choice(trans_b, "trans_b", _TRANS)
        out = call.writes(matrix(c, "c", m, n, ldc), "c", is_zero(beta))
        left = call.reads(matrix(a, "a", *_stored(op_a, m, k), lda))
        right = call.reads(matrix(b, "b", *_stored(op_b, k, n), ldb))
        p, q = call.scalars(alpha=alpha, beta=beta)
        call.run(
            "GemmEx", op_a, op_b, m, n, k, p, left.ptr, call.code, left.step,
            right.ptr, call.code, right.step, q, out.ptr, call.code, out.step,
            call.precision.compute_tf32 if tf32 else call.precision.compute, ANY_ALGORITHM,
        )  # fmt: skip

    def gemm_strided_batched(
        self, a: GpuBuffer, b: GpuBuffer, c: GpuBuffer, m: int, n: int, k: int,
        stride_a: int, stride_b: int, stride_c: int, batch_count: int,
        alpha: Scalar = 1.0, beta: Scalar = 0.0, trans_a: str = "N", trans_b: str = "N",
        lda: int | None = None, ldb: int | None = None, ldc: int | None = None,
        *, tf32: bool = False,
    ) -> None:  # fmt: skip
        """`gemm` on matrices that start a stride of elements apart. A stride of 0 repeats one."""
        call = Call(self._port, "gemm_strided_batched", EXTENDED, a=a, b=b, c=c)
        m, n, k = integer(m, "m"), integer(n, "n"), integer(k, "k")
        op_a, op_b = choice(trans_a, "trans_a", _TRANS), choice(trans_b, "trans_b", _TRANS)
        count = integer(batch_count, "batch_count")
        batch_a = count, integer(stride_a, "stride_a")
        batch_b = count, integer(stride_b, "stride_b")
        batch_c = count, integer(stride_c, "stride_c")
        out = call.writes(matrix(c, "c", m, n, ldc, batch_c), "c", is_zero(beta))
        left = call.reads(matrix(a, "a", *_stored(op_a, m, k), lda, batch_a))
        right = call.reads(matrix(b, "b", *_stored(op_b, k, n), ldb, batch_b))
        p, q = call.scalars(alpha=alpha, beta=beta)
        call.run(
            "GemmStridedBatchedEx", op_a, op_b, m, n, k, p,
            left.ptr, call.code, left.step, left.stride,
            right.ptr, call.code, right.step, right.stride,
            q, out.ptr, call.code, out.step, out.stride, count,
            call.precision.compute_tf32 if tf32 else call.precision.compute, ANY_ALGORITHM,
        )  # fmt: skip

    def geam(
        self, a: GpuBuffer, b: GpuBuffer, c: GpuBuffer, m: int, n: int,
        alpha: Scalar = 1.0, beta: Scalar = 1.0, trans_a: str = "N", trans_b: str = "N",
        lda: int | None = None, ldb: int | None = None, ldc: int | None = None,
    ) -> None:  # fmt: skip
        """C = alpha op(A) + beta op(B), where C is m by n."""
        call = Call(self._port, "geam", CLASSIC, a=a, b=b, c=c)
        m, n = integer(m, "m"), integer(n, "n")
        op_a, op_b = choice(trans_a, "trans_a", _TRANS), choice(trans_b, "trans_b", _TRANS)
        out = call.writes(matrix(c, "c", m, n, ldc), "c")
        left = _term(call, matrix(a, "a", *_stored(op_a, m, n), lda), op_a, out)
        right = _term(call, matrix(b, "b", *_stored(op_b, m, n), ldb), op_b, out)
        p, q = call.scalars(alpha=alpha, beta=beta)
        call.run(
            "?geam", op_a, op_b, m, n, p, left.ptr, left.step, q, right.ptr, right.step,
            out.ptr, out.step,
        )  # fmt: skip

    def syrk(
        self, a: GpuBuffer, c: GpuBuffer, n: int, k: int, alpha: Scalar = 1.0, beta: Scalar = 0.0,
        uplo: str = "L", trans: str = "N", lda: int | None = None, ldc: int | None = None,
    ) -> None:  # fmt: skip
        """One triangle of C = alpha op(A) op(A)^T + beta C, where op(A) is n by k."""
        self._rank_k("syrk", a, c, n, k, alpha, beta, uplo, trans, lda, ldc)

    def herk(
        self, a: GpuBuffer, c: GpuBuffer, n: int, k: int, alpha: Scalar = 1.0, beta: Scalar = 0.0,
        uplo: str = "L", trans: str = "N", lda: int | None = None, ldc: int | None = None,
    ) -> None:  # fmt: skip
        """One triangle of C = alpha op(A) op(A)^H + beta C, with real alpha and beta."""
        self._rank_k("herk", a, c, n, k, alpha, beta, uplo, trans, lda, ldc)

    def trsm(
        self, a: GpuBuffer, b: GpuBuffer, m: int, n: int, alpha: Scalar = 1.0,
        side: str = "L", uplo: str = "L", trans: str = "N", diag: str = "N",
        lda: int | None = None, ldb: int | None = None,
    ) -> None:  # fmt: skip
        """Replace B, m by n, with the X that solves op(A) X = alpha B, or X op(A) for side "R".

        A is triangular, and with `diag="U"` its diagonal counts as ones. A zero on the diagonal
        gives infinities or NaNs, not an error.
        """
        call = Call(self._port, "trsm", CLASSIC, a=a, b=b)
        m, n, right = integer(m, "m"), integer(n, "n"), choice(side, "side", _SIDE)
        form = (
            choice(uplo, "uplo", _UPLO),
            choice(trans, "trans", _TRANS),
            choice(diag, "diag", _DIAG),
        )
        order = n if right else m
        out = call.writes(matrix(b, "b", m, n, ldb), "b")
        mat = call.reads(matrix(a, "a", order, order, lda))
        (p,) = call.scalars(alpha=alpha)
        call.run("?trsm_v2", right, *form, m, n, p, mat.ptr, mat.step, out.ptr, out.step)

    def _outer(
        self, name: str, x: GpuBuffer, y: GpuBuffer, a: GpuBuffer, m: int, n: int,
        alpha: Scalar, lda: int | None, incx: int, incy: int,
    ) -> None:  # fmt: skip
        call = Call(self._port, name, CLASSIC, x=x, y=y, a=a)
        m, n = integer(m, "m"), integer(n, "n")
        out = call.writes(matrix(a, "a", m, n, lda), "a")
        xs, ys = call.reads(vector(x, "x", m, incx)), call.reads(vector(y, "y", n, incy))
        (p,) = call.scalars(alpha=alpha)
        routine = {"ger": "?geru_v2", "gerc": "?gerc_v2"}[name] if call.complex else "?ger_v2"
        call.run(routine, m, n, p, xs.ptr, xs.step, ys.ptr, ys.step, out.ptr, out.step)

    def _rank_k(
        self, name: str, a: GpuBuffer, c: GpuBuffer, n: int, k: int, alpha: Scalar, beta: Scalar,
        uplo: str, trans: str, lda: int | None, ldc: int | None,
    ) -> None:  # fmt: skip
        call = Call(self._port, name, CLASSIC, a=a, c=c)
        n, k, fill = integer(n, "n"), integer(k, "k"), choice(uplo, "uplo", _UPLO)
        hermitian = call.complex and name == "herk"
        letters = ("NC" if hermitian else "NT") if call.complex else "NTC"
        op = choice(trans, "trans", {letter: _TRANS[letter] for letter in letters})
        out = call.writes(matrix(c, "c", n, n, ldc), "c")
        mat = call.reads(matrix(a, "a", *_stored(op, n, k), lda))
        p, q = call.scalars(alpha=alpha, beta=beta, real=("alpha", "beta") if hermitian else ())
        routine = "?herk_v2" if hermitian else "?syrk_v2"
        call.run(routine, fill, op, n, k, p, mat.ptr, mat.step, q, out.ptr, out.step)


def _stored(op: int, rows: int, columns: int) -> tuple[int, int]:
    """The shape of A, given that of op(A), or the other way round."""
    return (columns, rows) if op else (rows, columns)


def _term(call: Call, view: GpuBuffer, op: int, out: Operand) -> Operand:
    # geam works in place, but only on a term that is exactly C.
    in_place = not op and (view._address, view.strides[1]) == (out.ptr, out.step * view.itemsize)
    return out if in_place else call.reads(view)
