import math
import struct

import numpy as np
import pytest

from cuda_accel.core.layout import packed
from cuda_accel.core.symbols import Names, Trace, opaque


def key_of(*shape):
    return (packed(shape, np.dtype("f4")),)


def traced(planner, key):
    trace = Trace(Names())
    return trace.function(planner(trace.argument(key)), ())[0]


def test_the_function_agrees_with_the_planner_or_declines(rng):
    def planner(key):
        (rows, columns), (step, _) = key[0].shape, key[0].strides
        blocks = -(-rows // 4) if rows > columns else max(columns % 3, 1)
        return blocks, opaque(struct.pack)("<qq", math.prod(key[0].shape), step - 1)

    function, outcomes = traced(planner, key_of(9, 5)), set()
    for rows, columns in rng.integers(1, 20, (50, 2)).tolist():
        found = function(key := key_of(rows, columns))
        assert found == (planner(key) if rows > columns else 0)
        outcomes.add(type(found))
    assert outcomes == {int, tuple}


@pytest.mark.parametrize("use", [range, hash, float, lambda n: struct.pack("q", n)])
def test_a_size_is_never_taken_for_a_constant(use):
    with pytest.raises((TypeError, struct.error)):
        traced(lambda key: use(key[0].shape[0]), key_of(3))
