"""Rewrites a capture's script with fewer kernels, which give the same elements.

`lowering` makes a `Kernel` of each elementwise call, reduction, inner product, copy and fill.
`inlining` and `grouping` merge them, `temporaries` drops and places what lies between them,
`directions` says at which end each starts, and `lowering` makes ordinary tasks of them.
"""

from __future__ import annotations

import gc
from collections.abc import Hashable

from ...actors.port import Port
from ...driver.graph.script import Memory, Script
from .. import execute
from .directions import choose_directions
from .grouping import grouped
from .inlining import inlined
from .kernels import Kernel, Work, reads_of, writes_of
from .lowering import as_call, as_task, can_lower, lowered
from .temporaries import homes_for, temporaries_of, without_unread


def merged(port: Port, script: Script, keeps_copies: bool = True) -> Script:
    """With `keeps_copies`, a copy or a fill that merges with nothing stays the driver's."""
    # What has needed no compiler so far still needs none.
    if keeps_copies and not any(call.step.run is execute.run for call in script.calls):
        return script
    # The passes make many objects and no cycle. Looking for cycles would take half their time.
    collects = gc.isenabled()
    try:
        gc.disable()
        return _merged(port, script, keeps_copies)
    finally:
        if collects:
            gc.enable()


def _merged(port: Port, script: Script, keeps_copies: bool) -> Script:
    tasks = [task if can_lower(task := as_task(call)) else None for call in script.calls]
    temporaries = temporaries_of(script.calls)
    # Any other call has its addresses where nothing can change them.
    others = [call for call, task in zip(script.calls, tasks, strict=True) if task is None]
    movable = temporaries.difference(m for call in others for m in call.reads + call.writes)

    def space(memory: Memory) -> Hashable:
        return memory if memory in movable else memory.space

    works: list[Work] = [
        lowered(task, call, space) if task else call
        for call, task in zip(script.calls, tasks, strict=True)
    ]
    works = without_unread(inlined(without_unread(works, temporaries), movable), temporaries)
    works = without_unread(grouped(works), temporaries)
    choose_directions(works)

    staying = {
        m.key for work in works for m in reads_of(work) + writes_of(work) if m not in movable
    }
    made = {m.key for call in script.calls for m in call.writes if m.made}.difference(staying)
    unused = [block for block in script.private if id(block) in made]
    blocks = homes_for(works, movable, unused, port.backend.allocate)
    homes = {memory: Memory(block, made=True) for memory, block in blocks.items()}
    calls = [as_call(w, homes, keeps_copies) if isinstance(w, Kernel) else w for w in works]
    private = *(block for block in script.private if id(block) not in made), *set(blocks.values())
    return script._replace(calls=tuple(calls), private=private)
