"""Ordinary Python, run once plain and once jitted, must end with the same results and state.

Each program defines `call(k, x)`, for the turn `k` and a new buffer, and marks a function `@jit`.
Its first line says how many recordings that may make, or else why it runs as a plain function.
"""

import re
import textwrap
import types
import warnings
from pathlib import Path

import numpy as np
import pytest
from support import needs_nvrtc

import cuda_accel as ca

pytestmark = needs_nvrtc

PRELUDE = """
import collections, contextlib, dataclasses, enum, functools, itertools, math, typing
import numpy as np, cuda_accel as ca
from types import SimpleNamespace as Bag
def weights(*shape):
    return dev.upload(np.random.default_rng(shape).standard_normal(shape, np.float32) / 2)
"""
_, *PARTS = re.split(r"(?m)^## (.*)\n", Path(__file__).with_name("programs.txt").read_text("utf-8"))
PROGRAMS = dict(zip(PARTS[::2], PARTS[1::2], strict=True))


def described(value, seen, arrays):
    """As plain data, with its types, and with which of its parts are one object."""
    kind = type(value)
    if (callable(value) and hasattr(value, "__name__")) or kind is types.ModuleType:
        return value.__name__
    if kind in (ca.GpuBuffer, np.ndarray):
        arrays.append(value.copy() if kind is np.ndarray else value.numpy())
        return kind.__name__, value.dtype, value.shape
    if kind.__module__.startswith("cuda_accel"):
        return kind.__name__
    if id(value) in seen:
        return list(seen).index(id(value))
    if isinstance(value, dict):
        parts = list(value.items())
    elif isinstance(value, tuple | list | set | types.GeneratorType):
        parts = list(value)
    elif names := getattr(value, "__slots__", ()) or getattr(value, "__dict__", ()):
        parts = [(name, getattr(value, name)) for name in names]
    else:
        return kind.__name__, repr(value).partition(" at 0x")[0]
    if not isinstance(value, tuple):
        seen[id(value)] = value
    return kind.__name__, [described(part, seen, arrays) for part in parts]


def history(dev, source, jit, turns):
    names = {"dev": dev, "jit": jit, "__name__": "program"}
    exec(PRELUDE, names)
    given, rng, found = {*names, "__warningregistry__", "f"}, np.random.default_rng(0), []
    exec(compile(source, "<program>", "exec"), names)
    dev.rng.seed(0)
    for k in range(turns):
        x = dev.upload(rng.standard_normal((5, 3), np.float32))
        try:
            result = names["call"](k, x)
        except (ArithmeticError, LookupError, ValueError) as error:
            result = repr(error)
        state, arrays = {name: names[name] for name in names if name not in given}, []
        found.append((described([result, x, state], {}, arrays), arrays))
    return found


@pytest.mark.slow
@pytest.mark.parametrize("name", PROGRAMS)
def test_it_does_what_the_plain_function_does(dev, name):
    source, functions = textwrap.dedent(PROGRAMS[name]), []
    if "scipy" in source:
        pytest.importorskip("scipy")
    outcome = source.partition("\n")[0].removeprefix("# ")
    turns = 12 if "keeps changing" in outcome else 6

    def jit(function):
        functions.append(ca.jit(function))
        return functions[-1]

    expected = history(dev, source, lambda function: function, turns)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ca.JitWarning)
        found = history(dev, source, jit, turns)
    for turn, (one, other) in enumerate(zip(found, expected, strict=True)):
        assert one[0] == other[0], turn
        for pair in zip(one[1], other[1], strict=True):
            np.testing.assert_allclose(*pair, 1e-4, 1e-5, err_msg=f"turn {turn}")
    said = [str(each.message) for each in caught if each.category is ca.JitWarning]
    if outcome.isdigit():
        assert not said, said
        assert functions[-1].recordings == int(outcome)
    else:
        assert len(said) == 1 and outcome in said[0], said
