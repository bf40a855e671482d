"""`fuse`: one kernel from a Python function of operators and ufuncs."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from ..core.buffer import GpuBuffer
from ..core.pickles import reduced
from ..core.varying import Varying
from ..driver.session.actor import Actor
from .base import TensorPart
from .guards import Guard, Wrapper, guard_for
from .modules import TensorActor
from .planning import Formula
from .purity import fingerprint
from .retracing import Extend, Formulas
from .tracing import Tracer, as_number, trace_function

# Host arrays and lists are not fixed, so that they get the advice to upload them.
_OPERANDS = (GpuBuffer, float, int, Tracer, complex, np.generic, np.ndarray, list)
_REFUSED = (GpuBuffer, Tracer, np.ndarray, list, dict, set)
_PLAIN = frozenset((float, int, complex, Varying))
_MOST_SIGNATURES = 1024
#: For one signature. A flag that goes to and fro finds its earlier trace.
_MOST_VARIANTS = 4

#: A trace, which serves for as long as its guard passes. A plain tuple is the quickest to unpack.
_Variant = tuple[Guard, Formula, Extend | None]


def fuse(function: Callable[..., Any]) -> Fused:
    """Make one kernel of a function of operators, NumPy's ufuncs, `where`, `clip` and `astype`.

    The function returns a value or a tuple of them, and each may end in a reduction. Call it with
    buffers and numbers, and with `out=` if you wish. It is traced for each set of dtypes and each
    value of its other arguments, such as bools, strings and tuples, and again whenever a global,
    an attribute or anything else that it reads may have changed.

    The last four traces are kept, and they keep no object alive. A number that it reads becomes a
    kernel parameter once it has changed. It is traced at every call if it uses `random`, a clock,
    `getattr`, `__getattr__`, `super`, `try`, `with`, `import` or an extension module's object,
    assigns to a global or an attribute, or reads many hundreds of values.

    One kernel computes all results of one shape, and up to four reductions over the same axes. For
    several results, `out` is a tuple with a buffer or None for each. The limits are 10,000 steps
    and 4 KiB of parameters, which is about 250 contiguous buffers.
    """
    if not callable(function):
        raise TypeError(f"fuse takes a function, not {type(function).__name__}")
    return Fused(function)


class Fused(Wrapper):
    """What `fuse` returns. It serves any device, and any thread may call it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._name = str(getattr(function, "__name__", "fused"))
        self._formulas = Formulas(self._name)
        #: By signature, the latest first. That of a call with only operands is just their kinds.
        self._variants: dict[Hashable, tuple[_Variant, ...]] = {}
        #: By signature, how many calls in a row have found no guard.
        self._unguarded: dict[Hashable, int] = {}

    def __call__(self, /, *args: Any, out: Any = None, **kwargs: Any) -> Any:
        if not kwargs:
            # As `_run`, in the fewest steps.
            kinds, device = [], None
            for arg in args:
                if type(arg) is GpuBuffer:
                    kinds.append(arg._layout.dtype)
                    device = device or arg._device
                else:
                    kinds.append(type(arg))  # type: ignore[arg-type]
            for guard, formula, extend in self._variants.get(tuple(kinds), ()):
                if device and guard(self._function, args):
                    part = device._port.parts[TensorPart]
                    return part._evaluate(formula, extend(args) if extend else args, out)
        return self._run(TensorActor, args, kwargs, out)

    def __reduce__(self) -> str | tuple[Any, ...]:
        # Other processes have another `__main__`.
        name, module = getattr(self, "__qualname__", ""), self.__module__
        if module != "__main__" and getattr(sys.modules.get(module), name, None) is self:
            return name
        return reduced("fused", self)

    def __repr__(self) -> str:
        return f"<fused function {self._name}>"

    def _on(self, actor: type[Actor]) -> Callable[..., Any]:
        """The same function on another actor's stream, for that actor's front end."""
        return lambda *args, out=None, **kwargs: self._run(actor, args, kwargs, out)

    def _run(
        self, actor: type[Actor], args: tuple[Any, ...], kwargs: dict[str, Any], out: Any
    ) -> Any:
        values = (*args, *kwargs.values()) if kwargs else args
        for value in values:
            if isinstance(value, GpuBuffer):
                formula, operands = self._formula(values, tuple(kwargs))
                part = value._device._port.parts[TensorPart]
                return part._evaluate(formula, operands, out, actor)
        if out is None and any(isinstance(value, Tracer) for value in values):
            return self._function(*args, **kwargs)
        for value in values:
            if isinstance(value, tuple):
                self._hint(value)  # Says so if the buffers are in there.
        raise TypeError(f"{self._name} needs a GpuBuffer among its arguments: see dev.upload")

    def _bind(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Formula, tuple[Any, ...], Any]:
        """The formula for this call, its operands, and `out`."""
        out = kwargs.pop("out", None)
        return *self._formula((*args, *kwargs.values()), tuple(kwargs)), out

    def _formula(
        self, values: tuple[Any, ...], keywords: tuple[str, ...]
    ) -> tuple[Formula, tuple[Any, ...]]:
        """`values` are the arguments, of which the last have these keywords."""
        found: list[Any] = []
        kinds: list[Any] = []
        for value in values:
            if isinstance(value, GpuBuffer):
                found.append(value)
                kinds.append(value._layout.dtype)
            elif type(value) in _PLAIN or isinstance(value, Tracer):
                found.append(value)
                kinds.append(value.__class__)
            elif isinstance(value, _OPERANDS) and type(value) is not bool:
                found.append(as_number(value, f"argument {len(found) + 1} of {self._name}"))
                kinds.append(type(found[-1]))
            else:
                marks = fingerprint(value)
                kinds.append((False, self._hint(value)) if marks is None else (True, marks))
        operands = tuple(found)
        signature = (*kinds, keywords) if keywords else tuple(kinds)
        for guard, formula, extend in self._variants.get(signature, ()):
            if guard(self._function, values):
                return formula, extend(operands) if extend else operands
        if any(kind is Tracer for kind in kinds):
            return Formula(self._name, self._of_operands(values, keywords, kinds)), operands
        formula, extend = self._trace(signature, values, keywords, kinds)
        return formula, extend(operands) if extend else operands

    def _hint(self, value: Any) -> int:
        """Where to look for a mutable argument's traces. Only a guard says whether one serves."""
        if isinstance(value, tuple):
            return hash(tuple(map(self._hint, value)))
        if isinstance(value, _REFUSED):
            raise TypeError(
                f"{self._name} cannot take this {type(value).__name__}: pass each buffer or number "
                "as an argument of its own, and other values in tuples or as attributes"
            )
        try:
            return hash(value)
        except TypeError:
            return id(value)

    def _trace(
        self,
        signature: Hashable,
        values: tuple[Any, ...],
        keywords: tuple[str, ...],
        kinds: Sequence[Any],
    ) -> tuple[Formula, Extend | None]:
        if len(self._variants) + len(self._unguarded) >= _MOST_SIGNATURES:
            self._variants.clear()
            self._unguarded.clear()
        fixed = {k: kind for k, kind in enumerate(kinds) if type(kind) is tuple}
        guard, calls = None, self._unguarded.get(signature, 0)
        # Ever more seldom, but not never: a first call may only have had a cache to fill.
        if not calls & (calls - 1):
            mutable = [k for k, (exact, _) in fixed.items() if not exact]
            guard = guard_for(self._function, values, mutable)
        traced_kinds = [kind for kind in kinds if type(kind) is not tuple]
        traced = trace_function(self._of_operands(values, keywords, kinds), traced_kinds)
        exact_marks = tuple([marks for exact, marks in fixed.values() if exact])
        formula, extend = self._formulas.of(traced, len(traced_kinds), exact_marks)
        # A function that changes what it reads must run again, even if that is changed back.
        if guard and guard(self._function, values):
            earlier = self._variants.get(signature, ())[: _MOST_VARIANTS - 1]
            self._variants[signature] = (guard, formula, extend), *earlier
            self._unguarded.pop(signature, None)
        else:
            self._unguarded[signature] = calls + 1
        return formula, extend

    def _of_operands(
        self, values: tuple[Any, ...], keywords: tuple[str, ...], kinds: Sequence[Any]
    ) -> Callable[..., Any]:
        """The function, with its fixed arguments filled in."""

        def function(*operands: Any) -> Any:
            rest, pairs = iter(operands), zip(values, kinds, strict=True)
            args = [value if type(kind) is tuple else next(rest) for value, kind in pairs]
            first = len(args) - len(keywords)
            return self._function(*args[:first], **dict(zip(keywords, args[first:], strict=True)))

        return function
