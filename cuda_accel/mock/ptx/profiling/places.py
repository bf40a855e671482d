"""Which line of which source an instruction counts for."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ....core.counts import Listing
from ..sanitizer.notes import is_vendors, read_file, texts_in
from ..syntax import Instruction, Source, short_name

if TYPE_CHECKING:
    from ..program import Code, Program

#: A file's number in the PTX, or `PTX` for the PTX itself, and a line.
Place = tuple[int, int]
PTX = -1
_Placed = tuple[Instruction, list[Place]]


def _is_library(path: str) -> bool:
    """Whether it is NVIDIA's, or an installed package's."""
    return is_vendors(path) or "-packages/" in path.replace("\\", "/")


class Places:
    """The lines of a kernel, and of what it calls, that are its author's.

    Those are in the kernel's own file, or in one that is no library's.
    """

    def __init__(self, program: Program, kernel: Code) -> None:
        sources = (op.instruction.source for op in kernel.ops)
        first = next((each for each in sources if each and each.file in program.files), None)
        #: The kernel's file.
        self._home = PTX if first is None else first.file
        self._own = {
            file
            for file, path in program.files.items()
            if file == self._home or not _is_library(path)
        }
        self._chains: dict[Code, dict[Instruction, list[Place]]] = {}

    def chains(self, code: Code) -> dict[Instruction, list[Place]]:
        """Each instruction's line, and those of the calls that inlined it. Empty if it has none."""
        if code not in self._chains:
            self._chains[code] = dict(self._find(code))
        return self._chains[code]

    def has_lines(self, code: Code) -> bool:
        return bool(self.chains(code))

    def _find(self, code: Code) -> Iterable[_Placed]:
        body = code.function.body or []
        if self._home == PTX:
            return ((each, [(PTX, each.line)]) for each in body)
        return _filled([(each, self._chain(each.source)) for each in body])

    def _chain(self, source: Source | None) -> list[Place]:
        return [at for at in source.inlined if at[0] in self._own and at[1]] if source else []


@functools.lru_cache(maxsize=128)
def places_of(program: Program, kernel: str) -> Places:
    return Places(program, program.codes[program.entries[kernel].function])


def _filled(chains: list[_Placed]) -> Iterator[_Placed]:
    """An instruction with no line takes that of the one before it, or else the first."""
    last = next((chain for _, chain in chains if chain), None)
    for instruction, chain in chains if last else ():
        last = chain or last
        assert last is not None
        yield instruction, last


def listing_of(program: Program, file: int) -> Listing:
    """The text that was compiled or, where the PTX does not hold that, the file as it is now."""
    if file == PTX:
        return Listing("<ptx>", _numbered(program.module.text))
    path = program.files[file]
    return _compiled(program).get(path) or Listing(short_name(path), _numbered(read_file(path)))


@functools.lru_cache(maxsize=8)
def _compiled(program: Program) -> dict[str, Listing]:
    return {
        path: Listing(name, tuple(line for at, text in parts for line in _numbered(text, at)))
        for path, name, parts in texts_in(program.module.text)
    }


def _numbered(text: str, first: int = 1) -> tuple[tuple[int, str], ...]:
    return tuple(enumerate(text.removesuffix("\n").split("\n"), first)) if text else ()
