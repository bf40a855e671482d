"""All that a jitted function can read: its buffers and numbers, and what must stay as it is.

It is the walk of `tensor/guards.py`, which here accepts any buffer of the same layout, and any
number of the same type among the arguments.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import types
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..core.buffer import GpuBuffer
from ..core.layout import Layout
from ..core.memory import Block, Value
from ..core.varying import Tape, can_vary
from ..device import Device
from ..tensor.attributes import FIELDS, MISSING, inherited, is_generated, stored
from ..tensor.bytecode import Reads, Unbounded
from ..tensor.guards import UNREACHABLE, Walk, Wrapper
from ..tensor.purity import fingerprint

_ROOT = __name__.partition(".")[0]
_NUMPY_MAKERS = frozenset(map(id, (
    np.zeros, np.ones, np.empty, np.full, np.eye, np.identity, np.indices, np.tri, np.asanyarray,
    np.ascontiguousarray, np.asfortranarray, np.broadcast_shapes, np.fft.fftfreq, np.fft.rfftfreq,
    np.triu_indices, np.tril_indices, np.diag_indices, np.hanning, np.hamming, np.blackman, np.s_,
)))  # fmt: skip
_KEYS = (str, int)
# What is made anew each time that it is looked up.
_FLEETING = (types.MethodType, types.BuiltinMethodType, np.generic)

_SOURCE = """
def call(function, args):
    try:
        {checks}
    except Exception:
        return False
    {rest}
"""


def same_layout(one: Layout, other: Layout) -> bool:
    """Equal layouts are usually one object, but only the latest few thousand are kept so."""
    return (one.shape, one.strides, one.form) == (other.shape, other.strides, other.form)


class Inputs(Walk):
    """Raises `Unbounded` if only calling the function can tell what it reads."""

    _most_lines = 50_000
    _unreachable = UNREACHABLE - {"__setattr__"}

    def __init__(self, function: Any, args: Sequence[Any], numbers_vary: bool) -> None:
        super().__init__()
        #: By their variables in the generated code.
        self.buffers: dict[str, GpuBuffer] = {}
        self.numbers: dict[str, Any] = {}
        self.devices: dict[Device, None] = {}
        #: This package's objects that it uses, and the blocks that they have.
        self.objects: list[Any] = []
        self.held: set[Block] = set()
        self._numbers_vary, self._tells_apart = numbers_vary, False
        self._stored_names: set[str] = set()
        self._by_place: dict[tuple[int, Any], int] = {}
        for position, value in enumerate(args):
            self._argument(f"args[{position}]", value, (id(args), position))
        self.reach("function", function)
        try:
            self._complete()
            self._require_absence()
        except (ReferenceError, AttributeError, TypeError) as error:
            raise Unbounded(f"it reads what cannot be watched ({error})") from None
        if self._tells_apart and len(self.buffers) > 1:
            ids = ", ".join(f"id({at})" for at in self.buffers)
            self._require(f"len({{{ids}}}) == {len(self.buffers)}")
        self._look = functools.partial(self.compiled(["return locals()"]), function, args)
        self._values = self._look()
        if not self._values:
            raise Unbounded("what it reads changed while that was being listed")

    def compiled(self, rest: Sequence[str], **names: Any) -> Any:
        """A function of the function and its arguments: False if a check fails, or else `rest`."""
        checks = "\n        ".join(self._lines)
        source = _SOURCE.format(checks=checks, rest="\n    ".join(rest))
        namespace = self._namespace() | names
        exec(compile(source, "<cuda_accel jit>", "exec"), namespace)
        return namespace.pop("call")

    def _namespace(self) -> dict[str, Any]:
        return {f"c{k}": value for k, value in enumerate(self._constants)} | {
            "fingerprint": fingerprint,
            "same_layout": same_layout,
            "FunctionType": types.FunctionType,
            "MethodType": types.MethodType,
            "GpuBuffer": GpuBuffer,
            "Value": Value,
        }

    def constant(self, value: Any) -> str:
        return self._constant(value)

    def variables_by_id(self) -> dict[int, str]:
        """Of the mutable objects."""
        return {key: at for key, (at, _) in self._seen.items()}

    def is_as_it_was(self) -> bool:
        now = self._look()
        return bool(now) and all(now[at] is value for at, value in self.buffers.items())

    def changes(self) -> Iterator[tuple[str, Any]]:
        """Each place that holds another object than it did, as an expression, and that object."""
        scope = self._namespace() | self._values
        for expression, at in list(self._variables.items()):
            if at[0] != "v" or expression.startswith(("[", "type(", "args[")):
                continue
            was, now = scope[at], MISSING
            with contextlib.suppress(LookupError, AttributeError, ValueError):
                now = eval(expression, scope)
            fleeting = isinstance(was, _FLEETING) or type(was) is np.ndarray
            if not (now is was or now is MISSING or (fleeting and _alike(was, now))):
                yield expression, now

    def assign(self, expression: str, value: Any = MISSING) -> None:
        """By default, what was there at first."""
        scope = self._namespace() | self._values
        scope["value"] = scope[self._variables[expression]] if value is MISSING else value
        exec(f"{expression} = value", scope)

    @contextlib.contextmanager
    def standing_in(self, args: Sequence[Any], tape: Tape) -> Iterator[list[Any]]:
        """The arguments with stand-ins for their numbers. Lists and dicts hold them meanwhile."""
        undo: list[tuple[Any, Any, Any, Any]] = []

        def replaced(value: Any, place: tuple[int, Any]) -> Any:
            if (index := self._by_place.get(place)) is None:
                return value
            if index >= 0:
                return tape.stand_in(index)
            parts = [(key, old, replaced(old, (id(value), key))) for key, old in _items(value)]
            if not (changed := [part for part in parts if part[1] is not part[2]]):
                return value
            if isinstance(value, tuple):
                return tuple.__new__(type(value), [new for *_, new in parts])
            for key, old, new in changed:
                undo.append((value, key, old, new))
                value[key] = new
            return value

        try:
            yield [replaced(value, (id(args), k)) for k, value in enumerate(args)]
        finally:
            for holder, key, old, new in undo:
                with contextlib.suppress(LookupError):
                    if holder[key] is new:
                        holder[key] = old

    def _argument(self, expression: str, value: Any, place: tuple[int, Any]) -> None:
        """`place` is the `id` of its container, and its key there."""
        kind = type(value)
        if can_vary(value) and self._numbers_vary:
            at = self._variable(expression)
            self._require(f"type({at}) is {self._constant(kind)}")
            self._by_place[place], self.numbers[at] = len(self.numbers), value
        elif (
            _is_plain(value)
            and id(value) not in self._seen
            and (id(value), 0) not in self._by_place
        ):
            at = self._variable(expression)
            self._by_place[place] = -1
            if not isinstance(value, tuple):
                self._seen[id(value)] = at, value
                self._alike.setdefault(kind, []).append(at)
            self._require_same(f"type({at})", kind)
            for key, item in self._parts(at, value):
                self._argument(f"{at}[{self._key(key)}]", item, (id(value), key))
        elif kind is GpuBuffer:
            self._visit(self._variable(expression), value)
        else:
            self.reach(expression, value)

    def _parts(self, at: str, value: Any) -> list[tuple[Any, Any]]:
        if type(value) is dict:
            self._require(f"[*{at}] == {self._constant(list(value))}")
        else:
            self._require(f"len({at}) == {len(value)}")
        return _items(value)

    def _contents(self, at: str, value: Any) -> None:
        if _is_plain(value):
            for key, item in self._parts(at, value):
                self.reach(f"{at}[{self._key(key)}]", item)
        else:
            super()._contents(at, value)

    def _visit(self, at: str, value: Any) -> None:
        kind = type(value)
        if kind is GpuBuffer and id(value) not in self._seen:
            self._buffer(at, value)
        elif _is_stateless(value):
            self._require(f"{at} is {self._constant(value)}")
        elif _is_ours(kind) and kind is not GpuBuffer and not isinstance(value, Wrapper):
            self._our_object(at, value)
        else:
            super()._visit(at, value)

    def _buffer(self, at: str, buffer: GpuBuffer) -> None:
        if buffer.is_stale():
            raise Unbounded  # The plain function says so, if it uses that buffer.
        self._seen[id(buffer)] = at, buffer
        self.buffers[at], self.devices[buffer._device] = buffer, None
        layout = self._constant(buffer._layout)
        self._require(f"type({at}) is GpuBuffer")
        self._require(f"{at}._layout is {layout} or same_layout({at}._layout, {layout})")
        if not buffer.shape:
            self._require(f"isinstance({at}._allocation, Value) is {buffer._is_scalar()}")

    def _our_object(self, at: str, value: Any) -> None:
        """Its methods record their work like any other call."""
        self._require_same(at, value)
        self.objects.append(value)
        port = getattr(value, "_port", None) or getattr(value, "_owner", None)
        if port := port or getattr(getattr(value, "_code", None), "port", None):
            self.devices[port.device] = None
        for part in (*gc.get_referents(value), *getattr(value, "__dict__", {}).values()):
            if type(part) is GpuBuffer:
                self.held.add(part._allocation.peek())

    def _function(self, at: str, function: types.FunctionType) -> None:
        code = function.__code__
        if not (code.co_qualname.startswith("__create_fn__") and code.co_name == "__init__"):
            super()._function(at, function)
            return
        # A dataclass's, which sets its fields, and calls their factories and `__post_init__`.
        self._require(f"{at}.__code__ is {self._constant(code)}")
        for k, name in enumerate(code.co_freevars):
            if "dflt" in name and function.__closure__:
                self.reach(
                    f"{at}.__closure__[{k}].cell_contents", function.__closure__[k].cell_contents
                )

    def _assigns(self, at: str, function: types.FunctionType, reads: Reads) -> None:
        self._tells_apart |= reads.tells_apart
        self._names.update(dict.fromkeys(reads.stored_attributes))
        self._stored_names.update(reads.stored_attributes)
        for store in reads.stores:
            self.reach(*self._load(at, function, store))

    def _object(self, at: str, value: Any) -> None:
        super()._object(at, value)
        if type(value) is property:
            self.reach(f"{at}.fset", value.fset)

    def _method(self, at: str, kind: type, name: str) -> None:
        if name == "__new__" and "_fields" in vars(kind) and kind.__bases__ == (tuple,):
            return  # A named tuple's only makes the tuple.
        # A frozen dataclass's only refuses.
        if not (name == "__setattr__" and is_generated(kind, inherited(kind, name))):
            super()._method(at, kind, name)

    def _require_absence(self) -> None:
        """A call that adds an attribute must not pass for one that changes nothing."""
        for at, value in self._holders:
            for name in sorted(self._stored_names):
                if hasattr(value, "__dict__") and name not in vars(value):
                    self._require(f"{self._key(name)} not in {at}.__dict__")
                if (
                    isinstance(inherited(type(value), name), FIELDS)
                    and stored(value, name) is MISSING
                ):
                    self._require(f"not hasattr({at}, {self._key(name)})")


def _items(container: Any) -> list[tuple[Any, Any]]:
    return list(container.items() if type(container) is dict else enumerate(container))


def _is_plain(value: Any) -> bool:
    """A list, a dict with simple keys, or a tuple that is no more than that or a named one."""
    kind = type(value)
    if kind is dict:
        return all(type(key) in _KEYS for key in value)
    return kind in (list, tuple) or is_named_tuple(kind)


def is_named_tuple(kind: type) -> bool:
    """One with no methods of the user's."""
    added = (each for name, each in vars(kind).items() if name[0] != "_")
    is_bare = kind.__bases__ == (tuple,) and "_fields" in vars(kind)
    return is_bare and all(isinstance(each, FIELDS) for each in added)


def _alike(was: Any, now: Any) -> bool:
    if type(was) is np.ndarray:
        return type(now) is np.ndarray and was.__array_interface__ == now.__array_interface__
    return type(now) is type(was) and (fingerprint(was) == fingerprint(now)) and bool(was == now)


def _is_ours(kind: type) -> bool:
    return str(kind.__module__).partition(".")[0] == _ROOT


def _is_stateless(value: Any) -> bool:
    """NumPy's functions that read nothing but their arguments, and this package's names."""
    kind = type(value)
    if kind is types.ModuleType:
        return bool(value.__name__.partition(".")[0] == _ROOT)
    if kind is types.FunctionType and str(value.__globals__.get("__name__")).startswith(
        f"{_ROOT}."
    ):
        return True
    if kind is type(np.sum):
        return not value.__name__.startswith("save")
    return id(value) in _NUMPY_MAKERS or (kind is type and _is_ours(value))
