"""The operating system's loader. It is reached through ctypes, which never closes a library."""

from __future__ import annotations

import ctypes
import errno
import os
import sys

_RTLD_DI_LINKMAP = 2


class _LinkMap(ctypes.Structure):
    """The first two members of the loader's `struct link_map`."""

    _fields_ = (("l_addr", ctypes.c_void_p), ("l_name", ctypes.c_char_p))


def already_loaded(soname: str) -> ctypes.CDLL | None:
    """The library of that soname, if anything in this process has loaded one. Linux only."""
    try:
        return ctypes.CDLL(soname, os.RTLD_NOLOAD)
    except OSError:
        return None


def path_of(library: ctypes.CDLL) -> str:
    """The file that an open library came from."""
    if sys.platform == "win32":
        import _winapi

        return _winapi.GetModuleFileName(library._handle)
    link_map = ctypes.POINTER(_LinkMap)()
    handle = ctypes.c_void_p(library._handle)
    ctypes.CDLL(None).dlinfo(handle, _RTLD_DI_LINKMAP, ctypes.byref(link_map))
    return os.path.abspath(os.fsdecode(link_map.contents.l_name))


def is_absent(file: str, error: OSError) -> bool:
    """Whether loading `file` failed for want of that very file, rather than of a dependency."""
    if sys.platform == "win32":
        return not os.path.exists(os.path.join(os.environ["SYSTEMROOT"], "System32", file))
    if sys.platform == "darwin":
        return True
    # dlopen sets no errno. Its text names the file that it missed, and ends with the reason.
    return f"{file}:" in str(error) and str(error).endswith(os.strerror(errno.ENOENT))
