"""What `compile` was given, with the user's headers, in a form that names no file outside it."""

from __future__ import annotations

import atexit
import functools
import hashlib
import os
import pickle
import shutil
import tempfile
import threading
from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import Any

from ..compiler import Source
from ..compiler.includes import Includes, scan
from ..compiler.options import read_options, without_paths
from ..compiler.source import encode
from ..driver.launch.origin import Origin

# Only the folders and the flags matter here.
_ANY_ARCH = "sm_90"
_lock = threading.RLock()


def bundle_of(origin: Origin) -> dict[str, Any] | None:
    """None if it cannot be shown that the bundle would give the compiler the same text."""
    if not origin.sources or any(each.fingerprint is None for each in origin.includes):
        return None
    settings, scans = origin.settings, origin.includes
    options = read_options(_ANY_ARCH, settings["options"], ())
    if not options.cacheable:
        return None
    headers = {path: text for each in scans for path, text in each.headers.items()}
    places = [*(each.folder for each in origin.sources), *scans[0].folders] if headers else []
    folders = {folder: os.path.realpath(folder) for folder in places if folder}
    try:
        root = os.path.commonpath([*folders.values(), *map(os.path.dirname, headers)] or [os.sep])
    except ValueError:  # On Windows they may be on several drives.
        return None

    def inside(path: str | None) -> str | None:
        """Relative to the bundle, which is empty if there are no headers."""
        if not (path and headers):
            return None
        return PurePath(os.path.relpath(folders.get(path, path), root)).as_posix()

    first = {name: next(filter(None, paths)) for name, paths in reversed(scans[0].lookups)}
    bundle = {
        "sources": [(each.text, each.name, inside(each.folder)) for each in origin.sources],
        "headers": {inside(path): text for path, text in headers.items()},
        "include_dirs": [inside(folder) for folder in scans[0].folders if headers],
        "pre_includes": [(name, inside(first.get(name))) for name in options.pre_includes],
        "options": without_paths(settings["options"]),
        "names": settings["names"],
        "compiler": settings["compiler"],
        "cache": settings["cache"],
    }
    return bundle if not headers or _reads_the_same(bundle, scans, root) else None


def unpacked(bundle: dict[str, Any]) -> tuple[list[Source], dict[str, Any]]:
    """The arguments for `compile`."""
    root = _written(bundle)

    def outside(path: str | None) -> str | None:
        return path and os.path.normpath(root / path)

    sources = [Source(text, name, outside(folder)) for text, name, folder in bundle["sources"]]
    if bundle["headers"]:
        # NVRTC looks beside a source's name.
        sources = [_named_in_its_folder(each) for each in sources]
    before = [f"--pre-include={outside(path) or name}" for name, path in bundle["pre_includes"]]
    return sources, {
        **{key: bundle[key] for key in ("names", "compiler", "cache")},
        "options": [*before, *bundle["options"]],
        "include_dirs": [outside(folder) for folder in bundle["include_dirs"]],
    }


def _named_in_its_folder(source: Source) -> Source:
    if not source.folder or source.name.startswith("<"):
        return source
    name = source.name.replace("\\", "/").rpartition("/")[2]
    return Source(source.text, os.path.join(source.folder, name), source.folder)


def _reads_the_same(bundle: dict[str, Any], scans: Iterable[Includes], root: str) -> bool:
    """It does not where an `#include` gives an absolute path, or goes through a link."""
    sources, settings = unpacked(bundle)
    options = read_options(_ANY_ARCH, settings["options"], settings["include_dirs"])
    forced = {*options.pre_includes, *(name for name, _ in bundle["pre_includes"])}

    def answers(includes: Includes, top: str | Path) -> set[tuple[str | None, ...]]:
        return {
            (None if name in forced else name, *(os.path.relpath(p, top) for p in chosen))
            for name, paths in includes.lookups
            for chosen in [[path for path in paths if path][: 1 if name in forced else None]]
        }

    return all(
        answers(old, root)
        == answers(scan(source, options, old.vendor_folders, keep=True), _written(bundle))
        for source, old in zip(sources, scans, strict=True)
    )


def _written(bundle: dict[str, Any]) -> Path:
    """A folder that holds its headers for the rest of the process, as messages refer to them."""
    headers = bundle["headers"]
    if not headers:
        return Path()
    folders = [*bundle["include_dirs"], *(folder for *_, folder in bundle["sources"] if folder)]
    for path in map(PurePath, (*headers, *folders)):
        if path.anchor or ".." in path.parts:
            raise pickle.UnpicklingError(f"a pickled module's path {path} leads out of its folder")
    with _lock:
        root = (
            _scratch(os.getpid()) / hashlib.sha256(ascii((headers, folders)).encode()).hexdigest()
        )
        if not root.exists():
            draft = Path(tempfile.mkdtemp(dir=root.parent))
            for folder in (*folders, *map(os.path.dirname, headers)):
                (draft / folder).mkdir(parents=True, exist_ok=True)
            for name, text in headers.items():
                (draft / name).write_bytes(encode(text))
            draft.rename(root)
    return root


@functools.cache
def _scratch(pid: int) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="cuda_accel-")).resolve()

    @atexit.register
    def remove() -> None:
        if os.getpid() == pid:
            shutil.rmtree(folder, ignore_errors=True)

    return folder
