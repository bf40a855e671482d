"""Each row of `numpy_calls` gives NumPy's values, dtypes and shapes, and its views and copies.

CUDA_ACCEL_TEST_EXAMPLES says how many examples to draw for each. Most compile kernels of their own.
"""

import ast
import inspect
import operator
import os
import re

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from numpy_calls import CALLS, METHODS
from support import needs_nvrtc
from tensor_support import random, views

import cuda_accel as ca
from cuda_accel import routines
from cuda_accel.core.buffer import overlap
from cuda_accel.core.overrides import MAKERS, ROUTINES

pytestmark = [needs_nvrtc, pytest.mark.filterwarnings("ignore")]

EXAMPLES = int(os.environ.get("CUDA_ACCEL_TEST_EXAMPLES", "2"))
DTYPES = ["f8", "f4", "i8", "c16", "i2", "u1", "c8", "?"]


def functions_in(code):
    """None stands for one that the installed NumPy lacks."""
    for name in re.findall(r"\bnp\.([\w.]+)", code):
        try:
            yield operator.attrgetter(name)(np)
        except AttributeError:
            yield None


def operands(rng, rows, columns, dtype):
    x = random(rng, (rows, columns), dtype)
    z = x.copy()
    if dtype.kind in "fc":
        z[1:][rng.random(z[1:].shape) < 0.4] = z[:, 1] = np.nan
    s = random(rng, (2, columns, columns), dtype)
    if dtype.kind != "b":
        s = s // 40 if dtype.kind in "iu" else s
        s += 3 * columns * np.eye(columns, dtype=dtype)
    shapes = {"y": x.shape, "v": columns, "w": columns, "u": rows + 2, "c": (rows, 2, columns)}
    return {
        **{name: random(rng, shape, dtype) for name, shape in shapes.items()},
        "x": x, "z": z, "s": s, "h": s @ s.conj().mT, "p": rng.random(x.shape) + 0.5,
        "m": rng.random(x.shape) < 0.6, "i": rng.integers(0, columns, 5),
        "t": (rng.random(columns) + 0.2).cumsum(),
    }  # fmt: skip


def assert_alike(found, expected, pairs, eps, note):
    """`pairs` has each operand as a buffer and as an array."""
    if isinstance(expected, tuple | list):
        assert isinstance(found, tuple | list) and len(found) == len(expected), note
        assert getattr(found, "_fields", None) == getattr(expected, "_fields", None), note
        for ours, theirs in zip(found, expected, strict=True):
            assert_alike(ours, theirs, pairs, eps, note)
        return
    if not isinstance(expected, np.ndarray | np.generic):
        assert (type(found), found) == (type(expected), expected), note
        return
    assert isinstance(found, ca.GpuBuffer), note
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape), note
    if expected.dtype.kind in "fc":
        eps = max(eps, np.finfo(expected.dtype).eps)
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=1)
        np.testing.assert_allclose(found.numpy(), expected, 0, 300 * eps * scale, err_msg=note)
    else:
        np.testing.assert_array_equal(found.numpy(), expected, note)
    if isinstance(expected, np.ndarray) and expected.size:
        assert found.readonly == (not expected.flags.writeable), note
        for buffer, host in pairs:
            assert overlap(found, buffer) == np.may_share_memory(expected, host), note


@pytest.mark.slow
@pytest.mark.parametrize(("kinds", "code"), CALLS, ids=[code[:40] for _, code in CALLS])
def test_a_call(dev, kinds, code):
    if None in functions_in(code):
        pytest.skip("it needs a later NumPy")
    body = ast.parse(code, mode="eval").body
    calls = [ast.unparse(each) for each in (body.elts if type(body) is ast.Tuple else [body])]
    dtypes = [dtype for dtype in map(np.dtype, DTYPES) if dtype.kind in kinds]

    @settings(max_examples=EXAMPLES, phases=[Phase.generate])
    @given(st.data(), st.sampled_from(dtypes), st.integers(2, 5), st.integers(3, 6))
    def compare(data, dtype, rows, columns):
        rng = np.random.default_rng(data.draw(st.integers(0, 99)))
        small = st.integers(-2, 1), st.integers(-2, 2), st.booleans()
        plain = dict(zip(("ax", "k", "keep"), map(data.draw, small), strict=True))
        theirs, ours, pairs = *({"np": np, "METHODS": METHODS, **plain} for _ in range(2)), []
        for name, values in operands(rng, rows, columns, dtype).items():
            if re.search(rf"\b{name}\b", code):
                shape, view = data.draw(views(values.shape))
                view(base := np.zeros(shape, values.dtype))[...] = values
                pairs.append((buffer := dev.upload(base), base))
                ours[name], theirs[name] = view(buffer), view(base)
        eps = np.finfo(dtype).eps if dtype.kind in "fc" else 0
        for call in calls:
            assert_alike(eval(call, ours), eval(call, theirs), pairs, eps, call)
        for buffer, base in pairs:
            assert_alike(buffer, base, pairs, eps, "an operand, afterwards")

    compare()


def test_every_routine_is_among_the_calls():
    assert routines.__all__
    called = {function for _, code in CALLS for function in functions_in(code)}
    methods = {each for each in ROUTINES if inspect.ismethoddescriptor(each)}
    assert {*ROUTINES, *MAKERS} - called - methods == {np.fromfile}


def test_arguments_have_numpys_names_and_places():
    for function, routine in [*ROUTINES.items(), *MAKERS.items()]:
        try:
            theirs = list(inspect.signature(function).parameters.values())
        except ValueError:
            continue
        ours = list(inspect.signature(routine).parameters.values())
        for place, each in enumerate(ours):
            known = theirs[place] if place < len(theirs) else None
            if each.kind is each.POSITIONAL_OR_KEYWORD and known and known.kind is each.kind:
                assert each.name == known.name, function
