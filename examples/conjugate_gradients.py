"""Conjugate gradients on a sparse matrix of a million rows, checked against SciPy.

    python examples/conjugate_gradients.py [--side 100]

The system is Poisson's equation on a cube of side**3 points. The step lengths are 0-d buffers that
never leave the device, so the host waits only now and then, to see if it has converged.
"""

import argparse
import time

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

import cuda_accel as ca

TOLERANCE = 1e-8
STEPS_BETWEEN_LOOKS = 10


def poisson(side):
    line = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return scipy.sparse.kronsum(scipy.sparse.kronsum(line, line), line, format="csr")


def conjugate_gradients(dev, a, b, most_steps=10_000):
    """The solution of a x = b for a symmetric positive definite `a`, and the number of steps."""
    blas = dev.blas

    def divide(top, bottom):
        # In BLAS, a division is a triangular system of one equation.
        quotient = dev.empty(())
        blas.copy(top, quotient)
        blas.trsm(bottom, quotient, 1, 1)
        return quotient

    x, residual, direction, image = dev.zeros(b.shape), b.copy(), b.copy(), dev.empty(b.shape)
    squared = blas.dot(residual, residual)
    enough = TOLERANCE**2 * squared.item()
    for step in range(most_steps):
        # In exact arithmetic step n is the last, and the next would divide 0 by 0.
        look = step % STEPS_BETWEEN_LOOKS == 0 or len(b) < 100
        if look and squared.item() <= enough:
            return x, step
        dev.sparse.matmul(a, direction, out=image)
        alpha = divide(squared, blas.dot(direction, image))
        blas.axpy(alpha, direction, x)
        blas.scal(-1, alpha)
        blas.axpy(alpha, image, residual)
        before, squared = squared, blas.dot(residual, residual)
        blas.scal(divide(squared, before), direction)
        blas.axpy(1, residual, direction)
    raise SystemExit(f"no convergence in {most_steps} steps")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--side", type=int, default=100, help="points along an edge of the cube")
    side = parser.parse_args().side
    if side < 1:
        parser.error(f"--side must be at least 1, not {side}")
    matrix = poisson(side)
    rhs = np.random.default_rng(0).standard_normal(matrix.shape[0])
    print(f"{matrix.shape[0]:,} rows, {matrix.nnz:,} stored elements")

    with ca.open_device() as dev:
        a, b = dev.sparse.upload(matrix), dev.upload(rhs)
        # The first run loads the libraries.
        for run in ("first run", "second run"):
            start = time.perf_counter()
            x, steps = conjugate_gradients(dev, a, b)
            found = x.numpy()
            print(f"{dev.name}, {run}: {steps} steps in {time.perf_counter() - start:.3f} s")

    start = time.perf_counter()
    expected, _ = scipy.sparse.linalg.cg(matrix, rhs, rtol=TOLERANCE)
    print(f"SciPy: {time.perf_counter() - start:.3f} s")
    residual = np.linalg.norm(matrix @ found - rhs) / np.linalg.norm(rhs)
    difference = np.linalg.norm(found - expected) / np.linalg.norm(expected)
    print(f"relative residual {residual:.1e}, relative difference from SciPy {difference:.1e}")
    if not (residual < 2 * TOLERANCE and difference < 1e-6):
        raise SystemExit("the solution is wrong")


if __name__ == "__main__":
    main()
