"""Turn the generated declarations into the Python modules that ship.

This is the only part of cdefs that an install runs. It needs cffi and no compiler.
"""

from __future__ import annotations

import compileall
import contextlib
import io
import json
from pathlib import Path

from cffi import FFI

GENERATED = Path(__file__).with_name("generated")
IN_PLACE = Path(__file__).parent.parent / "cuda_accel" / "raw" / "_ffi"


def module_source(name: str, generated: Path = GENERATED) -> str:
    """cffi's out-of-line ABI module for one library, followed by its tables."""
    ffi = FFI()
    ffi.cdef((generated / f"{name}.h").read_text(encoding="utf-8"))
    ffi.set_source(f"cuda_accel.raw._ffi.{name}", None)
    source = io.StringIO()
    with contextlib.redirect_stdout(None):  # cffi prints a progress line.
        ffi.emit_python_code(source)  # type: ignore[arg-type]
    tables = json.loads((generated / f"{name}.json").read_text(encoding="utf-8"))
    source.writelines(f"{table} = {entries!r}\n" for table, entries in tables.items())
    return source.getvalue()


def build(folder: Path) -> None:
    """Write the `_ffi` package into `folder`."""
    sources = {"__init__": '"""Built from cdefs/generated. Do not edit."""\n'}
    sources |= {header.stem: module_source(header.stem) for header in GENERATED.glob("*.h")}
    folder.mkdir(parents=True, exist_ok=True)
    for name, source in sources.items():
        (folder / f"{name}.py").write_text(source, encoding="utf-8")


def build_in_place() -> None:
    """Build for a source checkout, with the bytecode that pip would add to a wheel's modules."""
    build(IN_PLACE)
    compileall.compile_dir(IN_PLACE, quiet=1, force=True)


if __name__ == "__main__":
    build_in_place()
