"""Finds the lines of a kernel's text in the string literals of Python files."""

from __future__ import annotations

import ast
import re
import tokenize
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

#: Stands for a field of an f-string, which may become any text within its line.
_FIELD = "\0"
_STARTS_BELOW = re.compile(r"""[a-zA-Z]*("{3}|'{3})\\\n""")
_KERNEL_CODE = re.compile(r"__global__|__device__|\.entry|[;{}]\s*$", re.M)


class Literal(NamedTuple):
    path: str
    #: Each line's text without its margins, and its number in the file.
    lines: list[tuple[str, int]]

    def matches(self, texts: list[str], start: int) -> bool:
        pairs = zip(self.lines, texts[start : start + len(self.lines)], strict=False)
        return all(_fits(own, text) for (own, _), text in pairs)


def _fits(own: str, text: str) -> bool:
    if _FIELD not in own:
        return own == text
    first, *middle, last = own.split(_FIELD)
    at = len(first) if text.startswith(first) else -1
    for part in middle:
        if at < 0 or (at := text.find(part, at)) < 0:
            return False
        at += len(part)
    return 0 <= at <= len(text) - len(last) and text.endswith(last)


def _strings(node: ast.AST) -> Iterator[tuple[ast.expr, str]]:
    if isinstance(node, ast.JoinedStr):
        parts = (str(p.value) if isinstance(p, ast.Constant) else _FIELD for p in node.values)
        yield node, "".join(parts)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node, node.value
    elif isinstance(node, ast.Constant) and isinstance(node.value, bytes):
        yield node, node.value.decode(errors="replace")
    else:
        for child in ast.iter_child_nodes(node):
            yield from _strings(child)


def literals_in(path: str) -> Iterator[Literal]:
    """Those that may be code. One whose lines cannot be told for sure is left out."""
    try:
        with tokenize.open(path) as file, warnings.catch_warnings(action="ignore"):
            source = file.read()
            strings = list(_strings(ast.parse(source)))
    except (OSError, SyntaxError, ValueError, RecursionError):
        return
    rows = source.split("\n")
    for node, value in strings:
        if not _KERNEL_CODE.search(value):
            continue
        start = rows[node.lineno - 1].encode()[node.col_offset :].decode(errors="replace") + "\n"
        first, last = node.lineno + bool(_STARTS_BELOW.match(start)), node.end_lineno or 0
        texts = value.split("\n")
        # As in "a;\n" "b;\n", with a part on each line.
        in_parts = len(texts) - 2 == last - first and not texts[-1]
        if first == last or len(texts) - 1 == last - first or in_parts:
            lines = [(text.strip(), min(first + i, last)) for i, text in enumerate(texts)]
            yield Literal(path, [line for line in lines if line[0]])


def locate(text: Mapping[int, str], literals: Iterable[Literal]) -> dict[int, tuple[str, int]]:
    """The file and line of those lines of `text` that are a whole literal, but for their margins.

    So a text may be dedented, or joined from several literals. The longest literal goes first.
    """
    numbers = [number for number, line in text.items() if line.strip()]
    texts, found = [text[number].strip() for number in numbers], dict[int, tuple[str, int]]()
    present = set(texts)
    possible = (x for x in literals if all(_FIELD in own or own in present for own, _ in x.lines))
    for literal in sorted(possible, key=_certainty, reverse=True):
        size = len(literal.lines)
        for start in range(len(texts) - size + 1):
            own = numbers[start : start + size] if literal.matches(texts, start) else ()
            if own and found.keys().isdisjoint(own):
                places = ((literal.path, line) for _, line in literal.lines)
                found.update(zip(own, places, strict=True))
    return found


def _certainty(literal: Literal) -> int:
    return sum(len(text.replace(_FIELD, "")) for text, _ in literal.lines)
