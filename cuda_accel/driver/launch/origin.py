"""What a module was made from, which is what its pickle holds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from ...compiler import Image, Source
from ...compiler.includes import Includes


class Origin(NamedTuple):
    #: Before they were linked.
    images: tuple[Image, ...]
    #: Empty if it was loaded, and not compiled.
    sources: tuple[Source, ...] = ()
    settings: Mapping[str, Any] = {}
    #: For each source, its headers as the compiler saw them.
    includes: tuple[Includes, ...] = ()
