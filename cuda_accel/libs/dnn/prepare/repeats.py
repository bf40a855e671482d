"""Remembers cuDNN's calls and its generated layers, under keys made from their options."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Hashable
from types import FunctionType
from typing import Any, TypeVar

import numpy as np

from ....actors.port import Port
from ....core.buffer import GpuBuffer
from ....core.layout import Layout
from ....driver.session.replay import Launch, Prepared, Replays, Routine
from ....tensor import modules
from ..actor import DnnActor
from ..actor.graph import ALIGNMENT, Graph

T = TypeVar("T")

_MOST_TOKENS = 1024
_IMMUTABLE = (int, float, str, frozenset, FunctionType, np.number, np.bool_, type(None))


class _Token:
    """Stands for some options in a key. Raises TypeError for those that cannot be remembered."""

    __slots__ = ("tuples",)

    def __init__(self, *options: Any) -> None:
        #: By position. Equal tuples find this token whatever their items' types.
        self.tuples = tuple((at, x) for at, x in enumerate(options) if isinstance(x, tuple) and x)
        for option in options:
            if isinstance(option, tuple):
                _check_whole(option)
            # A buffer or a tensor of one element hashes by identity, whatever it holds.
            elif not isinstance(option, _IMMUTABLE):
                raise TypeError


def _check_whole(items: tuple[Any, ...]) -> None:
    for item in items:
        if type(item) is not int and item is not None:
            if isinstance(item, tuple):
                _check_whole(item)
            elif not isinstance(item, np.integer):
                raise TypeError


class Repeats(Replays):
    def __init__(self, port: Port) -> None:
        super().__init__(port)
        # Typed, since a float would find the entry of an equal int.
        self._token = functools.lru_cache(_MOST_TOKENS, typed=True)(_Token)

    def call(
        self, usual: Callable[..., T], args: tuple[Any, ...], out: Any, options: tuple[Any, ...]
    ) -> T:
        """`usual(cold, *args, out, *options)`, or the replay that an earlier one left.

        Calls are alike if their `options` are equal, and their `args` and `out` have the same
        layouts or are of the same other types. So one of the options must name the layer.
        Tuples among them hold sizes, and a frozenset holds names with bools.
        """
        try:
            if len(args) == 1:
                kinds = args[0]._layout
            else:
                kinds = tuple([a._layout if type(a) is GpuBuffer else type(a) for a in args])
            token = self._token(*options)
            for at, known in token.tuples:
                if options[at] is not known:
                    _check_whole(options[at])
            key = kinds, None if out is None else out._layout, token
        except (AttributeError, TypeError):
            if list in map(type, options):
                frozen = tuple(tuple(each) if type(each) is list else each for each in options)
                return self.call(usual, args, out, frozen)
            return usual(ColdCall(self._port, self, None, args), *args, out, *options)
        replay = self.get(key)
        if replay and (result := replay(args, out)) is not None:
            return result  # type: ignore[return-value]
        return usual(ColdCall(self._port, self, key, args), *args, out, *options)


class ColdCall:
    """A call that goes the usual way. If all its work was one operation on its buffers as they
    lie, with one result, it can then say how to do that again."""

    __slots__ = ("_args", "_key", "_repeats", "port")

    def __init__(self, port: Port, repeats: Repeats, key: Hashable, args: tuple[Any, ...]) -> None:
        self.port = port
        self._args = args
        self._repeats = repeats
        self._key = key

    def unremembered(self) -> ColdCall:
        """One that leaves no replay."""
        return ColdCall(self.port, self._repeats, None, self._args)

    def remember_kernel(
        self, name: str, source: str, entry: str, geometry: bytes, tail: bytes, result: Layout,
        inputs: int,
    ) -> None:  # fmt: skip
        """For a call whose `args` are so many buffers, and then 64-bit words or None."""
        session = self._repeats.wanted(self._key, DnnActor) if self._key else None
        if session and (kernel := modules.loaded(session, source, entry)):
            places = [k for k in range(inputs, len(self._args)) if self._args[k] is not None]
            count = inputs + 1 + len(places)
            sizes = (8,) * count + (len(tail),)
            launch = Launch(kernel.handle, kernel.module, geometry, f"<{count}Q", tail, sizes)
            words = [operator.itemgetter(k) for k in places]
            self._remember(name, launch, tuple(range(inputs)), result, words)

    def remember_routine(self, name: str, routine: Routine, result: Layout) -> None:
        """For a call with no `out`, whose `args` are buffers or None."""
        if self._key:
            inputs = tuple(i for i, arg in enumerate(self._args) if arg is not None)
            self._remember(name, routine, inputs, result, ())

    def remember_graph(
        self, name: str, graph: Graph, numbers: tuple[float, ...], result: Layout
    ) -> None:
        """The same for one of cuDNN's graphs, which takes `numbers` after its addresses."""
        self.remember_routine(name, Routine(_repeat, (graph, numbers)), result)

    def _remember(
        self, name: str, work: Launch | Routine, inputs: tuple[int, ...], result: Layout, words: Any
    ) -> None:
        masks = (ALIGNMENT - 1,) * (len(inputs) + 1)
        call = Prepared(name, DnnActor, work, inputs, result, words, masks)
        self._repeats.remember(self._key, call)


def _repeat(actor: DnnActor, job: tuple[Graph, tuple[float, ...]], ends: tuple[int, ...]) -> bool:
    return actor.repeat(job[0], ends + job[1])
