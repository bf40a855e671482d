"""An area for test_benchmarks.py, with a group for each way that one can end."""

import contextlib
import os
import time

from benchmarks.harness import OURS, Skip, compare, facts, group, note, row


@contextlib.contextmanager
def numbers():
    facts["GPU"] = "none"
    yield list(range(100))


def process(work):
    return note(work, str(os.getpid()))


@group([(10,), (100,)], setup=numbers)
def timed(values, count):
    contenders = {OURS: lambda: sum(values[:count]), "CuPy": lambda: sum(range(count))}
    yield row(f"a sum of {count}", compare(contenders, span=1e-4), ("CuPy", 1))


@group()
def turns(_):
    log = []
    compare(
        {name: lambda name=name: log.append(name) for name in "abc"}, lambda: log.append("."), 0
    )
    yield note("order", "".join(log))


@group()
def optional(_):
    raise Skip("no adapter")


@group([(1,), (2,), (3,)])
def wrong(_, case):
    assert case != 2, "off by one"
    yield process(f"case {case}")


@group()
def crashes(_):
    os._exit(3)


@group(limit=1)
def hangs(_):
    yield process("before the hang")
    time.sleep(60)


@group()
def waits(_):
    yield process("waiting")
    time.sleep(60)


@group()
def first(_):
    yield process("first")


@group()
def second(_):
    yield process("second")


@group(alone=True)
def apart(_):
    yield process("apart")


@group()
def counted(_):
    yield note("few", "2, target 3", met=True)
    yield note("many", "4, target 3", met=False)


@group(long=True)
def lengthy(_):
    yield process("lengthy")
