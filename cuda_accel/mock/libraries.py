"""The mocked libraries, by their names in `raw.load`."""

from __future__ import annotations

from .cuda import MockDriver
from .lib import MockLib

LIBRARIES: dict[str, type[MockLib]] = {mock.library: mock for mock in (MockDriver,)}
