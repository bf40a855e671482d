"""Which of the user's headers a source may include, so that the cache notices when they change.

NVRTC does not list the files that it read. This looks for every `#include`, whatever `#if` it is
under, in every folder that could supply it, and so finds too many rather than too few.
"""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from cuda_accel.compiler.options import Options
from cuda_accel.compiler.source import Source, clean_text

_COMMENT_OR_LITERAL = r"""//[^\n]*|/\*.*?\*/|("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
_INCLUDE = (
    r"(?:^[ \t]*#[ \t]*include(?:_next)?\b|__has_include(?:_next)?[ \t]*\()"
    r'[ \t]*(?:"([^"\n]+)"|<([^>\n]+)>)?'
)


class Includes(NamedTuple):
    names: frozenset[str]
    """Every header that is asked for, found or not."""
    headers: dict[str, str]
    """The text of each of the user's headers, by path."""
    complete: bool
    """False if a macro names a header, which only the preprocessor can follow."""


def scan(source: Source, options: Options) -> Includes:
    # NVRTC takes the folder in the program's name, or the working one, as the source's own.
    own = os.path.dirname(os.path.abspath(source.name))
    folders = [own, source.folder or own, *options.folders]
    pending = [(name, os.getcwd()) for name in options.pre_includes]
    pending += [(name, own) for name in _named_in(source.text)]
    names: set[str] = set()
    headers: dict[str, str] = {}
    while pending:
        name, beside = pending.pop()
        names.add(name)
        for folder in dict.fromkeys([beside, *folders]):
            path = os.path.join(folder, name)
            if not os.path.isfile(path) or not os.access(path, os.R_OK):
                continue
            # A link to a header resolves that header's own includes beside the link.
            place = os.path.realpath(os.path.dirname(path))
            path = os.path.join(place, os.path.basename(path))
            if path not in headers:
                with open(path, "rb") as file:
                    headers[path] = clean_text(file.read(), path)
                pending += [(inner, place) for inner in _named_in(headers[path])]
    return Includes(frozenset(names), headers, complete="" not in names)


def _named_in(text: str) -> list[str]:
    """The headers that `text` asks for, with "" for each that a macro names."""
    if "include" not in text:
        return []
    code = re.sub(
        _COMMENT_OR_LITERAL, lambda match: match[1] or " ", text.replace("\\\n", ""), flags=re.S
    )
    return [quoted or angled for quoted, angled in re.findall(_INCLUDE, code, re.MULTILINE)]
