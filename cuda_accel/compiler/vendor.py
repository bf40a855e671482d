"""Which of NVIDIA's headers a compilation may read, and what those ask for in turn.

CUB reaches over a thousand files, so the answer is kept in the cache, and holds for as long as each
file has the same size and time.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cuda_accel.compiler import cache
from cuda_accel.compiler.directives import requests_in
from cuda_accel.compiler.source import decode


class Reach(NamedTuple):
    names: list[str]
    """What these headers ask for. A folder of the user's may supply any of them."""
    stamps: dict[str, int | None]


def reach(names: Iterable[str], folders: Sequence[str], *, keep: bool) -> Reach:
    """Follows `names` through `folders`. Without `keep`, the cache is left alone."""
    first = sorted({path for name in names for path in _find(name, folders)})
    if not first:
        return Reach([], {})
    key = cache.key_for("reach", folders, first)
    if keep and (entry := cache.get(key)):
        known = Reach(*json.loads(entry))
        if all(cache.stamp(path) == stamp for path, stamp in known.stamps.items()):
            return known
    found = _follow(first, folders)
    if keep:
        cache.put(key, json.dumps(found).encode())
    return found


def _follow(pending: list[str], folders: Sequence[str]) -> Reach:
    # A folder's own time changes when a package adds its headers.
    stamps = {folder: cache.stamp(folder) for folder in folders}
    names: set[str] = set()
    walked = set()
    while pending:
        if (path := pending.pop()) in stamps:
            continue
        stamps[path] = cache.stamp(path)
        with open(path, "rb") as file:
            requests = requests_in(decode(file.read()).replace("\r\n", "\n"))
        asked = set(requests.names)
        pending += [p for name in asked for p in _find(name, [os.path.dirname(path)])]
        if not requests.complete and (package := _package(path, folders)) not in walked:
            # Thrust picks among its own headers with macros, so any of them may be read.
            walked.add(package)
            asked.update(_names_under(*package))
        pending += [p for name in asked - names for p in _find(name, folders)]
        names |= asked
    return Reach(sorted(names), stamps)


def _find(name: str, folders: Sequence[str]) -> list[str]:
    paths = (os.path.join(folder, name) for folder in folders)
    return [os.path.normpath(p) for p in paths if os.path.isfile(p) and os.access(p, os.R_OK)]


def _package(path: str, folders: Sequence[str]) -> tuple[str, str]:
    """The innermost of `folders` that holds `path`, and the entry of it that does."""
    folder = max((f for f in folders if path.startswith(f + os.sep)), key=len, default=None)
    if folder is None:
        return os.path.split(path)
    return folder, os.path.relpath(path, folder).split(os.sep)[0]


def _names_under(folder: str, package: str) -> list[str]:
    return [
        os.path.relpath(os.path.join(parent, file), folder)
        for parent, _, files in os.walk(os.path.join(folder, package))
        for file in files
    ]
