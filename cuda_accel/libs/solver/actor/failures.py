"""Turns LAPACK's `info` into exceptions."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ....core.errors import LibraryError, LinAlgError
from ....core.layout import Shape


class Failure(NamedTuple):
    """What a positive `info` means."""

    #: It may mention the stack's `member`, an `order`, which is `info`, and its `index` from 0.
    message: str
    kind: type[Exception] = LinAlgError
    #: The orders up to this one mean that there was no convergence instead.
    offset: int = 0

    def error(self, call: str, info: int, batch: Shape) -> Exception:
        if info < 0:
            return LibraryError(f"{call}: parameter {-info} of a C call was refused")
        if info <= self.offset:
            return NO_CONVERGENCE.error(call, info, batch)
        order = info - self.offset
        member = f"[{', '.join(map(str, batch))}]" if batch else ""
        message = f"{call}: " + self.message.format(member=member, order=order, index=order - 1)
        if self.kind is not LinAlgError:
            return self.kind(message)
        return LinAlgError(message, order - 1 if "{index}" in self.message else None, batch)


def member_index(member: int, members: int, batch: Shape, own: Shape) -> Shape:
    """Where a member of the call's `batch` is in the stack `own`, which broadcasts to it."""
    index = np.unravel_index(member, batch) if members > 1 else (0,) * len(batch)
    return tuple(map(int, index[len(batch) - len(own) :]))


def indefinite(name: str, offset: int = 0) -> Failure:
    cause = "pivot {index} is not positive, so its leading {order} by {order} block is not either"
    return Failure(f"{name}{{member}} is not positive definite: {cause}", offset=offset)


def zero_diagonal(name: str) -> Failure:
    return Failure(f"{name}{{member}} is singular: diagonal element {{index}} is zero")


SINGULAR = Failure("a{member} is singular: pivot {index} is zero")
LOST_DIGITS = Failure("a pivot of a{member} has lost too many digits")
NO_CONVERGENCE = Failure("the iteration did not converge for a{member}")
NOT_FINITE = Failure("the input{member} holds an infinity or a NaN")
BAD_PIVOT = Failure("element {index} of piv{member} is no row of lu, counted from 0", ValueError)
