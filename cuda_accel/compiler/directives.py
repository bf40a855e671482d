"""The headers that a text may ask for.

No attempt is made to tell code from comments and literals, since a mistake there would hide a
header. Whatever could be a request counts as one, and if its operand is not a plain name, the
answer says so.
"""

from __future__ import annotations

import re
from typing import NamedTuple

_OPERAND = r'(?:"([^"]+)"|<([^>]+)>)'
# Only blanks and comments can stand before a directive's # and between that and its word.
_DIRECTIVE = re.compile(
    rf"(?:(?:^|\*/)\s*+(?:#|%:)|\*/)\s*+(?:include|include_next|embed)\b\s*+{_OPERAND}?"
)
# In either case, for macros such as _CCCL_HAS_INCLUDE. Asking whether it exists reads nothing.
_QUERY = re.compile(
    r"(?:\bdefined\s*+\(?|#\s*+ifn?def)\s*+__has_\w+"
    rf"|(has_(?:include|include_next|embed))\b\s*+(?:\(\s*+{_OPERAND})?",
    re.IGNORECASE,
)
_TRIGRAPHS = {"??=": "#", "??/": "\\"}


class Requests(NamedTuple):
    names: tuple[str, ...]
    complete: bool
    """False if a header may be named in a way that only the preprocessor can follow."""


def requests_in(text: str) -> Requests:
    readings = [text]
    if "??" in text:
        # Whether trigraphs count depends on -std.
        readings.append(re.sub(r"\?\?[=/]", lambda match: _TRIGRAPHS[match[0]], text))
    names = []
    for reading in readings:
        for line in reading.replace("\\\n", "").split("\n"):
            if "nclude" in line or "NCLUDE" in line or "embed" in line:
                names += [quoted or angled for quoted, angled in _DIRECTIVE.findall(line)]
                names += [quoted or angled for word, quoted, angled in _QUERY.findall(line) if word]
    complete = not any(not name or "\0" in name or "??" in name for name in names)
    return Requests(tuple(n for n in dict.fromkeys(names) if n and "\0" not in n), complete)
