"""A `KernelOp` as it travels. Pickle is slow with names and objects, so few go as they are."""

from __future__ import annotations

import dataclasses
import functools
import operator
import os
from collections.abc import Callable, Sequence
from typing import Any

from ..core.files import working_folder
from ..core.protocols import KernelOp
from ..driver.launch.loader import CompilerActor
from .blocks import Originals, StandIns
from .channel import decode, encode_plain

_NAMED = ("name", "actor", "run", "args", "reads", "writes")
_the_rest = operator.attrgetter(*(f.name for f in dataclasses.fields(KernelOp)[len(_NAMED) :]))

_NO_BLOCKS = StandIns()


@functools.lru_cache(maxsize=1024)
def _encoded(*head: Any) -> bytes:
    return encode_plain(head, _NO_BLOCKS)[0]


@functools.lru_cache(maxsize=1024)
def _decoded(head: bytes) -> tuple[Any, ...]:
    return decode((head, ()), _NO_BLOCKS)  # type: ignore[no-any-return]


def pack(op: KernelOp, blocks: StandIns) -> tuple[Any, ...]:
    run, args = op.run, op.args
    if run is CompilerActor.compile:
        run, args = _compile_in, (working_folder(), *args)
    # A first argument that `recurs`, such as a kernel's description, is pickled only once.
    fixed = 1 if args and hasattr(args[0], "recurs") else 0
    head = _encoded(op.name, op.actor, run, args[:fixed])
    reads, writes = list(map(blocks.name, op.reads)), list(map(blocks.name, op.writes))
    return head, args[fixed:], reads, writes, _the_rest(op)


def unpack(packed: Sequence[Any], blocks: Originals) -> KernelOp:
    head, args, reads, writes, rest = packed
    name, actor, run, fixed = _decoded(head)
    reads, writes = tuple(map(blocks.find, reads)), tuple(map(blocks.find, writes))
    return KernelOp(name, actor, run, fixed + args, reads, writes, *rest)


def copy_of(op: KernelOp, run: Callable[..., Any], args: tuple[Any, ...]) -> KernelOp:
    """The same operation, carried out by another function."""
    return KernelOp(op.name, op.actor, run, args, op.reads, op.writes, *_the_rest(op))


def _compile_in(actor: CompilerActor, folder: str | None, *args: Any) -> Any:
    """Compiler options may hold paths relative to the caller's working folder."""
    if folder:
        os.chdir(folder)
    return actor.compile(*args)
