"""The options of `open_device`, checked once."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .protocols import CompletionStrategy


@dataclass(frozen=True)
class RestartPolicy:
    """An actor may be restarted `max_restarts` times in any `window` seconds."""

    max_restarts: int = 3
    window: float = 60.0

    def __post_init__(self) -> None:
        if self.max_restarts < 0 or not self.window > 0:
            raise ValueError(f"need max_restarts >= 0 and window > 0, not {self}")


@dataclass(frozen=True)
class DeviceOptions:
    dispatch: str = "auto"
    completion: str | CompletionStrategy = "blocking"
    streams: str = "per_actor"
    mailbox_size: int = 1024
    restarts: RestartPolicy = field(default_factory=RestartPolicy)
    synchronous: bool = False
    nvtx: bool = False

    def __post_init__(self) -> None:
        _one_of("dispatch", self.dispatch, "auto", "worker")
        _one_of("streams", self.streams, "per_actor", "pooled", "single")
        if not hasattr(self.completion, "wait"):
            _one_of("completion", self.completion, "blocking", "polling")
        if not isinstance(self.mailbox_size, int) or self.mailbox_size < 1:
            raise ValueError(f"mailbox_size must be a positive int, not {self.mailbox_size!r}")
        if not isinstance(self.restarts, RestartPolicy):
            raise TypeError(f"restarts must be a RestartPolicy, not {self.restarts!r}")


def _one_of(name: str, value: Any, *choices: str) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
