"""Every header that a compilation may read, so that the cache notices when one changes or appears.

NVRTC does not list the files that it read. This follows every request, whatever `#if` it is under,
into every folder that could supply it, and so finds too many rather than too few. Where it cannot
be sure of that, the result is not cached.
"""

from __future__ import annotations

import os
import stat
from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cuda_accel.compiler import vendor
from cuda_accel.compiler.directives import requests_in
from cuda_accel.compiler.options import Options
from cuda_accel.compiler.shims import ON_REQUEST, OVERRIDES, SHIMS
from cuda_accel.compiler.source import Source, clean_text, decode
from cuda_accel.core.files import working_folder

_CLOCK_MACROS = ("__DATE__", "__TIME__", "__TIMESTAMP__")


class Includes(NamedTuple):
    names: frozenset[str]
    """Every header that the user's code asks for, found or not."""
    headers: dict[str, str]
    """The text of each of the user's headers, by path."""
    supplied: dict[str, str]
    """Text to give NVRTC, by name, for headers that it lacks or could not read."""
    damaged: dict[str, str]
    """What is wrong with each header that is not text, in case it is really included."""
    vendor_folders: list[str]
    fingerprint: object
    """Differs if anything that the compiler could read does. None if that cannot be promised."""
    changed: list[int]
    """When each of `headers` last changed, which shows even an edit that was undone."""
    folders: Sequence[str] = ()
    """The user's include folders."""
    lookups: Sequence[tuple[str, list[str | None]]] = ()
    """For each request that one of `headers` answers, what each place that is searched holds."""


def scan(source: Source, options: Options, vendor_folders: list[str], *, keep: bool) -> Includes:
    """With `keep`, what NVIDIA's headers include is taken from the cache and left there."""
    working = working_folder()
    own = source.folder or working
    folders = [folder for folder in options.folders if folder not in vendor_folders]
    scanner = _Scanner(folders)
    # A macro defined in the options can hold whatever the source can.
    scanner.read("\n".join(options.flags), own)
    scanner.read(source.text, own)
    scanner.ask(options.pre_includes, working)
    scanner.follow()
    names = frozenset(scanner.found)

    # The user's folders come first for NVIDIA's headers too, and what they supply may ask for more.
    wanted: set[str] = set()
    reach = vendor.Reach([], {})
    while wanted != scanner.wanted:
        wanted = set(scanner.wanted)
        reach = vendor.reach(wanted, vendor_folders, keep=keep)
        scanner.offer(reach.names)

    # NVRTC takes a header from memory, ahead of any file, if an #include spells its name exactly.
    searched = {*options.folders, *vendor_folders}
    supplied = {
        name: text
        for name, text in (SHIMS | {n: ON_REQUEST[n] for n in names if n in ON_REQUEST}).items()
        if not scanner.found.get(name)
        and not any(os.path.isfile(os.path.join(folder, name)) for folder in searched)
    }
    supplied = OVERRIDES | supplied | scanner.cleaned()
    fingerprint = scanner.lookups, scanner.headers, vendor_folders, reach.stamps
    return Includes(
        names,
        scanner.headers,
        supplied,
        scanner.damaged,
        vendor_folders,
        fingerprint if scanner.complete else None,
        scanner.changed,
        folders,
        scanner.lookups,
    )


class _Scanner:
    """Follows requests through the user's folders."""

    def __init__(self, folders: Sequence[str]) -> None:
        self._folders = folders
        self._pending: deque[tuple[str, str | None]] = deque()
        self._seen: set[tuple[str, str | None]] = set()
        self._unclean: set[str] = set()
        self._offering = False
        #: What the user's code and the stand-ins ask for.
        self.wanted: set[str] = set()
        self.found: dict[str, set[str]] = {}
        #: For each request that a file may answer, what each place that is searched holds.
        self.lookups: list[tuple[str, list[str | None]]] = []
        self.headers: dict[str, str] = {}
        self.damaged: dict[str, str] = {}
        self.changed: list[int] = []
        self.complete = True

    def read(self, text: str, beside: str | None) -> None:
        requests = requests_in(text)
        if not requests.complete or any(macro in text for macro in _CLOCK_MACROS):
            self.complete = False
        self.ask(requests.names, beside)

    def ask(self, names: Sequence[str], beside: str | None) -> None:
        self.wanted.update(names)
        self._pending.extend((name, beside) for name in names)

    def offer(self, names: Iterable[str]) -> None:
        """Follows what NVIDIA's headers ask for, which is never looked for beside the source."""
        self._offering = True
        if self._folders:
            self._pending.extend((name, None) for name in names)
            self.follow()

    def follow(self) -> None:
        while self._pending:
            if (request := self._pending.popleft()) in self._seen:
                continue
            self._seen.add(request)
            name, beside = request
            # NVRTC also tries a suffix on a name that has none.
            files = [name] if "." in os.path.basename(name) else [name, f"{name}.stdh"]
            paths = [self._open(f, file) for f in (beside, *self._folders) for file in files]
            self.found.setdefault(name, set()).update(filter(None, paths))
            if any(paths):
                self.lookups.append((name, paths))
            if text := SHIMS.get(name) or (not self._offering and ON_REQUEST.get(name)):
                self.read(text, None)

    def cleaned(self) -> dict[str, str]:
        """NVRTC chokes on a BOM, and does not take a lone CR for the end of a line."""
        texts: dict[str, str] = {}
        for name, paths in self.found.items():
            if len(paths) == 1 and paths <= self._unclean:
                (path,) = paths
                texts |= {name: f'#include "{path}"\n', path: self.headers[path]}
            elif paths & self._unclean:
                self.complete = False
        return texts

    def _open(self, folder: str | None, name: str) -> str | None:
        """The path of the header that `folder` has by that name, whose own requests are noted."""
        if folder is None and not os.path.isabs(name):
            return None
        parent, file_name = os.path.split(path := os.path.join(folder or "", name))
        try:
            status = os.stat(path)
            if not stat.S_ISREG(status.st_mode):
                # A pipe can be read only once.
                self.complete &= stat.S_ISDIR(status.st_mode)
                return None
            # A link to a header stays one: its own includes are looked for beside the link.
            path = os.path.join(parent := os.path.realpath(parent), file_name)
            if path in self.headers:
                return path
            with open(path, "rb") as file:
                text = decode(file.read())
        except (OSError, UnicodeEncodeError):
            return None
        try:
            self.headers[path] = clean_text(text, path)
        except ValueError as error:
            self.headers[path], self.damaged[path] = text.replace("\r\n", "\n"), str(error)
        if self.headers[path] != text.replace("\r\n", "\n"):
            self._unclean.add(path)
        self.changed.append(status.st_ctime_ns)
        self.read(self.headers[path], parent)
        return path
