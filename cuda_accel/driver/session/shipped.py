"""The kernels that ship as PTX, and so need no compiler."""

from __future__ import annotations

import functools

from ...raw.resources import kernel_file
from .actor import Actor


def shipped_kernel(actor: Actor, file: str, name: str) -> int:
    """A kernel of kernels/<file>.cu, whose PTX is loaded once for all the actors."""
    context, kept = actor.context, actor.session.kept
    if (file, name) not in kept:
        if file not in kept:
            image = kernel_file(f"generated/{file}.ptx").read_bytes()
            handle = context.create("cuModuleLoadData", image)
            unload = functools.partial(context.cu.cuModuleUnload, handle)
            kept.setdefault(file, actor.session.resources.adopt(handle, unload))
        kept[file, name] = context.create("cuModuleGetFunction", kept[file].ptr, name.encode())
    return int(kept[file, name])
