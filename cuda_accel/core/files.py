"""Paths when the working folder may be gone, and writes that spare the old file if they fail."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
from collections.abc import Iterator
from typing import BinaryIO

# File systems allow 255, and a draft's name is longer than its file's.
_MOST_NAME_BYTES = 200


def working_folder() -> str | None:
    """None if it has been deleted."""
    try:
        return os.getcwd()
    except FileNotFoundError:
        return None


def absolute(path: str | os.PathLike[str]) -> str:
    try:
        return os.path.abspath(os.fsdecode(path))
    except FileNotFoundError:
        reason = "the working folder has been deleted, so give an absolute path for"
        raise FileNotFoundError(errno.ENOENT, reason, os.fsdecode(path)) from None


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A new file, which takes the place of `path` in one step if the block ends well.

    A link is followed and the old file's permissions are kept. A pipe or device is just opened.
    """
    path = absolute(path)
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        mode = None
    if mode is not None and not stat.S_ISREG(mode):
        with open(path, "wb") as file:
            yield file
        return
    if mode is not None and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)

    folder, name = os.path.split(target := os.path.realpath(path))
    stem = os.fsencode(name)[:_MOST_NAME_BYTES].decode(errors="ignore")
    draft = os.path.join(folder, f"{stem}.{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            if mode is not None:
                # Some file systems have no permissions to set.
                with contextlib.suppress(OSError):
                    os.chmod(draft, stat.S_IMODE(mode))
            yield file
        os.replace(draft, target)
    except BaseException as error:
        with contextlib.suppress(OSError):
            os.remove(draft)
        if isinstance(error, OSError) and error.errno and error.filename in (None, draft):
            raise OSError(error.errno, error.strerror, path) from None
        raise
