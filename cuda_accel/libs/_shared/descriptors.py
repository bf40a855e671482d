"""Makes a library's descriptors, and destroys them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from ...raw.library import Library


def address_of(ffi: Any, pointer: Any) -> int:
    return int(ffi.cast("uintptr_t", pointer))


class Descriptors:
    """Owns what it creates, until it is closed. A `with` block closes it, unless told to `keep`.

    `out` is memory for a new descriptor, and its address, if the caller has some to lend.
    """

    #: Finds a library's function by its name.
    _function: Callable[[Library, str], Callable[..., int]] = staticmethod(getattr)

    def __init__(self, lib: Library, out: tuple[Any, int] | None = None) -> None:
        self.lib = lib
        if out is None:
            out = (cell := lib.ffi.new("uintptr_t*")), address_of(lib.ffi, cell)
        self._out, self._out_address = out
        self._undo: list[tuple[Callable[[Any], object], Any]] = []
        self._kept = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not self._kept:
            self.close()

    def keep(self) -> Self:
        self._kept = True
        return self

    def create(
        self, create: str, destroy: str, *args: Any, before: tuple[int, ...] = (),
        lib: Library | None = None,
    ) -> int:  # fmt: skip
        """Call `create(*before, &descriptor, *args)`, of its own library or of `lib`."""
        lib = lib or self.lib
        if status := self._function(lib, create)(*before, self._out_address, *args):
            raise lib.error(create, status)
        self._undo.append((self._function(lib, destroy), descriptor := int(self._out[0])))
        return descriptor

    def adopt(self, thing: Any, destroy: Callable[[Any], object]) -> None:
        """Own something that was made in another way."""
        self._undo.append((destroy, thing))

    def close(self) -> None:
        """Destroy them, newest first, even if that fails for some."""
        try:
            while self._undo:
                destroy, thing = self._undo.pop()
                destroy(thing)
        finally:
            if self._undo:
                self.close()
