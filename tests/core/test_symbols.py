import math
import operator
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuda_accel.core.layout import packed, transposed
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
        assert found == planner(key) if rows > columns > 1 else type(found) is int
        outcomes.add(type(found))
    assert outcomes == {int, tuple}


ARITHMETIC = [operator.add, operator.sub, operator.mul, lambda a, _: -a, lambda a, _: abs(a)]
COMPARISONS = [operator.lt, operator.le, operator.eq, operator.ge, operator.gt, lambda a, _: not a]
PLACES = st.integers(0, 30)


@given(st.lists(st.tuples(st.sampled_from(ARITHMETIC + COMPARISONS), PLACES, PLACES), max_size=12))
def test_the_conditions_that_are_left_out_follow_from_the_others(steps):
    def planner(key):
        numbers, decisions = [0, 1, 2, 3, 4, 12, *key[0].shape, *key[0].strides], []
        for step, a, b in steps:
            made = step(numbers[-1 - a % len(numbers)], numbers[b % len(numbers)])
            (numbers if step in ARITHMETIC else decisions).append(made)
        return tuple(numbers), tuple(decisions)

    layouts = [key_of(rows, columns)[0] for rows in range(6) for columns in range(6)]
    keys = [(each,) for layout in layouts for each in (layout, transposed(layout))]
    for first in keys[::7]:
        function = traced(planner, first)
        assert function(first) == planner(first)
        assert all(type(function(key)) is int or function(key) == planner(key) for key in keys)


@pytest.mark.parametrize("use", [range, hash, float, lambda n: struct.pack("q", n)])
def test_a_size_is_never_taken_for_a_constant(use):
    with pytest.raises((TypeError, struct.error)):
        traced(lambda key: use(key[0].shape[0]), key_of(3))
