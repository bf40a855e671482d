"""Random programs of allocations, views, copies, launches, submissions and frees, against NumPy.

Results are read only when a rule or the end asks, since each read orders what came before it.
"""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

import cuda_accel as ca
from cuda_accel.testing import leak_check
from cuda_accel.testing import strategies as gpu
from kernels import saxpy_of

WAIT = 60
DTYPES = st.sampled_from([np.float32, np.float32, np.float64, np.int16])
SHAPES = gpu.shapes(min_dims=1, min_side=1, max_side=5) | gpu.shapes() | gpu.sizes(1, 300)
VALUES = st.integers(-9, 9)
#: Stands for one of the arrays, however many there are.
PICKS = st.integers(0, 30)


@dataclass(eq=False)
class Pair:
    buffer: ca.GpuBuffer
    model: np.ndarray
    #: The same for all views of one allocation.
    family: object

    def through(self, view):
        return Pair(view(self.buffer), view(self.model), self.family)

    def cropped(self, shape):
        return self.through(lambda array: array[(*map(slice, shape), ...)])


class Programs(RuleBasedStateMachine):
    def __init__(self, dev, saxpy):
        super().__init__()
        self.dev, self.saxpy = dev, saxpy
        self.stream = dev.stream()
        self.live, self.freed = [], []
        #: Futures, each with the array that it must give, or None.
        self.promised = []

    def pick(self, number, suits=lambda pair: True):
        suitable = list(filter(suits, self.live))
        return suitable[number % len(suitable)] if suitable else None

    def do(self, submit, call, *args, **kwargs):
        if submit:
            self.promised.append((self.dev.submit(call, *args, **kwargs), None))
        else:
            call(*args, **kwargs)

    def make(self, submit, model, call, *args):
        buffer = self.dev.submit(call, *args).result(WAIT) if submit else call(*args)
        assert (buffer.shape, buffer.dtype) == (model.shape, model.dtype)
        self.live.append(Pair(buffer, model, object()))

    @initialize(arrays=st.lists(gpu.arrays(np.float32, gpu.sizes(2, 70)), min_size=2, max_size=3))
    def start(self, arrays):
        for array in arrays:
            self.upload(array, submit=False)

    @rule(array=gpu.arrays(DTYPES, SHAPES), submit=st.booleans())
    def upload(self, array, submit):
        self.make(submit, array.copy(), self.dev.upload, array)

    @rule(shape=SHAPES, value=VALUES, dtype=DTYPES, order=st.sampled_from("CF"))
    def allocate(self, shape, value, dtype, order):
        self.make(False, np.full(shape, value, dtype), self.dev.full, shape, value, dtype, order)

    @precondition(lambda self: self.live)
    @rule(which=PICKS, data=st.data())
    def view(self, which, data):
        pair = self.pick(which)
        self.live.append(pair.through(data.draw(gpu.views(pair.model.shape))))

    @precondition(lambda self: self.live)
    @rule(which=PICKS, dtype=st.sampled_from([None, np.float32, np.float64]), submit=st.booleans())
    def duplicate(self, which, dtype, submit):
        pair = self.pick(which)
        if dtype is None:
            self.make(submit, pair.model.copy(), pair.buffer.copy)
        else:
            self.make(submit, pair.model.astype(dtype), pair.buffer.astype, dtype)

    @precondition(lambda self: self.live)
    @rule(to=PICKS, source=PICKS, submit=st.booleans())
    def copy(self, to, source, submit):
        dst = self.pick(to)
        src = self.pick(
            source,
            lambda pair: (
                pair.model.ndim == dst.model.ndim
                and np.can_cast(pair.model.dtype, dst.model.dtype, "same_kind")
            ),
        )
        shape = tuple(map(min, dst.model.shape, src.model.shape))
        dst, src = dst.cropped(shape), src.cropped(shape)
        self.do(submit, dst.buffer.copy_from, src.buffer)
        dst.model[...] = src.model.copy()

    @precondition(lambda self: self.live)
    @rule(which=PICKS, data=st.data(), submit=st.booleans())
    def overwrite(self, which, data, submit):
        pair = self.pick(which)
        array = data.draw(gpu.arrays(pair.model.dtype, pair.model.shape))
        self.do(submit, pair.buffer.copy_from, array)
        pair.model[...] = array

    @precondition(lambda self: self.live)
    @rule(which=PICKS, value=VALUES, submit=st.booleans())
    def fill(self, which, value, submit):
        pair = self.pick(which)
        self.do(submit, pair.buffer.fill, value)
        pair.model[...] = value

    @rule(
        first=PICKS,
        second=PICKS,
        sign=st.sampled_from([1.0, -1.0]),
        by=st.sampled_from(["kernel", "kernel on a stream", "blas"]),
        block=gpu.sizes(1, 128),
        submit=st.booleans(),
    )
    def launch(self, first, second, sign, by, block, submit):
        def vector(pair):
            return pair.model.dtype == np.float32 and pair.model.ndim == 1 and pair.model.size

        x = self.pick(first, vector)
        y = x and self.pick(second, lambda p: vector(p) and not np.shares_memory(p.model, x.model))
        if not y:
            return
        n = min(x.model.size, y.model.size)
        x, y = x.cropped([n]), y.cropped([n])
        stream = self.stream if by == "kernel on a stream" else None
        options = {"grid": -(-n // block), "block": block, "stream": stream}
        if not (x.buffer.c_contiguous and y.buffer.c_contiguous):
            with pytest.raises(ValueError, match="contiguous"):
                self.do(submit, self.saxpy, sign, x.buffer, y.buffer, n, **options)
            return
        if by == "blas":
            self.do(submit, self.dev.blas.axpy, sign, x.buffer, y.buffer)
        elif stream:
            self.do(submit, self.saxpy, sign, x.buffer, y.buffer, n, **options)
        else:
            self.do(
                submit, self.saxpy, sign, x.buffer, y.buffer, n, grid=options["grid"], block=block
            )
        y.model += np.float32(sign) * x.model

    @precondition(lambda self: self.live)
    @rule(which=PICKS, submit=st.booleans())
    def read(self, which, submit):
        pair = self.pick(which)
        if submit:
            self.promised.append((self.dev.submit(pair.buffer.numpy), pair.model.copy()))
        else:
            np.testing.assert_array_equal(pair.buffer.numpy(), pair.model, strict=True)

    @precondition(lambda self: len(self.live) > 2)
    @rule(which=PICKS)
    def free(self, which):
        pair = self.pick(which)
        pair.buffer.free()
        self.freed += [other.buffer for other in self.live if other.family is pair.family]
        self.live = [other for other in self.live if other.family is not pair.family]

    @precondition(lambda self: len(self.live) > 2)
    @rule(which=PICKS, trim=st.booleans())
    def drop(self, which, trim):
        self.live.remove(self.pick(which))
        if trim:
            self.dev.trim()

    def teardown(self):
        live, freed, promised = self.live, self.freed, self.promised
        del self.live, self.freed, self.promised, self.stream
        for pair in live:
            np.testing.assert_array_equal(pair.buffer.numpy(), pair.model, strict=True)
        for future, expected in promised:
            np.testing.assert_array_equal(future.result(WAIT), expected, strict=True)
        for buffer in freed:
            with pytest.raises(ca.GpuRefStale):
                buffer.numpy()


def test_random_programs_agree_with_numpy(dev):
    saxpy = saxpy_of(dev).kernel

    def start():
        if dev.health() == "failed":
            dev.restart()
        return Programs(dev, saxpy)

    with leak_check(dev):
        run_state_machine_as_test(start, settings=settings(max_examples=60, stateful_step_count=40))
