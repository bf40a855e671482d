"""Modules and kernels, by their source or their images."""

from __future__ import annotations

import hashlib
import json
import threading
import weakref
import zlib
from collections import OrderedDict
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..actors.port import Port
from ..compiler import Image, read_image
from ..core.errors import CompileError, GpuRuntimeError, LibraryNotFound
from ..default import default_device
from ..device import Device
from ..driver.launch.code import Code
from ..driver.launch.kernel import Kernel
from ..driver.launch.module import Module, compile_module, load_images
from . import sources
from .dtypes import described, dtype_of
from .variables import Initial, changed_values, initial_values, set_values, symbols_of

_MOST_KEPT = 32


class _Fixed(NamedTuple):
    """What is the same each time that a module is pickled."""

    source: bytes | None
    images: list[tuple[str, bytes, dict[str, str]]]
    initial: Initial | None


_fixed = weakref.WeakKeyDictionary[Code, _Fixed]()


class Unpickled:
    """A device's latest modules that have no variables. A kernel may come with every task."""

    def __init__(self, port: Port) -> None:
        self.lock = threading.RLock()
        self.modules = OrderedDict[bytes, Module]()


def code_fields(code: Code) -> dict[str, Any]:
    port, origin = code.port, code.origin
    if (fixed := _fixed.get(code)) is None:
        bundle = sources.bundle_of(origin)
        source = bundle and zlib.compress(json.dumps(bundle).encode())
        fixed = _Fixed(source or None, list(map(_image_fields, origin.images)), None)
    if fixed.initial is None:
        if symbols := symbols_of(code):
            port.refuse_capture("pickling a module that has variables")
        fixed = _fixed[code] = fixed._replace(initial=initial_values(code, symbols))
    values = changed_values(code, fixed.initial or {})
    return {"source": fixed.source, "images": fixed.images, "variables": values}


def restore_code(source: bytes | None, images: list[Any], variables: dict[str, bytes]) -> Module:
    device = default_device()
    kept, key = device._port.parts[Unpickled], _key(source, images)
    # Held while it loads, so that threads which get the same kernel at once compile it once.
    with kept.lock:
        module = kept.modules.pop(key, None)
        if module is None:
            module = _loaded(device, source, images)
            _fixed[module._code] = _Fixed(source, images, None)
            if symbols_of(module._code) or variables:
                set_values(module, variables)
                return module
        kept.modules[key] = module
        if len(kept.modules) > _MOST_KEPT:
            kept.modules.popitem(last=False)
    return module


def module_fields(module: Module) -> dict[str, Any]:
    """A module and its kernels refer to one `Code`, so they are one module when unpickled."""
    return {"code": module._code}


def restore_module(code: Module) -> Module:
    return code


def kernel_fields(kernel: Kernel) -> dict[str, Any]:
    signature = None if kernel._declared is None else list(map(_type_of, kernel._declared))
    return {"code": kernel._typed.code, "name": kernel.name, "signature": signature}


def restore_kernel(code: Module, name: str, signature: list[Any] | None) -> Kernel:
    if signature is None:
        return code[name]
    types = [each if isinstance(each, str) else dtype_of(each["dtype"]) for each in signature]
    return code[name].with_signature(*types)


def _type_of(given: Any) -> str | dict[str, Any]:
    return given if isinstance(given, str) else {"dtype": described(np.dtype(given))}


def _image_fields(image: Image) -> tuple[str, bytes, dict[str, str]]:
    """PTX if there is any, since that also runs on later GPUs and on the mock."""
    if image.ptx is None:
        return image.name, zlib.compress(image.data), {}
    return image.name, zlib.compress(image.ptx.encode("utf-8", "replace")), image.symbols


def _image_of(name: str, data: bytes, symbols: dict[str, str]) -> Image:
    image = read_image(zlib.decompress(data))
    return replace(image, name=name, symbols=symbols or image.symbols)


def _key(source: bytes | None, images: list[Any]) -> bytes:
    digests = [(name, hashlib.sha256(data).digest(), symbols) for name, data, symbols in images]
    return hashlib.sha256(
        ascii((hashlib.sha256(source or b"").digest(), digests)).encode()
    ).digest()


def _loaded(device: Device, source: bytes | None, images: list[Any]) -> Module:
    port, refusal = device._port, None
    if source is not None:
        texts, settings = sources.unpacked(json.loads(zlib.decompress(source)))
        try:
            return compile_module(port, texts, **settings)
        except (CompileError, LibraryNotFound) as error:
            refusal = error
    try:
        return load_images(port, tuple(_image_of(*each) for each in images))
    except GpuRuntimeError as error:
        what = f"{' + '.join(name for name, *_ in images)}, which was unpickled for {device!r}"
        if refusal is None:
            error.add_note(
                f"That is {what}. Its pickle holds no source: a cubin needs its own kind of GPU, "
                "and PTX that kind or a later one."
            )
            raise
        refusal.add_note(f"That is {what}. The PTX in its pickle does not load either: {error}")
        raise refusal from None
