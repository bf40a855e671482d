"""The format of pickles.

Stored pickles call `cuda_accel.pickling.restore`, so that name and its parameters never change.
They name nothing else of ours. A change to what any kind's fields mean raises `VERSION`, and every
earlier version stays readable.

Each object is a call `restore(version, kind, fields)`, where `fields` is a dict of plain values and
other such objects. The kinds and their fields are:

- "buffer": `dtype`, `shape`, `order` ("C" or "F"), `data` (the bytes) and `scalar`.
- "sparse": `format`, `shape` and `arrays`. Those are the values, the offsets or rows, and the
  indices or columns, each as a buffer's first four fields. ELL has BSR's arrays.
- "code": `source`, `images` and `variables`. Each image is a name, zlib of its PTX or binary, and
  its symbols by name. `variables` has the bytes of those that have changed, by name.
- "module": `code`.
- "kernel": `code`, `name` and `signature`, which is None or a list of strings and {"dtype": ...}.
- "fused": `function`.

`source` is None, or zlib of a JSON object with `sources` (text, name and folder), `headers` (text
by path), `include_dirs`, `pre_includes` (name and path), `options`, `names`, `compiler` and
`cache`. Its paths are relative to one folder.

A dtype is NumPy's string, such as "<f4"; or {"ml_dtypes": name}; or {"item", "shape"} for an array
in a struct; or {"fields", "itemsize", "aligned"}, where each field is a name, a dtype, an offset
and an optional title.
"""

from __future__ import annotations

import pickle
from typing import Any

from ..core.overrides import above

VERSION = 1

# Each has the functions `KIND_fields` and `restore_KIND`.
_MODULE_OF = {
    "buffer": "buffers", "sparse": "matrices", "code": "modules", "module": "modules",
    "kernel": "modules", "fused": "functions",
}  # fmt: skip


def restore(version: int, kind: str, fields: dict[str, Any]) -> Any:
    """Make again, on the default device, what a pickle describes."""
    if version not in range(1, VERSION + 1) or kind not in _MODULE_OF:
        raise pickle.UnpicklingError(
            f"this {kind} was pickled in version {version} of cuda_accel's format, and this "
            f"release reads up to version {VERSION}: upgrade cuda-accel"
        )
    return getattr(above(f"pickling.{_MODULE_OF[kind]}"), f"restore_{kind}")(**fields)


def record_of(kind: str, thing: object, *details: Any) -> tuple[Any, ...]:
    fields = getattr(above(f"pickling.{_MODULE_OF[kind]}"), f"{kind}_fields")(thing, *details)
    return restore, (VERSION, kind, fields)
