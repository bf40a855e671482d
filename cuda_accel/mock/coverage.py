"""Notes which lines of kernels have run, in every process that has `COVERAGE_VARIABLE` set."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import json
import os
import threading
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.counts import COVERAGE_VARIABLE
from .ptx.profiling.places import Place, listing_of, places_of
from .ptx.sanitizer.notes import is_ours, is_vendors

if TYPE_CHECKING:
    from .ptx import Program
    from .ptx.flow import Block
    from .ptx.syntax import Instruction


def requested_coverage() -> Coverage | None:
    folder = os.environ.get(COVERAGE_VARIABLE)
    return _coverage_in(folder, os.getpid()) if folder else None


def _tells(instruction: Instruction) -> bool:
    """Whether its line has run if it has.

    All paths share a function's return, which a compiler puts on its last line.
    """
    source = instruction.source
    return source is None or not (source.is_guess or instruction.opcode == "ret")


class Coverage:
    """Writes what is new at once, since a worker may be killed at any time.

    Each line of its file is a JSON object. One describes a `source` by its `name` and `text`, and
    the others give that source's lines that have `code`, or that have `run`.
    """

    def __init__(self, folder: str, process: int) -> None:
        self._path = Path(folder, f"{process}-{os.urandom(4).hex()}.jsonl")
        self._lock = threading.RLock()
        self._known: dict[tuple[str, str], set[int]] = {}
        self._sources: weakref.WeakKeyDictionary[Program, dict[int, str]]
        self._sources = weakref.WeakKeyDictionary()
        self._reached: weakref.WeakKeyDictionary[Program, set[Block]] = weakref.WeakKeyDictionary()

    def loaded(self, program: Program) -> None:
        """Its kernels count even if they are never launched."""
        with self._lock:
            if program not in self._sources and not is_ours(program.module.text):
                self._sources[program], self._reached[program] = {}, set()
                for name, kernel in program.entries.items():
                    places = places_of(program, name)
                    chains = (x for code in kernel.codes for x in places.chains(code).items())
                    self._note(program, "code", (chain for x, chain in chains if _tells(x)))

    def reached(self, program: Program, kernel: str, blocks: set[Block]) -> None:
        with self._lock:
            if program in self._reached and (new := blocks - self._reached[program]):
                self._reached[program] |= new
                ran = {
                    op.instruction for block in new for op in block.ops if _tells(op.instruction)
                }
                places = places_of(program, kernel)
                for code in program.entries[kernel].codes:
                    chains = places.chains(code)
                    self._note(program, "run", (chains[each] for each in ran & chains.keys()))

    def _note(self, program: Program, what: str, chains: Iterable[list[Place]]) -> None:
        by_file: dict[int, set[int]] = {}
        for file, line in {place for chain in chains for place in chain}:
            by_file.setdefault(file, set()).add(line)
        for file, lines in by_file.items():
            if is_vendors(program.files.get(file, "")):
                continue
            source = self._source(program, file)
            known = self._known.setdefault((source, what), set())
            if new := lines - known:
                known |= new
                self._write({"source": source, what: sorted(new)})

    def _source(self, program: Program, file: int) -> str:
        sources = self._sources[program]
        if file not in sources:
            listing = listing_of(program, file)
            digest = sources[file] = hashlib.sha256(ascii(listing).encode()).hexdigest()[:16]
            if (digest, "code") not in self._known:
                self._write({"source": digest, "name": listing.name, "text": listing.lines})
        return sources[file]

    def _write(self, record: dict[str, object]) -> None:
        # A process may outlive the run that asked, and that run's folder.
        with contextlib.suppress(FileNotFoundError), self._path.open("a") as file:
            file.write(json.dumps(record) + "\n")


_coverage_in = functools.cache(Coverage)
