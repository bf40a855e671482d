"""From recorded calls to kernels, and back."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from ...core.layout import Layout, Shape, broadcast_strides
from ...driver.graph.builder import Step
from ...driver.graph.script import Call, Memory
from ...driver.memory import copies
from .. import execute
from ..modules import TensorActor
from ..program import ITEMSIZES, Node, Program, Reduction, Task
from .kernels import Kernel, Number, View, memories

#: A sum of so few floats is written out, so that later work can share its kernel.
_MOST_UNROLLED = 4
_HALVES = ("float16", "bfloat16")
# The exponents that `power` tests for, in kernels/tensor/real.cuh.
_SHORT_CUTS = {
    (dtype, np.array(exponent, dtype).tobytes())
    for dtype in ("float16", "float32", "float64")
    for exponent in (-1.5, -1, -0.5, 0.5, 1, 1.5, 2)
}
_MOST_AXES = 8
_MOST_NAMED = 6
# From this size on, a copy that transposes is quicker by its own tiled kernel.
_FEWEST_TILED = 1 << 18

Spaces = Callable[[Memory], Hashable]


def as_task(call: Call, whatever_the_cost: bool = False) -> Call | None:
    """A copy, a fill or an inner product as a call of `execute.run`. Such a call stays as it is."""
    step = call.step
    if step.run is execute.run:
        return call
    if not call.copy:
        return _inner_product(call)
    target, source = call.copy
    if not copies.can_merge(target):
        return None
    dtype, shape = target.dtype.name, target.shape
    if isinstance(source, bytes):
        task = Task(Program((Node("scalar", dtype, (), 0),), (0,)), shape, (target.strides,))
        return call._replace(step=_as_step(step, task, step.args[:1], (source,)), copy=None)
    drops_imag = source.dtype.kind == "c" and target.dtype.kind not in "cb"
    if drops_imag or not copies.can_merge(source):
        return None
    if not whatever_the_cost and target.size >= _FEWEST_TILED and _transposes(target, source):
        return None
    nodes = [Node("input", source.dtype.name, (), 0)]
    narrows = dtype in _HALVES and source.dtype.name in (*_HALVES, "float32", "float64")
    nodes += [Node("narrow" if narrows else "cast", dtype, (0,))] * (source.dtype != target.dtype)
    strides = _fitted(source, len(shape)), target.strides
    task = Task(Program(tuple(nodes), (len(nodes) - 1,)), shape, strides)
    return call._replace(step=_as_step(step, task, step.args[1::-1], ()), copy=None)


def _inner_product(call: Call) -> Call | None:
    """The arguments of a matrix product are what describes it, and then three addresses."""
    if len(call.step.args) != 4:
        return None
    product, *addresses = call.step.args
    vectors = product.as_inner_product() if hasattr(product, "as_inner_product") else None
    if vectors is None or vectors[1] < 2:
        return None
    dtype, length, *steps = vectors
    factors = Node("input", dtype, (), 0), Node("input", dtype, (), 1)
    nodes = *factors, Node("multiply", dtype, (0, 1))
    strides = tuple([(step * ITEMSIZES[dtype],) for step in (*steps, 0)])
    task = Task(Program(nodes, (), (Reduction("sum", 2, dtype),)), (length,), strides, (0,))
    # The factors may have been swapped.
    reads = call.reads if call.reads[0].holds(addresses[0]) else call.reads[::-1]
    return call._replace(step=_as_step(call.step, task, addresses, ()), reads=reads)


def _fitted(source: Layout, rank: int) -> Shape:
    """A source may have surplus leading axes of length 1."""
    strides = broadcast_strides(source, max(rank, len(source.shape)))
    return strides[len(strides) - rank :]


def _transposes(target: Layout, source: Layout) -> bool:
    steps = [abs(step) for _, (_, step) in copies.walk(target, _fitted(source, len(target.shape)))]
    return any(0 < step < steps[-1] for step in steps)


def _as_step(like: Step, task: Task, addresses: Sequence[int], scalars: Sequence[bytes]) -> Step:
    args = task, tuple(addresses), tuple(scalars)
    return Step(like.name, TensorActor, execute.run, args, like.place, stateless=True)


def can_lower(call: Call | None) -> bool:
    """Whether a call from `as_task` can be a `Kernel`."""
    if call is None:
        return False
    task, addresses, _ = call.step.args
    # A module's variables have no range of their own.
    inside = all(map(Memory.holds, call.reads + call.writes, addresses))
    axes = sum(n != 1 for n in task.shape)
    return inside and not task.reports and 0 not in task.shape and axes <= _MOST_AXES


def lowered(call: Call, original: Call, space: Spaces) -> Kernel:
    task, addresses, scalars = call.step.args
    program, long = task.program, [axis for axis, n in enumerate(task.shape) if n != 1]
    operands = zip(
        call.reads + call.writes, addresses, task.strides, program.operand_dtypes(), strict=True
    )
    views = [
        View(memory, space(memory), address, tuple([strides[axis] for axis in long]), dtype)
        for memory, address, strides, dtype in operands
    ]
    kernel, numbers = Kernel(tuple([task.shape[axis] for axis in long]), [original]), list[int]()
    for op, dtype, args, value in program.nodes:
        if op == "input":
            value = views[value]
        elif op == "scalar":
            value = Number(scalars[value], getattr(scalars[value], "parts", ()))
        args = tuple([numbers[arg] for arg in args])
        if op == "power":
            args = args[0], _exponent(kernel, args[1])
        numbers.append(kernel.add(op, dtype, args, value))
    outputs = iter(views[len(call.reads) :])
    kernel.stores = [(next(outputs), numbers[node]) for node in program.stores]
    kernel.reductions = [
        (next(outputs), each._replace(node=numbers[each.node])) for each in program.reductions
    ]
    kernel.axes = tuple([long.index(axis) for axis in task.axes if axis in long])
    return _unrolled(kernel) or kernel


def _exponent(kernel: Kernel, number: int) -> int:
    """A constant in place of a scalar that never changes, if `power` has a short cut for it."""
    _, dtype, _, value = kernel.nodes[number]
    if isinstance(value, Number) and not value.parts and (dtype, value.data) in _SHORT_CUTS:
        return kernel.add("constant", dtype, (), value.data)
    return number


def _unrolled(kernel: Kernel) -> Kernel | None:
    """A short sum along one axis, with the steps of `Sum` in kernels/tensor/totals.cuh."""
    if kernel.stores or len(kernel.reductions) != 1 or len(kernel.axes) != 1:
        return None
    ((result, total),), (axis,) = kernel.reductions, kernel.axes
    dtype, terms = total.dtype, kernel.shape[axis]
    plain = dtype in ("float32", "float64") and dtype == kernel.nodes[total.node].dtype
    if total.op != "sum" or total.through or not plain or terms > _MOST_UNROLLED:
        return None

    def without(each: Shape) -> Shape:
        return each[:axis] + each[axis + 1 :]

    def at(view: View, index: int) -> View:
        address = view.address + index * view.strides[axis]
        return view._replace(address=address, strides=without(view.strides))

    def do(op: str, *args: int) -> int:
        return new.add(op, dtype, args)

    new = Kernel(without(kernel.shape), kernel.calls)
    value = error = new.add("constant", dtype, (), bytes(ITEMSIZES[dtype]))
    for index in range(terms):
        term = new.splice(kernel.nodes, lambda view, i=index: new.load(at(view, i)))[total.node]  # type: ignore[misc]
        both = do("add", value, term)
        if index:
            part = do("subtract", both, value)
            lost = do("subtract", value, do("subtract", both, part)), do("subtract", term, part)
            error = do("add", error, do("add", *lost))
        value = both
    finite = new.add("isfinite", "bool", (error,))
    new.stores = [(at(result, 0), do("where", finite, do("add", value, error), value))]
    return new


def as_call(kernel: Kernel, homes: dict[Memory, Memory], keeps_copies: bool) -> Call:
    """`homes` has the memory that temporaries have moved to."""
    views = [_moved(view, homes) for view in (*kernel.loads, *kernel.outputs)]
    addresses, count = [view.address for view in views], len(kernel.loads)
    reads, writes = memories(views[:count]), memories(views[count:])
    replaces = all(view.nbytes(kernel.shape) == view.memory.nbytes for view in views[count:])
    first, *others = kernel.calls
    if first.copy and not others and keeps_copies:
        args = (*addresses[::-1], *first.step.args[len(views) :])
        return Call(first.step._replace(args=args), reads, writes, replaces, first.copy)
    nodes, inputs, scalars = [], iter(range(count)), list[bytes]()
    for node in kernel.nodes:
        value: Any = node.value
        if node.op == "scalar":
            scalars.append(value.data)
        places = {"scalar": len(scalars) - 1}
        nodes.append(
            node._replace(value=next(inputs) if node.op == "input" else places.get(node.op, value))
        )
    stores, reductions = (
        tuple([each for _, each in x]) for x in (kernel.stores, kernel.reductions)
    )
    program = Program(tuple(nodes), stores, reductions)  # type: ignore[arg-type]
    axes = kernel.axes if reductions else ()
    task = Task(program, kernel.shape, tuple([v.strides for v in views]), axes, kernel.backwards)
    step = _as_step(first.step, task, addresses, scalars)._replace(name=_name(kernel.calls))
    return Call(step, reads, writes, replaces)


def _moved(view: View, homes: dict[Memory, Memory]) -> View:
    home = homes.get(view.memory, view.memory)
    return view._replace(memory=home, address=view.address - view.memory.ptr + home.ptr)


def _name(calls: Sequence[Call]) -> str:
    names = list(dict.fromkeys(call.step.name for call in calls))
    return ", ".join(names[:_MOST_NAMED] + ["..."] * (len(names) > _MOST_NAMED))
