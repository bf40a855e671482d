"""What `__reduce__` calls for a thing that lives on a device. The formats are in `pickling`."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

from .overrides import above

T = TypeVar("T")

_internal = ContextVar("internal", default=False)


def reduced(kind: str, thing: object, *details: Any) -> tuple[Any, ...]:
    if _internal.get():
        raise TypeError(f"a {type(thing).__name__} stays with its device")
    return above("pickling").record_of(kind, thing, *details)  # type: ignore[no-any-return]


def internally(dump: Callable[..., T], *args: Any) -> T:
    """Pickle for the package's own ends, where a copy of such a thing would be a mistake."""
    # In a context of its own, so that not even Ctrl-C can leave the flag set.
    context = copy_context()
    context.run(_internal.set, True)
    return context.run(dump, *args)
