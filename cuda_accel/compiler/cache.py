"""Compiled kernels, kept in memory and on disk.

A kernel on disk is a checksum, a line of JSON and the image. It appears by an atomic rename, so
processes share the folder without locks, and whatever is wrong with the folder is only a miss.
"""

from __future__ import annotations

import contextlib
import functools
import json
import os
import re
import threading
from dataclasses import astuple
from hashlib import sha256

from cuda_accel.compiler.compiled import Compiled
from cuda_accel.core.files import replacing
from cuda_accel.core.signature import Parameter

MAX_DISK_BYTES = 512 << 20
MAX_MEMORY_BYTES = 32 << 20

_CHECKSUM_SIZE = 32
# Nothing else in the folder is ever deleted.
_OUR_FILES = r"[0-9a-f]{64}\.kernel(\.[0-9a-f]+\.tmp)?"


class _Memory:
    """The entries used last. They stay encoded, so no caller can change another's result."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._lock = threading.Lock()
        self._entries: dict[str, bytes] = {}
        self._size = 0

    def get(self, key: str) -> bytes | None:
        return self._entries.get(key)

    def put(self, key: str, entry: bytes) -> None:
        with self._lock:
            self._size += len(entry) - len(self._entries.pop(key, b""))
            self._entries[key] = entry
            while self._size > MAX_MEMORY_BYTES:
                self._size -= len(self._entries.pop(next(iter(self._entries))))


memory = _Memory()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=memory.clear)


def folder() -> str:
    """`CUDA_ACCEL_CACHE_DIR`, or the user's cache folder."""
    chosen = os.environ.get("CUDA_ACCEL_CACHE_DIR")
    if chosen:
        return os.path.expanduser(chosen)
    import platformdirs

    return platformdirs.user_cache_dir("cuda_accel", appauthor=False)


def stamp(path: str) -> int | None:
    """A file's time and size, as one number."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns << 64 | status.st_size


@functools.cache
def _own_stamps() -> list[object]:
    """Another version of this package may read types differently, or store them so."""
    here = os.path.dirname(__file__)
    files = sorted(name for name in os.listdir(here) if name.endswith(".py"))
    return [here, *(stamp(os.path.join(here, name)) for name in files)]


def key_for(*inputs: object) -> str:
    return sha256(ascii((_own_stamps(), inputs)).encode()).hexdigest()


def load(key: str) -> Compiled | None:
    entry = get(key)
    if entry is None:
        return None
    header, _, image = entry.partition(b"\n")
    ptx, log, rows, symbols = json.loads(header)
    kernels = {symbol: tuple(Parameter(*row) for row in rows[symbol]) for symbol in rows}
    return Compiled(image, ptx, log, kernels, symbols)


def store(key: str, compiled: Compiled) -> None:
    rows = {symbol: list(map(astuple, found)) for symbol, found in compiled.kernels.items()}
    header = json.dumps([compiled.ptx, compiled.log, rows, compiled.symbols])
    put(key, header.encode() + b"\n" + compiled.image)


def get(key: str) -> bytes | None:
    entry = memory.get(key) or _read(key)
    if entry is not None:
        memory.put(key, entry)
    return entry


def put(key: str, entry: bytes) -> None:
    memory.put(key, entry)
    with contextlib.suppress(OSError):
        _write(key, entry)
        # Listing a full folder takes longer than a small compilation, so only some stores do.
        if key.startswith("0") or len(entry) > MAX_DISK_BYTES // 512:
            trim()


def trim() -> None:
    """Deletes the entries used longest ago until the rest fit."""
    files = []
    with os.scandir(folder()) as listing:
        for file in listing:
            if re.fullmatch(_OUR_FILES, file.name):
                with contextlib.suppress(OSError):
                    files.append((file.stat().st_mtime_ns, file.stat().st_size, file.path))
    total = 0
    for _, size, path in sorted(files, reverse=True):
        total += size
        if total > MAX_DISK_BYTES:
            with contextlib.suppress(OSError):
                os.remove(path)


def _path(key: str) -> str:
    return os.path.join(folder(), f"{key}.kernel")


def _checksum(key: str, entry: bytes) -> bytes:
    return sha256(key.encode() + entry).digest()


def _read(key: str) -> bytes | None:
    path = _path(key)
    try:
        with open(path, "rb") as file:
            checksum, entry = file.read(_CHECKSUM_SIZE), file.read()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    return entry if checksum == _checksum(key, entry) else None


def _write(key: str, entry: bytes) -> None:
    path = _path(key)
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    with replacing(path) as file:
        file.write(_checksum(key, entry) + entry)
