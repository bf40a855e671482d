"""Threads whose first calls make a new worker import one package at once."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import special

import cuda_accel as ca


@pytest.mark.parametrize("attempt", range(2))
def test_in_a_new_worker(rng, attempt):
    host = rng.standard_normal((4, 6)).astype(np.float32)
    with ca.open_device(backend="mock", isolate=True, standby=False) as dev:
        x, dnn, blas = dev.upload(host), dev.dnn, dev.blas
        calls = [
            (lambda: dnn.softmax(x, 0), special.softmax(host, 0)),
            (lambda: dnn.max_pool2d(x[None], 2), host.reshape(1, 2, 2, 3, 2).max((2, 4))),
            (lambda: blas.matmul(x, x.T), host @ host.T),
        ]
        barrier = threading.Barrier(len(calls))

        def check(call, expected):
            barrier.wait()
            np.testing.assert_allclose(call().numpy(), expected, atol=1e-5)

        with ThreadPoolExecutor(len(calls)) as pool:
            for future in [pool.submit(check, *pair) for pair in calls]:
                future.result()
