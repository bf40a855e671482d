"""Calls a function under a capture, and makes of that what can stand for later calls."""

from __future__ import annotations

import contextlib
import gc
import sys
import traceback
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from ..actors.port import Port
from ..actors.reentry import is_on_the_way
from ..core.errors import CaptureError
from ..core.memory import Allocation, Block
from ..core.varying import Tape, Varying, present
from ..driver.graph.graph import Built
from ..driver.graph.recorder import TRANSFER, Recorder
from ..tensor.merging import merged
from .inputs import Inputs
from .outputs import Outputs, Unrepeatable, restored
from .replay import Replay

_BRANCHING = (
    "To choose by a value on the device, use np.where. To read one, return it, and read it "
    "outside the function"
)


class Recording:
    """`call(function, args)` gives the result in a tuple, or else something false."""

    def __init__(self, call: Callable[..., Any], replay: Replay, objects: Sequence[Any]) -> None:
        self.call, self.replay = call, replay
        self.is_reused = False
        #: When it last served, by a counter.
        self.used = 0
        self.hint: object = None
        self.watch: list[weakref.ref[Any]] = []
        self.objects = list(objects)


class Outcome(NamedTuple):
    result: Any
    recording: Recording | None
    #: Why there is none.
    reason: str = ""


class NumbersMustBeReal(Exception):
    """The function failed with stand-ins for its numbers, and has changed nothing."""


def record(
    port: Port, inputs: Inputs, function: Any, args: Sequence[Any], invoke: Callable[..., Any]
) -> Outcome:
    """`invoke(args)` calls the function. Its work has been queued when this returns."""
    tape, recorder = Tape(list(inputs.numbers.values())), Recorder(port, binds=False)
    buffers = list(inputs.buffers.values())
    # Outside the capture, since a value that has yet to be copied is copied now.
    blocks = [buffer._allocation.block for buffer in buffers]
    try:
        with _exposures(port) as exposed, inputs.standing_in(args, tape) as given:
            with port.record(recorder, sys._getframe()):
                result = invoke(given)
                recorder.announce(None)
            if tape.misused:
                raise TypeError("a number of a jitted function cannot be made into an array here")
    except BaseException as error:
        tape.close()
        for expression in dict(inputs.changes()):
            # Otherwise it would hold a result that is never computed.
            inputs.assign(expression)
        if isinstance(error, CaptureError):
            _reword(error)
        elif isinstance(error, Exception) and inputs.numbers and inputs.is_as_it_was():
            raise NumbersMustBeReal from None
        raise
    del given

    outputs, changes = Outputs(inputs, tape, recorder.made()), dict(inputs.changes())
    try:
        ending = _ending(outputs, result, changes)
        for expression in changes:
            inputs.assign(expression)
        if not inputs.is_as_it_was():
            raise Unrepeatable("it adds an attribute, or changes a container's size or an array")
        if any(b._allocation.peek() is not block for b, block in zip(buffers, blocks, strict=True)):
            raise Unrepeatable("it frees a buffer that it is given")
    except Unrepeatable as reason:
        tape.close()
        for expression, value in changes.items():
            inputs.assign(expression, _real(value))
        Built(port, merged(port, recorder.script())).launch()
        _real(args)
        return Outcome(_real(result), None, str(reason))

    del result, changes
    results = [memory for _, memory in outputs.fresh if memory]
    obstacle = _obstacle(recorder)
    script = recorder.script(results)
    obstacle = obstacle or "it uploads a pinned array" * bool(script.uploads)
    names = {"device": port.device, "restored": restored}
    if obstacle:
        tape.close()
        Built(port, merged(port, script)).launch()
        fresh = [
            _allocation(kind, recorder.block_of(m) if m else port.backend.allocate(0))
            for kind, m in outputs.fresh
        ]
        finish = inputs.compiled(ending, fresh=fresh, values=tape.values, **names)
        return Outcome(finish(function, args)[0], None, obstacle)

    exposed |= recorder.included | set(map(id, inputs.held))
    replay = Replay(
        port, merged(port, script, keeps_copies=False), tape, buffers, outputs.fresh, exposed
    )
    tape.close()
    start = _start(port, inputs, blocks, replay.fixed)
    call = inputs.compiled([*start, *ending], port=port, run=replay.run, **names)
    done = call(function, args)
    assert done, "a recording serves the call that made it"
    return Outcome(done[0], Recording(call, replay, inputs.objects))


def _ending(outputs: Outputs, result: Any, changes: dict[str, Any]) -> list[str]:
    assignments = [f"{place} = {outputs.expression(value)}" for place, value in changes.items()]
    returned = outputs.expression(result)
    return [*outputs.lines, *assignments, f"return ({returned},)"]


def _start(port: Port, inputs: Inputs, blocks: Sequence[Block], fixed: Sequence[int]) -> list[str]:
    """The code that runs the replay, if the buffers are this generation's and fit it."""
    backend, names = inputs.constant(weakref.ref(port.backend)), list(inputs.buffers)
    lines = [
        f"if port.backend is not {backend}(): return",
        f"if port.backend.generation != {port.backend.generation}: return",
        "if port.recordings and port.recording(): return",
    ]
    for k, (at, block) in enumerate(zip(names, blocks, strict=True)):
        lines += [
            f"b{k} = {at}._allocation.block",
            f"if b{k}.life is not {inputs.constant(block.life)}: return",
            f"a{k} = b{k}.ptr + {at}._offset",
        ]
        if k in fixed:
            same = inputs.constant(weakref.ref(block))
            lines.append(
                f"if b{k} is not {same}() or a{k} != {inputs.buffers[at]._address}: return"
            )
        else:
            lines.append(f"if not b{k}.holds_data: return")
    each_block, each_address = ("".join(f"{x}{k}, " for k in range(len(names))) for x in "ba")
    bits = " | ".join(f"a{k}" for k in range(len(names))) or "0"
    numbers = "".join(f"{at}, " for at in inputs.numbers)
    return [
        *lines,
        f"done = run(({each_block}), [{each_address}], ({bits}) & 15, ({numbers}))",
        "if done is None: return",
        "fresh, values = done",
    ]


def _obstacle(recorder: Recorder) -> str:
    """Once the results have been dropped, nothing that the call computed may be left."""
    for _ in range(2):
        if all(recorder.is_dropped(memory.key) for memory in recorder.made()):
            return ""
        gc.collect()
    return "it keeps a buffer that it computed, as by appending that to a list"


@contextlib.contextmanager
def _exposures(port: Port) -> Iterator[set[int]]:
    """The keys of the blocks whose addresses are taken meanwhile."""
    keys = set[int]()

    def hear(block: Block) -> None:
        keys.add(id(block))

    port.on_expose.append(hear)
    try:
        yield keys
    finally:
        port.on_expose.remove(hear)


def _allocation(kind: type[Allocation], block: Block) -> Allocation:
    allocation = kind()
    allocation.block = block
    return allocation


def _real(value: Any, seen: set[int] | None = None) -> Any:
    """With numbers in place of their stand-ins. Lists and dicts are changed in place."""
    seen = set() if seen is None else seen
    if type(value) is Varying:
        return present(value)
    if isinstance(value, tuple):
        parts = [_real(part, seen) for part in value]
        same = all(new is old for new, old in zip(parts, value, strict=True))
        return value if same else tuple.__new__(type(value), parts)
    if type(value) in (list, dict) and id(value) not in seen:
        seen.add(id(value))
        for key in list(value) if type(value) is dict else range(len(value)):
            value[key] = _real(value[key], seen)
    return value


def _reword(error: CaptureError) -> None:
    """It names the user's line, and speaks of the function."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if not is_on_the_way(f.filename)]
    if error._parts and frames:
        what, cure = error._parts
        for old, new in (
            ("after graph.launch()", "outside the function"),
            ("graph.launch()", "the call"),
            ("the block", "the function"),
        ):
            cure = cure.replace(old, new)
        cure = _BRANCHING if what == TRANSFER else cure[0].upper() + cure[1:]
        place = f"{frames[-1].filename}:{frames[-1].lineno}"
        error.args = (f"{place}: {what} cannot be part of a jitted function. {cure}",)
