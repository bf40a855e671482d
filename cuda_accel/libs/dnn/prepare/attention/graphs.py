"""The graphs that cuDNN recognises as fused attention.

Its engines match these operations one by one, in this arrangement and with these types between
them. A graph that merely computes the same thing gets a slower kernel or none.
"""

from __future__ import annotations

import math

from .....core.layout import Layout, Shape
from ...._shared.dtypes import name_of
from ...actor.attention import Fused
from ...actor.graph import GraphBuilder, Tensor, Typed, data_type, described, node
from .problem import Problem

_SINGLE = "float32"


def forward(p: Problem, operands: tuple[Layout, ...], mask: Layout | None, save: bool) -> Fused:
    """`operands` are q, k, v and the output.

    The graph takes q, k, v, [mask], [seed, offset], the output, and [logsumexp].
    """
    g = _Builder(p)
    q, k, v = g.read(operands[0]), g.read_transposed(operands[1]), g.read(operands[2])
    g.declare_options(mask)
    output = g.write(operands[3])
    logsumexp = g.output(_SINGLE, p.rows) if save else g.virtual(_SINGLE, p.rows)

    scores = g.banded(g.scores(q, k))
    peak = g.reduce("MAX", scores, g.virtual(_SINGLE, p.rows))
    powers = g.pointwise("EXP", g.pointwise("SUB", scores, peak))
    total = g.reduce("ADD", powers, g.virtual(_SINGLE, p.rows))
    g.pointwise("ADD", peak, g.pointwise("LOG", total), out=logsumexp)
    weights = g.virtual(q.dtype, p.scores)
    if p.dropout_p:
        kept = g.pointwise("MUL", g.pointwise("DIV", powers, total), g.kept())
        g.pointwise("MUL", kept, g.number(1 / (1 - p.dropout_p)), out=weights)
    else:
        g.pointwise("DIV", powers, total, out=weights)
    g.matmul(weights, v, output)
    return g.finish()


def backward(p: Problem, operands: tuple[Layout, ...], mask: Layout | None, bounded: bool) -> Fused:
    """`operands` are q, k, v, the output, its gradient, and the gradients of q, k and v.

    The graph takes the first five, logsumexp, [mask], [seed, offset], the last three, and float32
    scratch in the shapes of logsumexp and q. If `bounded`, the numbers of queries and of keys
    follow, as an int32 for each batch.
    """
    g = _Builder(p)
    q, k, v = g.read(operands[0]), g.read_transposed(operands[1]), g.read_transposed(operands[2])
    output, d_output = g.read(operands[3]), g.read(operands[4])
    logsumexp = g.input(_SINGLE, p.rows)
    g.declare_options(mask)
    d_q, d_k, d_v = map(g.write, operands[5:])
    expected, d_q_sum = g.output(_SINGLE, p.rows), g.output(_SINGLE, q.shape)
    if bounded:
        g.queries, g.keys = (g.input("int32", (p.batch, 1, 1, 1)) for _ in range(2))

    kept = g.kept() if p.dropout_p else None
    boost = g.number(1 / (1 - p.dropout_p)) if kept else None
    products = g.pointwise("MUL", d_output, output, out=g.virtual(_SINGLE, output.shape))
    dots = g.reduce("ADD", products, g.virtual(_SINGLE, p.rows))
    g.pointwise("MUL", dots, g.number(1 - p.dropout_p), out=expected)

    scores = g.bounded(g.scores(q, k)) if bounded else g.scores(q, k)
    weights = g.pointwise("EXP", g.banded(g.pointwise("SUB", scores, logsumexp)))
    g.gather(g.times(weights, kept, boost), d_output, d_v)

    d_weights = g.times(g.pairs(d_output, v), kept)
    d_scores = g.times(g.pointwise("SUB", d_weights, expected), weights, boost, g.number(p.scale))
    g.gather(d_scores, q, d_k)
    g.matmul(d_scores, g.transposed(k, _SINGLE), d_q_sum, m=g.queries, k=g.keys)
    g.pointwise("IDENTITY", d_q_sum, out=d_q)
    return g.finish()


def _swapped(axes: Shape) -> Shape:
    return *axes[:2], axes[3], axes[2]


class _Builder(GraphBuilder):
    def __init__(self, problem: Problem) -> None:
        super().__init__()
        self._problem = problem
        self._numbers: list[float] = []
        self._mask: Tensor | None = None
        self._stream: tuple[Tensor, ...] = ()
        #: The lengths, where the graph is told them.
        self.queries: Tensor | None = None
        self.keys: Tensor | None = None

    def read(self, layout: Layout) -> Tensor:
        return self.input(*described(layout))

    def read_transposed(self, layout: Layout) -> Tensor:
        dtype, shape, strides = described(layout)
        return self.input(dtype, _swapped(shape), _swapped(strides))

    def write(self, layout: Layout) -> Tensor:
        return self.output(*described(layout))

    def declare_options(self, mask: Layout | None) -> None:
        if mask:
            # The backward engines misread a mask with one row for all queries, but not a row
            # that a stride of zero repeats.
            dtype, shape, strides = described(mask)
            row_step = strides[2] if shape[2] > 1 else 0
            rows = *shape[:2], self._problem.queries, shape[3]
            self._mask = self.input(dtype, rows, (*strides[:2], row_step, strides[3]))
        if self._problem.dropout_p:
            self._stream = tuple(self.input("int64", (1, 1, 1, 1)) for _ in range(2))

    def number(self, value: float, dtype: str = _SINGLE) -> Tensor:
        self._numbers.append(value)
        return self.value(dtype, 4)

    def finish(self) -> Fused:
        return Fused(self.build(), tuple(self._numbers))

    def matmul(
        self, a: Tensor, b: Tensor, out: Tensor,
        m: Tensor | None = None, n: Tensor | None = None, k: Tensor | None = None,
    ) -> Tensor:  # fmt: skip
        how = node("MATMUL", COMP_TYPE=data_type(_SINGLE))
        self.add(
            "MATMUL", ADESC=a, BDESC=b, CDESC=out, DESC=how,
            GEMM_M_OVERRIDE_DESC=m, GEMM_N_OVERRIDE_DESC=n, GEMM_K_OVERRIDE_DESC=k,
        )  # fmt: skip
        return out

    def reduce(self, mode: str, x: Tensor, out: Tensor) -> Tensor:
        operator = Typed("REDUCTION_OPERATOR_TYPE", f"REDUCE_TENSOR_{mode}")
        how = node("REDUCTION", OPERATOR=operator, COMP_TYPE=data_type(_SINGLE))
        self.add("REDUCTION", XDESC=x, YDESC=out, DESC=how)
        return out

    def transposed(self, x: Tensor, dtype: str) -> Tensor:
        out = self.virtual(dtype, _swapped(x.shape), _swapped(x.strides))
        self.add("RESHAPE", XDESC=x, YDESC=out)
        return out

    def times(self, x: Tensor, *factors: Tensor | None) -> Tensor:
        for factor in filter(None, factors):
            x = self.pointwise("MUL", x, factor)
        return x

    def pairs(self, per_query: Tensor, per_key: Tensor) -> Tensor:
        """The dot product of each query's row with each key's column."""
        out = self.virtual(_SINGLE, self._problem.scores)
        return self.matmul(per_query, per_key, out, m=self.queries, n=self.keys)

    def gather(self, weights: Tensor, per_query: Tensor, out: Tensor) -> None:
        """For each key, a weighted sum over the queries of all the heads that share it."""
        p, dtype = self._problem, name_of(self._problem.dtype)
        grouped = p.heads != p.key_heads
        per_head = self.virtual(dtype, (p.batch, p.heads, *out.shape[2:])) if grouped else out
        left = self.transposed(weights, dtype)
        self.matmul(left, per_query, per_head, m=self.keys, k=self.queries)
        if grouped:
            self.reduce("ADD", per_head, out)

    def kept(self) -> Tensor:
        """One where dropout keeps a weight, and zero elsewhere."""
        out, (seed, offset) = self.virtual(_SINGLE, self._problem.scores), self._stream
        how = node(
            "RNG",
            DISTRIBUTION=Typed("RNG_DISTRIBUTION", "RNG_DISTRIBUTION_BERNOULLI"),
            BERNOULLI_DIST_PROBABILITY=1.0 - self._problem.dropout_p,
        )
        self.add("RNG", YDESC=out, SEED=seed, OFFSET_DESC=offset, DESC=how)
        return out

    def scores(self, q: Tensor, k: Tensor) -> Tensor:
        scores = self.times(self.pairs(q, k), self.number(self._problem.scale))
        return self.pointwise("ADD", scores, self._mask) if self._mask else scores

    def banded(self, x: Tensor) -> Tensor:
        before, after = self._problem.before, self._problem.after
        if after is not None:
            query, key = self._positions(x, "int32", _SINGLE)
            if after:
                query = self._typed("int32", "ADD", query, self.number(after, "int32"))
            x = self._hidden_unless(x, self._typed("bool", "CMP_GE", query, key))
        if before is not None:
            query, key = self._positions(x, _SINGLE, _SINGLE)
            key = self.pointwise("ADD", key, self.number(before + 1))
            x = self._hidden_unless(x, self._typed("bool", "CMP_GT", key, query))
        return x

    def bounded(self, x: Tensor) -> Tensor:
        query, key = self._positions(x, "int32", "int32")
        is_query = self._typed("bool", "CMP_LT", query, self.queries)
        is_key = self._typed("bool", "CMP_LT", key, self.keys)
        return self._hidden_unless(x, self._typed("bool", "LOGICAL_AND", is_query, is_key))

    def _positions(self, x: Tensor, dtype: str, compute: str) -> list[Tensor]:
        return [
            self.pointwise(
                "GEN_INDEX", x, out=self.virtual(dtype, x.shape), compute=compute, AXIS=a
            )
            for a in (2, 3)
        ]

    def _typed(self, dtype: str, mode: str, x: Tensor, b: Tensor | None) -> Tensor:
        return self.pointwise(mode, x, b, compute=dtype)

    def _hidden_unless(self, x: Tensor, visible: Tensor) -> Tensor:
        return self.pointwise("BINARY_SELECT", x, self.number(-math.inf), visible)
