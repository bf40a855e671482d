"""Fused functions that cannot be found by name, by the function that they were made from."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..tensor.fusion import Fused


def fused_fields(fused: Fused) -> dict[str, Any]:
    return {"function": fused._function}


def restore_fused(function: Callable[..., Any]) -> Fused:
    return Fused(function)
