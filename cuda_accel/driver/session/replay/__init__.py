"""The one fast path: a call that has been made before, queued again with no `KernelOp`."""

from .calls import Launch, Prepared, Replays, Routine, attempt

__all__ = ["Launch", "Prepared", "Replays", "Routine", "attempt"]
