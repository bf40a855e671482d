"""LAPACK's arithmetic and conventions, for the mocks of cuSOLVER and of batched cuBLAS."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .toolkit import ILLEGAL_ADDRESS, Fault, Values


def substitute(a: Values, b: Values, lower: bool, unit: bool) -> None:
    """Replace `b` with the solution of a x = b, reading only one triangle of `a`."""
    if not lower:
        a, b = a[::-1, ::-1], b[::-1]
    for i in range(len(a)):
        b[i] -= a[i, :i] @ b[:i]
        if not unit:
            b[i] /= a[i, i]


def taxicab(values: Values) -> Values:
    """The size by which LAPACK chooses a pivot."""
    return np.asarray(abs(values.real) + abs(values.imag))


def getrf(a: Values, size: Callable[[Values], Values] | None) -> tuple[Values, int]:
    """Factor in place. Returns the pivots, and the first that is zero or 0, all counted from 1."""
    pivots, info = np.arange(min(a.shape)), 0
    for j in range(len(pivots)):
        if size:
            pivots[j] += np.argmax(size(a[j:, j]))
            a[[j, pivots[j]]] = a[[pivots[j], j]]
        if a[j, j] == 0:
            info = info or j + 1
        else:
            a[j + 1 :, j] /= a[j, j]
            a[j + 1 :, j + 1 :] -= np.outer(a[j + 1 :, j], a[j, j + 1 :])
    return pivots + 1, info


def getrs(op: int, lu: Values, pivots: Values | None, b: Values) -> Values:
    """`op` is a `cublasOperation_t`. `b` is destroyed."""
    order = np.arange(len(lu))
    for i, row in enumerate(() if pivots is None else pivots):
        if not 1 <= row <= len(lu):
            raise Fault(ILLEGAL_ADDRESS, f"pivot {i} is {row}, but rows count from 1 to {len(lu)}")
        order[[i, row - 1]] = order[[row - 1, i]]
    if op:
        lu = lu.T if op == 1 else lu.conj().T
    else:
        b = b[order]
    substitute(lu, b, lower=True, unit=not op)
    substitute(lu, b, lower=False, unit=bool(op))
    return b[np.argsort(order)] if op else b


def potrf(a: Values, passes_nan: bool = False) -> int:
    """Factor the lower triangle in place. Returns the order of the first indefinite block, or 0."""
    for j in range(len(a)):
        a[j:, j] -= a[j:, :j] @ a[j, :j].conj()
        if a[j, j].real <= 0 or (np.isnan(a[j, j]) and not passes_nan):
            return j + 1
        a[j, j] = np.sqrt(a[j, j].real)
        a[j + 1 :, j] /= a[j, j]
    return 0


def geqrf(a: Values) -> tuple[Values, Values]:
    """R above the reflectors, and their scales."""
    transposed, tau = np.linalg.qr(a, mode="raw")
    return transposed.T, tau


def orgqr(factors: Values, tau: Values) -> Values:
    q = np.eye(*factors.shape, dtype=factors.dtype)
    for j in reversed(range(len(tau))):
        v = np.concatenate([[1], factors[j + 1 :, j]])
        q[j:] -= tau[j] * np.outer(v, v.conj() @ q[j:])
    return q


def hermitian(a: Values, lower: bool) -> Values:
    """The whole matrix that one triangle stands for."""
    strict = np.tril(a if lower else a.conj().T, -1)
    return np.asarray(strict + strict.conj().T + np.diag(a.diagonal().real))
