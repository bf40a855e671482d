"""`dev.solver`: linear systems, factorisations, spectra and least squares."""

from __future__ import annotations

import math
import numbers
from typing import Any, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from ...core.dtypes import as_dtype
from ...core.spellings import LibrarySpellings
from ...driver.memory.arrays import Arrays
from .._shared.arguments import check_dtype, choice
from .actor import iterative, lapack, recipes
from .actor.matrices import INT32
from .prepare import Call, Out, sides, svd_method

_TRIANGLES = {"L": lapack.LOWER, "U": lapack.UPPER}
_OPERATIONS = {"N": lapack.N, "T": lapack.T, "C": lapack.C}
_QR_MODES = {mode: mode for mode in ("reduced", "complete", "r", "raw")}
_EPSILON = float(np.finfo(np.float64).eps)

#: x, the residuals, the rank and the singular values.
Fit = tuple[GpuBuffer, GpuBuffer, Any, GpuBuffer]


class EighResult(NamedTuple):
    """The eigenvalues in ascending order, and the eigenvectors as columns."""

    eigenvalues: GpuBuffer
    eigenvectors: GpuBuffer


class SVDResult(NamedTuple):
    """The factors of `U @ diag(S) @ Vh`, with `S` in descending order."""

    U: GpuBuffer
    S: GpuBuffer
    Vh: GpuBuffer


class QRResult(NamedTuple):
    """`Q` has orthonormal columns, and `R` is upper triangular."""

    Q: GpuBuffer
    R: GpuBuffer


class Solver(LibrarySpellings):
    """`dev.solver`: dense linear algebra, as `numpy.linalg` and `scipy.linalg` have it.

    Any thread may call it. A matrix may have any layout and leading batch axes, and is left
    unchanged. A call waits for its status, and raises `LinAlgError` for a matrix that is singular
    or indefinite, unless it gets `check=False`.

    Results are in C order. For several, `out` is a tuple, with None for a new buffer.
    """

    _namesake = "Solver"

    def __init__(self, port: Port) -> None:
        self._port = port

    def solve(
        self, a: GpuBuffer, b: GpuBuffer, *, out: Out = None, check: bool = True
    ) -> GpuBuffer:
        """The x with `a @ x == b`. As in NumPy, `b` is a vector only if it has one axis."""
        call = Call(self._port, "solve", a, b)
        args = call.shared(a), *sides(call, b)
        return call.run(recipes.solve, *args, out=out, check=check, with_care=True)[0]

    def inv(self, a: GpuBuffer, *, out: Out = None, check: bool = True) -> GpuBuffer:
        """The inverse."""
        call = Call(self._port, "inv", a)
        args = call.input(a), call.result(call.n, call.n)
        return call.run(recipes.inv, *args, out=out, check=check, with_care=True)[0]

    def lu_solve(
        self, lu_and_piv: tuple[GpuBuffer, GpuBuffer], b: GpuBuffer, trans: int | str = 0, *,
        out: Out = None, check: bool = True,
    ) -> GpuBuffer:  # fmt: skip
        """Solve with what `lu_factor` returned. `trans` is 0, 1 or 2, for A, Aᵀ or Aᴴ."""
        lu, piv = _pair(lu_and_piv, "lu_solve", "(lu, piv)")
        call, op = Call(self._port, "lu_solve", lu, b, names=("lu", "b")), _operation(trans)
        self._port.read(piv, "piv")
        check_dtype("lu_solve", "piv", piv.dtype, ("int32", "int64"))
        if piv.shape != lu.shape[:-1]:
            raise ValueError(f"piv has shape {piv.shape}, but lu needs {lu.shape[:-1]}")
        factors = call.shared(lu), call.shared(piv, vector=True, convert=False)
        return call.run(recipes.lu_solve, *factors, op, *sides(call, b), out=out, check=check)[0]

    def cho_solve(
        self, c_and_lower: tuple[GpuBuffer, bool], b: GpuBuffer, *, out: Out = None,
        check: bool = True,
    ) -> GpuBuffer:  # fmt: skip
        """Solve with what `cho_factor` returned, or with `(cholesky(a), True)`."""
        c, lower = _pair(c_and_lower, "cho_solve", "(c, lower)")
        call = Call(self._port, "cho_solve", c, b, names=("c", "b"))
        factor = call.shared(c) if lower else call.shared(c).H
        return call.run(recipes.cho_solve, factor, *sides(call, b), out=out, check=check)[0]

    def solve_triangular(
        self, a: GpuBuffer, b: GpuBuffer, trans: int | str = 0, lower: bool = False,
        unit_diagonal: bool = False, *, out: Out = None, check: bool = True,
    ) -> GpuBuffer:  # fmt: skip
        """Solve with one triangle of `a`. `trans` is 0, 1 or 2, or "N", "T" or "C"."""
        call, op = Call(self._port, "solve_triangular", a, b), _operation(trans)
        triangle = call.shared(a)
        if op != lapack.N:
            triangle, lower = triangle.T if op == lapack.T else triangle.H, not lower
        args = triangle, bool(lower), bool(unit_diagonal), *sides(call, b)
        return call.run(recipes.solve_triangular, *args, out=out, check=check)[0]

    def lu_factor(
        self, a: GpuBuffer, *, out: Out = None, check: bool = True
    ) -> tuple[GpuBuffer, GpuBuffer]:
        """`(lu, piv)` as in SciPy: row i was swapped with row `piv[i]`, counted from 0.

        `piv` is int32, and each matrix of `lu` is in Fortran order. Batched LU compares complex
        pivots by modulus, so its factors may not be SciPy's.
        """
        call = Call(self._port, "lu_factor", a, square=False)
        m, n = call.m, call.n
        results = call.result(m, n, by_columns=True), call.result(min(m, n), dtype=INT32)
        lu, piv = call.run(recipes.lu_factor, call.input(a), *results, out=out, check=check)
        return lu, piv

    def cholesky(
        self, a: GpuBuffer, *, upper: bool = False, out: Out = None, check: bool = True
    ) -> GpuBuffer:
        """The L with LLᴴ = A, or the U with UᴴU = A. It reads only that triangle of `a`."""
        call = Call(self._port, "cholesky", a)
        source, factor = call.input(a), call.result(call.n, call.n)
        if upper:
            source, factor = source.T, factor.T
        return call.run(recipes.cholesky, source, factor, out=out, check=check, with_care=True)[0]

    def cho_factor(
        self, a: GpuBuffer, lower: bool = False, *, out: Out = None, check: bool = True
    ) -> tuple[GpuBuffer, bool]:
        """`cholesky` as SciPy has it, for `cho_solve`.

        The unused triangle is zero.
        """
        return self.cholesky(a, upper=not lower, out=out, check=check), bool(lower)

    @overload
    def qr(
        self, a: GpuBuffer, mode: Literal["reduced", "complete"] = ..., *, out: Out = ...,
        check: bool = ...,
    ) -> QRResult: ...  # fmt: skip

    @overload
    def qr(self, a: GpuBuffer, mode: str, *, out: Out = ..., check: bool = ...) -> Any: ...

    def qr(
        self, a: GpuBuffer, mode: str = "reduced", *, out: Out = None, check: bool = True
    ) -> Any:
        """`(Q, R)`, "reduced" or "complete"; R alone for "r"; or LAPACK's `(h, tau)` for "raw".

        It cannot fail, so it never waits.
        """
        call, mode = Call(self._port, "qr", a, square=False), choice(mode, "mode", _QR_MODES)
        m, n, source = call.m, call.n, call.input(a)
        k = m if mode == "complete" else min(m, n)
        if mode == "raw":
            h, tau = call.result(n, m), call.result(k)
            return tuple(call.run(recipes.reflectors, source, h.T, tau, out=out, check=False))
        q = None if mode == "r" else call.result(m, k)
        results = call.run(recipes.qr, source, q, call.result(k, n), out=out, check=False)
        return results[0] if q is None else QRResult(*results)

    def eigh(
        self, a: GpuBuffer, UPLO: str = "L", *, b: GpuBuffer | None = None, type: int = 1,
        out: Out = None, check: bool = True,
    ) -> EighResult:  # fmt: skip
        """Ascending eigenvalues, and eigenvectors as columns, from one triangle of `a`.

        With a positive definite `b`, it solves Av = λBv for `type` 1, ABv = λv for 2, and
        BAv = λv for 3, as SciPy does.
        """
        return EighResult(*self._eigen("eigh", a, UPLO, b, type, out, check, vectors=True))

    def eigvalsh(
        self, a: GpuBuffer, UPLO: str = "L", *, b: GpuBuffer | None = None, type: int = 1,
        out: Out = None, check: bool = True,
    ) -> GpuBuffer:  # fmt: skip
        """The eigenvalues of `eigh` alone."""
        return self._eigen("eigvalsh", a, UPLO, b, type, out, check, vectors=False)[0]

    def _eigen(
        self, name: str, a: GpuBuffer, triangle: str, b: GpuBuffer | None, kind: int, out: Out,
        check: bool, vectors: bool,
    ) -> list[GpuBuffer]:  # fmt: skip
        if isinstance(triangle, GpuBuffer):
            raise TypeError(f"the second argument of {name} is UPLO: pass a second matrix as b=")
        call = Call(self._port, name, a) if b is None else Call(self._port, name, a, b)
        uplo = choice(triangle, "UPLO", _TRIANGLES)
        if kind not in (1, 2, 3):
            raise ValueError(f"type must be 1, 2 or 3, not {kind!r}")
        if b is not None:
            if b.shape[-2:] != a.shape[-2:]:
                raise ValueError(f"b has shape {b.shape}, but must be {call.n} by {call.n} as a is")
            # Either may be the one that fails.
            call.own = call.batch
        pencil = call.input(a), None if b is None else call.input(b)
        w = call.result(call.n, dtype=call.type.real)
        v = call.result(call.n, call.n) if vectors else None
        return call.run(recipes.eigh, *pencil, int(kind), uplo, w, v, out=out, check=check)

    def _eig(self, a: GpuBuffer, vectors: bool) -> list[GpuBuffer]:
        """Complex eigenvalues, and perhaps the vectors, which are packed as by LAPACK."""
        call = Call(self._port, "eig" if vectors else "eigvals", a)
        source, spectral = call.input(a), as_dtype(f"c{2 * call.type.real.itemsize}")
        w, v = call.result(call.n, dtype=spectral), call.result(call.n, call.n) if vectors else None
        return call.run(recipes.eig, source, w, v, out=None, check=True)

    @overload
    def svd(
        self, a: GpuBuffer, full_matrices: bool = ..., compute_uv: Literal[True] = ..., *,
        method: str = ..., out: Out = ..., check: bool = ...,
    ) -> SVDResult: ...  # fmt: skip

    @overload
    def svd(
        self, a: GpuBuffer, full_matrices: bool = ..., compute_uv: bool = ..., *,
        method: str = ..., out: Out = ..., check: bool = ...,
    ) -> Any: ...  # fmt: skip

    def svd(
        self, a: GpuBuffer, full_matrices: bool = True, compute_uv: bool = True, *,
        method: str = "auto", out: Out = None, check: bool = True,
    ) -> Any:  # fmt: skip
        """`(U, S, Vh)` with descending S, or S alone. `method` may be "qr", "jacobi" or "polar".

        - "jacobi" takes a whole stack of up to 32 by 32 in one call. Its errors grow fastest with
          size.
        - "qr" is always accurate, and the slowest for large matrices.
        - "polar" is the fastest for those, but perturbs a nearly singular matrix, which loses
          digits.
        - "auto" is Jacobi up to 32 by 32, polar if both sides are at least 64 (128 for S alone),
          and otherwise QR. To keep polar accurate, it computes single precision in double, and
          repeats double precision by QR if a matrix was perturbed.
        """
        call = Call(self._port, "svd", a, square=False)
        m, n, k = call.m, call.n, min(call.m, call.n)
        method = svd_method(call, method, bool(compute_uv))
        args = call.input(a), method
        if not compute_uv:
            s = call.result(k, dtype=call.type.real)
            return call.run(recipes.singular_values, *args, s, out=out, check=check)[0]
        full = bool(full_matrices)
        u = call.result(m, m if full else k)
        s = call.result(k, dtype=call.type.real)
        vh = call.result(n if full else k, n)
        return SVDResult(*call.run(recipes.svd, *args, full, u, s, vh, out=out, check=check))

    def svdvals(
        self, a: GpuBuffer, *, method: str = "auto", out: Out = None, check: bool = True
    ) -> GpuBuffer:
        """The singular values of `svd` alone."""
        values: GpuBuffer = self.svd(a, compute_uv=False, method=method, out=out, check=check)
        return values

    def lstsq(
        self, a: GpuBuffer, b: GpuBuffer, rcond: float | None = None, *, method: str = "auto",
        out: Out = None, check: bool = True,
    ) -> Fit:  # fmt: skip
        """`(x, residuals, rank, s)` as in NumPy, where x is the shortest of the best solutions.

        Singular values up to `rcond` times the largest count as zero. `out` is for x, and `method`
        is that of `svd`. The rank comes to the host, except that with `check=False` it is a buffer,
        and then a tall matrix has residuals whatever its rank.
        """
        call = Call(self._port, "lstsq", a, b, square=False)
        m, n = call.m, call.n
        cutoff, method = _cutoff(rcond, max(m, n)), choice(method, "method", iterative.SVD_METHODS)
        if call.type.real.itemsize == 4:
            # As NumPy does. A line through years or prices is too ill-conditioned for less.
            call.widen()
            if method == "auto":
                method = iterative.for_rounded_results(m, n)
        args, real = (call.input(a), method), call.type.real
        right, unknowns = sides(call, b)
        results = (
            call.result(right.columns if m > n else 0, dtype=real),
            call.result(dtype=INT32),
            call.result(min(m, n), dtype=real),
        )
        x, residuals, rank, s = call.run(
            recipes.lstsq, *args, cutoff, right, unknowns, *results, out=out, check=check, outputs=1
        )
        if not check:
            return x, residuals, rank, s

        def finish(ranks: NDArray[Any]) -> Any:
            return x, residuals if (ranks == n).all() else residuals[..., :0], ranks[()], s

        if not rank.size:
            return x, residuals, np.empty(rank.shape, rank.dtype), s
        return self._port.parts[Arrays].download(rank, None, finish)  # type: ignore[return-value]


def _pair(value: Any, call: str, form: str) -> tuple[Any, Any]:
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise TypeError(f"{call} takes the pair {form} first, not this {type(value).__name__}")
    return value[0], value[1]


def _operation(trans: int | str) -> int:
    if isinstance(trans, str):
        return choice(trans, "trans", _OPERATIONS)
    if trans not in _OPERATIONS.values():
        raise ValueError(f"trans must be 0, 1, 2, 'N', 'T' or 'C', not {trans!r}")
    return int(trans)


def _cutoff(rcond: Any, longest: int) -> float:
    if rcond is None:
        return _EPSILON * longest
    if not isinstance(rcond, numbers.Real):
        raise TypeError(f"rcond must be a real number or None, not {type(rcond).__name__}")
    if math.isnan(rcond):
        raise ValueError("rcond cannot be NaN")
    # NumPy hands it to LAPACK, which takes its own epsilon in place of any other.
    return float(rcond) if 0 < float(rcond) < 1 else _EPSILON / 2
