"""Relocatable PTX, joined into one module. NVIDIA's linker has already accepted the parts."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..core.ptx_patterns import FUNCTION, NAME
from .device_library import needed_by
from .ptx.sanitizer.notes import notes_in

_TEXT = r'"[^"\n]*+"'
_COMMENT = re.compile(rf"({_TEXT})|//[^\n]*+|/\*.*?\*/", re.DOTALL)
_WORD = re.compile(rf"{_TEXT}|(?<![\w$.]){NAME}")
_MARK = re.compile(rf"{_TEXT}|[{{}};]")
# These end with their lines.
_HEADER = re.compile(r"^[ \t]*+\.(version|target|address_size)[ \t]++([^\n]*+)", re.MULTILINE)
_FILE = re.compile(rf"\.file\s++(\d++)\s++({_TEXT})[^\n]*+")
_NAMELESS = re.compile(r'"(?:[^"\n]*[/\\])?(<\w+>)"')
_FILE_NUMBER = re.compile(r"(\.loc\s++|\binlined_at\s++)(\d++)")
_FUNCTION = re.compile(FUNCTION)
_VARIABLE = re.compile(rf"(?<![\w$.])({NAME})\s*+(?:\[[^\]]*+\]\s*+)*+[=;]")
_LINKAGE = re.compile(r"\.(visible|extern|weak|common)\b")
# Which of several declarations of one name stands.
_STRENGTH = {"extern": 0, "weak": 1, "common": 1}


class _Item(NamedTuple):
    """A statement outside any function, or a function."""

    text: str
    name: str
    linkage: str
    is_function: bool

    @property
    def strength(self) -> int:
        return 0 if self.is_function and "{" not in self.text else _STRENGTH.get(self.linkage, 2)


def joined(units: Sequence[str]) -> str:
    # Sources that have no file share a name, so each gets a folder of its own.
    units = [_NAMELESS.sub(rf'"{number}/\1"', unit) for number, unit in enumerate(units)]
    units = [*units, *needed_by(units)]
    texts = [_COMMENT.sub(lambda match: match[1] or " ", unit) for unit in units]
    header = _header(texts)
    files: dict[str, int] = {}
    parts = [list(_items(_renumbered(_HEADER.sub("", text), files))) for text in texts]
    owners = Counter(name for items in parts for name in {item.name for item in items})
    standing: dict[str, _Item] = {}
    others = []
    for number, items in enumerate(parts):
        shared = {item.name for item in items if item.linkage and not _is_dynamic(item)}
        private = {item.name for item in items if item.name and owners[item.name] > 1} - shared
        for item in (_renamed(item, private, f"${number}") for item in items):
            if not item.name:
                others.append(item.text)
            elif item.name not in standing or item.strength > standing[item.name].strength:
                standing[item.name] = item
    # Whatever is used must be declared first.
    functions = [item for item in standing.values() if item.is_function]
    prototypes = [_prototype(item) for item in functions]
    variables = [item.text for item in standing.values() if not item.is_function]
    variables.sort(key=lambda text: bool(_WORD.search(text.partition("=")[2])))
    bodies = [item.text for item in functions if item.strength]
    listed = [f".file {number} {name}" for name, number in files.items()]
    others += (note for unit in units for note in notes_in(unit))
    return "\n".join([header, *prototypes, *variables, *bodies, *listed, *others, ""])


def _header(texts: Sequence[str]) -> str:
    """The latest version and target of all."""
    found = [pair for text in texts for pair in _HEADER.findall(text)]

    def latest(directive: str) -> str:
        values: list[str] = [v.partition(",")[0].strip() for name, v in found if name == directive]
        return max(values, key=lambda value: ([*map(int, re.findall(r"\d+", value))], value))

    return f".version {latest('version')}\n.target {latest('target')}\n.address_size 64"


def _renumbered(text: str, files: dict[str, int]) -> str:
    new = {old: files.setdefault(name, len(files) + 1) for old, name in _FILE.findall(text)}
    return _FILE_NUMBER.sub(lambda m: f"{m[1]}{new.get(m[2], 0)}", _FILE.sub("", text))


def _items(text: str) -> Iterator[_Item]:
    start = depth = 0
    for mark in _MARK.finditer(text):
        depth += (mark[0] == "{") - (mark[0] == "}")
        if depth or mark[0] not in ("}", ";"):
            continue
        item = text[start : mark.end()].strip()
        heading = re.split(r"[{=]", item, maxsplit=1)[0]
        if mark[0] == "}" and item[len(heading)] == "=":
            continue  # An initialiser, whose semicolon is yet to come.
        start = mark.end()
        if not item.startswith(".section"):
            function = _FUNCTION.search(heading)
            named = function or (
                item.split()[0] not in (".pragma", ".alias") and _VARIABLE.search(item)
            )
            linkage = _LINKAGE.match(item)
            yield _Item(
                item, named[1] if named else "", linkage[1] if linkage else "", bool(function)
            )


def _is_dynamic(item: _Item) -> bool:
    """Each declaration of dynamic shared memory keeps its own alignment."""
    return item.linkage == "extern" and not item.is_function and ".shared" in item.text


def _renamed(item: _Item, names: set[str], suffix: str) -> _Item:
    if not names:
        return item
    text = _WORD.sub(lambda word: word[0] + suffix * (word[0] in names), item.text)
    return item._replace(text=text, name=item.name + suffix * (item.name in names))


def _prototype(function: _Item) -> str:
    return function.text.partition("{")[0].rstrip("; \n") + ";"
