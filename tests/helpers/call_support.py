"""A call as data, so that it can be made again on any device and with new values."""

import asyncio
import functools
import inspect
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse

import cuda_accel as ca


@dataclass(frozen=True)
class Value:
    """An argument that stays on the host, and is drawn anew for each set of inputs."""

    draw: Callable

    def put(self, dev, value):
        return value.copy() if isinstance(value, np.ndarray) else value

    def get(self, argument):
        return self.put(None, argument)


@dataclass(frozen=True)
class Buffer(Value):
    written: bool = False

    def put(self, dev, value):
        return dev.upload(value)

    def get(self, argument):
        return self.memory(argument).numpy()

    def memory(self, argument):
        return argument


@dataclass(frozen=True)
class Csr(Buffer):
    """A sparse matrix, whose values are drawn and whose pattern stays."""

    pattern: scipy.sparse.csr_array = None

    def put(self, dev, value):
        return dev.sparse.upload_csr(
            value, self.pattern.indices, self.pattern.indptr, self.pattern.shape
        )

    def memory(self, argument):
        return argument.data


@dataclass(frozen=True, eq=False)
class Made:
    """An argument that is made once, such as a kernel. It `lasts` if it outlives a restart."""

    make: Callable
    lasts: bool = False


def real(*shape, dtype="float32"):
    """Far enough from 0 and 1 for nearly every function."""
    return Buffer(lambda rng: np.asarray(rng.uniform(0.1, 0.9, shape), dtype))


def signed(*shape, dtype="float32"):
    def draw(rng):
        parts = rng.standard_normal((2, *shape))
        return np.asarray(parts[0] + 1j * parts[1] if "complex" in dtype else parts[0], dtype)

    return Buffer(draw)


def whole(*shape, low=1, high=4, dtype="int32"):
    return Buffer(lambda rng: np.asarray(rng.integers(low, high, shape), dtype))


def flags(*shape):
    return whole(*shape, low=0, high=2, dtype="bool")


def definite(n, dtype="float32"):
    def draw(rng):
        a = rng.uniform(-0.5, 0.5, (n, n))
        return (a + a.T + 2 * n * np.eye(n)).astype(dtype)

    return Buffer(draw)


def csr(mask):
    """Symmetric and positive definite, if `mask` is square and symmetric."""
    pattern = scipy.sparse.csr_array(mask)
    diagonal = pattern.tocoo().row == pattern.indices
    return Csr(lambda rng: np.where(diagonal, *rng.uniform((4, 0), (5, 1))), pattern=pattern)


def written(buffer):
    return replace(buffer, written=True)


def host(buffer):
    return Value(buffer.draw)


NUMBER = Value(lambda rng: rng.uniform(0.5, 1.5))
DEVICE = Made(lambda dev: dev, lasts=True)


class Call:
    """`function(*args, **kwargs)`, where each `Value` and `Made` stands for what it gives.

    The name up to its first comma says which method this covers. With no function, that method is
    looked up on the device.
    """

    def __init__(self, name, function, /, *args, **kwargs):
        self.name, self.covers = name, name.partition(",")[0]
        if function is None:
            function = Made(operator.attrgetter(self.covers.removeprefix("dev.")), lasts=True)
        self.function, self.args, self.kwargs = function, args, kwargs
        given = {"function": function} | dict(enumerate(args)) | kwargs
        self.values = {key: each for key, each in given.items() if isinstance(each, Value)}
        self.buffers = {key: each for key, each in given.items() if isinstance(each, Buffer)}
        self.made = {key: each for key, each in given.items() if isinstance(each, Made)}

    def draw(self, seed):
        rng = np.random.default_rng(seed)
        return {key: each.draw(rng) for key, each in self.values.items()}


class Caller:
    """Makes one call on one device. Inputs and arguments are dicts, by position or keyword."""

    def __init__(self, call, dev):
        self.call, self.dev = call, dev
        self.made = {key: each.make(dev) for key, each in call.made.items()}

    def restart(self):
        self.dev.restart()
        lost = {key: each for key, each in self.call.made.items() if not each.lasts}
        self.made |= {key: each.make(self.dev) for key, each in lost.items()}

    def put(self, inputs):
        return {key: self.call.values[key].put(self.dev, value) for key, value in inputs.items()}

    def get(self, arguments):
        return {key: self.call.values[key].get(each) for key, each in arguments.items()}

    def __call__(self, arguments):
        call, given = self.call, self.made | arguments
        args = (given.get(place, each) for place, each in enumerate(call.args))
        kwargs = {key: given.get(key, each) for key, each in call.kwargs.items()}
        result = given.get("function", call.function)(*args, **kwargs)
        return asyncio.run(result) if inspect.iscoroutine(result) else result

    def warmed(self, inputs, calls=2):
        """Arguments that the latest calls were made on, so that nothing is left to order."""
        arguments = self.put(inputs)
        for _ in range(calls):
            self(arguments)
        return arguments

    def outcome(self, arguments):
        """What the call returns, and what its arguments hold afterwards."""
        return {"result": seen(self(arguments)), "arguments": self.get(arguments)}

    def refusal(self, arguments):
        """The error that the call raises, if any, and how many actors it restarts."""
        before, error = self.dev.stats().actor_restarts, None
        try:
            self(arguments)
        except Exception as raised:
            error = described(raised)
        return error, self.dev.stats().actor_restarts - before


def described(error):
    return type(error).__name__, re.sub("0x[0-9a-f]+", "0x", str(error))


@functools.singledispatch
def seen(result):
    """All that a user can see of a result, on the host."""
    return result


@seen.register
def _(result: ca.GpuBuffer):
    return {"values": result.numpy(), "strides": result.strides, "readonly": result.readonly}


@seen.register
def _(result: ca.SparseMatrix):
    return {"values": result.to_scipy().toarray(), "format": result.format, "nnz": result.nnz}


@seen.register(tuple)
@seen.register(list)
def _(result):
    return {"type": type(result).__name__} | dict(enumerate(map(seen, result)))


@seen.register
def _(result: Mapping):
    return {key: seen(each) for key, each in result.items()}


def assert_same(found, expected, where):
    """But for the last digits, since a GPU adds in no fixed order in some calls."""
    assert type(found) is type(expected), where
    if isinstance(expected, dict):
        assert found.keys() == expected.keys(), where
        for key in expected:
            assert_same(found[key], expected[key], f"{where}: {key}")
    elif isinstance(expected, np.ndarray):
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype), where
        if found.tobytes() != expected.tobytes():
            digits = 8 * np.finfo(found.dtype).eps if found.dtype.kind in "fc" else 0
            np.testing.assert_allclose(found, expected, digits, digits, err_msg=where)
    else:
        assert found == expected, where
