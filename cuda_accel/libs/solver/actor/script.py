"""The C calls of one operation, worked out once for its layouts and replayed at any addresses.

While a script is written, an address is a placeholder: a slot's number times 2⁶⁴, plus an offset.
So it can be added to like any other, and no real argument can be taken for one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

#: The slots of the scratch memory, the statuses, the workspace on the host and the first buffer.
SCRATCH, STATUSES, HOST, BUFFERS = 1, 2, 3, 4


def placeholder(slot: int) -> int:
    return slot << 64


def slot_of(value: Any) -> int:
    """0 for what is no placeholder. An offset may be negative."""
    return (value + (1 << 63)) >> 64 if isinstance(value, int) else 0


class Step(NamedTuple):
    function: Callable[..., Any]
    args: list[Any]
    #: The position and slot of each address, for which `args` has only the offset.
    addresses: list[tuple[int, int]]
    #: What runs next if the function returns something true.
    then: list[Step]


def step(function: Callable[..., Any], args: Iterable[Any]) -> Step:
    values = list(args)
    addresses = [(i, slot) for i, slot in enumerate(map(slot_of, values)) if slot]
    for i, slot in addresses:
        values[i] -= placeholder(slot)
    return Step(function, values, addresses, [])


class Script(NamedTuple):
    steps: list[Step]
    scratch_bytes: int
    #: Where the statuses start in the scratch memory. They lie together, so one copy fetches them.
    statuses_at: int
    host_bytes: int
    #: A function in it that waits for the device, if there is one.
    waits_in: str


def play(steps: list[Step], slots: Sequence[int]) -> None:
    for function, args, addresses, then in steps:
        values = args.copy()
        for i, slot in addresses:
            values[i] += slots[slot]
        if function(*values):
            play(then, slots)
