"""Which of the user's headers a source may include, so that the cache notices when they change.

NVRTC does not list the files that it read. This looks for every `#include`, whatever `#if` it is
under, in every folder that could supply it, and so finds too many rather than too few.
"""

from __future__ import annotations

import codecs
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
    cleaned: dict[str, str]
    """Text to give NVRTC, by name, in place of files that it could not read."""
    complete: bool
    """False if a macro names a header, which only the preprocessor can follow."""


def scan(source: Source, options: Options) -> Includes:
    # NVRTC takes the folder in the program's name, or the working one, as the source's own.
    own = os.path.dirname(os.path.abspath(source.name))
    folders = [own, source.folder or own, *options.folders]
    pending = [(name, os.getcwd()) for name in options.pre_includes]
    pending += [(name, own) for name in _named_in(source.text)]
    candidates: dict[str, set[str]] = {}
    headers: dict[str, str] = {}
    with_bom = set()
    while pending:
        name, beside = pending.pop()
        found = _find(name, [beside, *folders])
        candidates.setdefault(name, set()).update(found)
        for path in found - headers.keys():
            with open(path, "rb") as file:
                data = file.read()
            headers[path] = clean_text(data, path)
            if data.startswith(codecs.BOM_UTF8):
                with_bom.add(path)
            pending += [(inner, os.path.dirname(path)) for inner in _named_in(headers[path])]

    # NVRTC chokes on a BOM. It takes a header from memory if the #include spells its name exactly.
    cleaned: dict[str, str] = {}
    for name, paths in candidates.items():
        if len(paths) == 1 and paths <= with_bom:
            (path,) = paths
            cleaned |= {name: f'#include "{path}"\n', path: headers[path]}
    complete = "" not in candidates
    return Includes(frozenset(candidates), dict(sorted(headers.items())), cleaned, complete)


def _find(name: str, folders: list[str]) -> set[str]:
    paths = (os.path.split(os.path.join(folder, name)) for folder in set(folders))
    # A link to a header stays one: that header's own includes are looked for beside the link.
    return {
        os.path.join(os.path.realpath(folder), file)
        for folder, file in paths
        if os.path.isfile(path := os.path.join(folder, file)) and os.access(path, os.R_OK)
    }


def _named_in(text: str) -> list[str]:
    """The headers that `text` asks for, with "" for each that a macro names."""
    if "include" not in text:
        return []
    code = re.sub(
        _COMMENT_OR_LITERAL, lambda match: match[1] or " ", text.replace("\\\n", ""), flags=re.S
    )
    return [quoted or angled for quoted, angled in re.findall(_INCLUDE, code, re.MULTILINE)]
