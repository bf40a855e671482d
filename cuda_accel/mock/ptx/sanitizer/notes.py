"""What the checks need to know of a source, and its PTX has lost.

One thing is the waivers: `// cuda_accel: ignore[races, barriers]` for a line, and `ignore_file` for
all of a file, which goes by the line 0. The other is where a `return` follows another statement:
`if (c) { y[i] = 1; return; } __syncthreads(); y[i] = 1;` is correct, and its PTX is that of
`if (!c) __syncthreads(); y[i] = 1;`, which is not. A profile also needs the text itself.

Each is noted in a comment at the end of the PTX, with its file and line. The mock's NVRTC does that
for text that it is given, and loading does it for nvcc's text and for the files on disk.
"""

from __future__ import annotations

import base64
import bisect
import contextlib
import json
import os
import re
import zlib
from collections.abc import Iterator, Mapping

from ....core.counts import GENERATED
from ...options import CHECKS
from ..decoder import Op
from ..interface import PtxError
from ..syntax import Instruction, short_name, unescaped

_MARK = "cuda_accel:"
_OURS = f"// {_MARK} generated\n"
_WAIVER = re.compile(
    r"cuda_accel:[ \t]*ignore(_file)?\b(?:[ \t]*\[([^\]\n]*)\])?"
    r'(?: at "([^"\n]*)":(\d{1,9})$)?',
    re.M,
)
_NOTE = re.compile(
    r'^// cuda_accel: (return|(?:ignore|text)\[[^\]\n]*\]) at "([^"\n]*)":(\d{1,9})$', re.M
)
_RETURN_AFTER_STATEMENT = re.compile(r"[;}](?:\s|//[^\n]*\n|/\*(?>.*?\*/))*+return\b", re.DOTALL)
_RENUMBERING = re.compile(r'^[ \t]*#[ \t]*line[ \t]+(\d{1,9})(?:[ \t]+"([^"\n]*)")?', re.M)
_FILE = re.compile(r'\.file\s+\d+\s+"([^"\n]*)"')
_VENDORS = re.compile(
    r"^/usr/(include|lib)/|/(nvidia/\w+|cuda[-\d.]*|targets/[\w-]+)/include/"
    r"|/(cub/(agent|device)|thrust/system)/|__nv_nvrtc_builtin_header"
)
_STRING_START = r'"(?:\\.|[^"\\])*+'
_IN_A_STRING = re.compile(rf"""(?:'\\?"'|[^"/#]|/(?![/*])|{_STRING_START}")*+{_STRING_START}""")
_LARGEST_SOURCE, _LONGEST_LINE = 16 << 20, 1000
_WAIVABLE = [name for name in CHECKS if name != "streams"]


def _numbered(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Each match, and the line on which it ends."""
    line, position = 1, 0
    for match in pattern.finditer(text):
        line += text.count("\n", position, match.end())
        position = match.end()
        yield line, match


def _renumberings(name: str, source: str) -> tuple[list[int], list[tuple[str, int]]]:
    """The lines after which a numbering starts, and each one's file and shift."""
    starts, places = [0], [(name, 0)]
    for line, match in _numbered(_RENUMBERING, source):
        starts.append(line)
        places.append((match[2] or places[-1][0], int(match[1]) - line - 1))
    return starts, places


def _notes_of(name: str, source: str, paths: list[str]) -> Iterator[str]:
    """`paths` are the files that the PTX names."""
    starts, places = _renumberings(name, source)
    found = [(line, "return", False) for line, _ in _numbered(_RETURN_AFTER_STATEMENT, source)]
    for line, match in _numbered(_WAIVER, source) if _MARK in source else ():
        before = source[max(match.start() - _LONGEST_LINE, 0) : match.start()].rpartition("\n")[2]
        if _IN_A_STRING.fullmatch(before):
            continue
        found.append((line, f"ignore[{match[2] or ''}]", bool(match[1])))
    named = {file: _paths_of(file, paths) for file, _ in places} if found else {}
    for line, what, whole in found:
        file, shift = places[bisect.bisect_left(starts, line) - 1]
        for path in named[file]:
            yield f'// {_MARK} {what} at "{path}":{0 if whole else line + shift}\n'


def _texts_of(name: str, source: str, paths: list[str]) -> Iterator[str]:
    """A note for each file that the PTX names and the source stands for."""
    (starts, places), lines = _renumberings(name, source), source.split("\n")
    parts: dict[str, list[tuple[int, str]]] = {}
    for start, end, (file, shift) in zip(
        starts, [*starts[1:], len(lines) + 1], places, strict=True
    ):
        if end - 1 > start and (file == name or not os.path.isfile(file)):
            parts.setdefault(file, []).append(
                (start + shift + 1, "\n".join(lines[start : end - 1]))
            )
    for file, texts in parts.items():
        for path in _paths_of(file, paths):
            if not is_vendors(path):
                data = zlib.compress(json.dumps([file, texts]).encode(), 1)
                yield f'// {_MARK} text[{base64.b64encode(data).decode()}] at "{path}":0\n'


def texts_in(ptx: str) -> Iterator[tuple[str, str, list[tuple[int, str]]]]:
    """Each noted file's path, its name as given, and its parts, each with its first line."""
    for match in _NOTE.finditer(ptx):
        if match[1].startswith("text["):
            with contextlib.suppress(ValueError, TypeError, zlib.error):
                name, parts = json.loads(zlib.decompress(base64.b64decode(match[1][5:-1])))
                texts = [(int(line), str(text)) for line, text in parts]
                yield unescaped(match[2]), str(name), texts


def _paths_of(name: str, paths: list[str]) -> list[str]:
    """The compiler puts the working folder before a name."""
    real = {path: unescaped(path) for path in paths}.items()
    exact = [path for path, own in real if name in (own, short_name(own))]
    return exact or [path for path, own in real if os.path.normpath(own) == os.path.abspath(name)]


def with_notes(ptx: str, sources: Mapping[str, str], texts: bool = True) -> str:
    """PTX, and the notes of these sources, which go by the names that the compiler was given."""
    paths = _FILE.findall(ptx)
    kinds = (_notes_of, _texts_of) if texts else (_notes_of,)
    notes = "".join(n for item in sources.items() for kind in kinds for n in kind(*item, paths))
    if GENERATED in sources:
        notes += _OURS
    return f"{ptx}\n{notes}" if notes else ptx


def is_ours(ptx: str) -> bool:
    """Whether its kernels are this package's own."""
    return ptx.startswith("// Written by kernels/generate.py") or _OURS in ptx


def with_notes_of_files(ptx: str) -> str:
    """PTX, and the notes of the user's files that it names and has none of."""
    paths = {path for path in _FILE.findall(ptx) if not is_vendors(path)}
    if paths:
        paths.difference_update(match[2] for match in _NOTE.finditer(ptx))
    sources = {path: read_file(path) for path in map(unescaped, sorted(paths))}
    return with_notes(ptx, sources, texts=False)


def is_vendors(path: str) -> bool:
    return _VENDORS.search(os.path.normpath(path)) is not None


def read_file(path: str) -> str:
    try:
        if os.path.isfile(path) and 0 < os.path.getsize(path) <= _LARGEST_SOURCE:
            with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
                return file.read(_LARGEST_SOURCE)
    except OSError:
        pass
    return ""


def notes_in(ptx: str) -> list[str]:
    return [match[0] for match in _NOTE.finditer(ptx)]


class Notes:
    """Those of a module. Raises `PtxError` for a waiver that names no check."""

    def __init__(self, text: str, files: Mapping[int, str]) -> None:
        self._files = files
        #: By file and line. The PTX itself is file None.
        self._waivers: dict[tuple[str | None, int], frozenset[str]] = {}
        self._returns: dict[str, list[int]] = {}
        if _MARK not in text:
            return
        for match in _NOTE.finditer(text):
            if match[1] == "return":
                self._returns.setdefault(unescaped(match[2]), []).append(int(match[3]))
        for line, match in _numbered(_WAIVER, text):
            names = frozenset(name.strip() for name in (match[2] or "").split(","))
            place: tuple[str | None, int] = None, 0 if match[1] else line
            if match[4]:
                place = unescaped(match[3]), int(match[4])
            if unknown := sorted(names.difference(_WAIVABLE)):
                where = "" if place[0] is None else f" at {short_name(place[0])}:{place[1]}"
                what = f"the unknown check {unknown[0]!r}" if unknown[0] else "no check"
                raise PtxError(
                    line,
                    f"the waiver{where} names {what}: write `// {_MARK} ignore[races]`, with one "
                    f"or more of {', '.join(_WAIVABLE)}",
                )
            self._waivers[place] = names | self._waivers.get(place, frozenset())

    def waive(self, ops: list[Op], kernel: bool) -> None:
        """Give each instruction of a function the checks that are waived for it."""
        for op in ops if self._waivers else ():
            op.waived = self._waived(op.instruction)
        source = next((op.instruction.source for op in ops if op.instruction.source), None)
        # CUB's own kernels add garbage, and take it off again.
        if kernel and source and is_vendors(self._files.get(source.file, "")):
            for op in ops:
                op.waived |= {"uninitialized"}

    def _waived(self, instruction: Instruction) -> frozenset[str]:
        """What is waived on its line of PTX, of source, or any line that it is inlined at."""
        places: list[tuple[str | None, int]] = [(None, instruction.line)]
        if instruction.source is not None:
            places += ((self._files.get(file, ""), n) for file, n in instruction.source.inlined)
        places += [(file, 0) for file, _ in places]
        return frozenset().union(*(self._waivers.get(place, ()) for place in places))

    def returns_within(self, file: int, lines: range) -> bool:
        """Whether a `return` follows another statement there."""
        return any(line in lines for line in self._returns.get(self._files.get(file, ""), ()))
