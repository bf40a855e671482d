"""C's format strings, as the device's printf understands them."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Callable
from fractions import Fraction

_CONVERSION = re.compile(
    rb"%%|%([-+ #0]*)(\*|\d{0,5})(?:\.(\*|\d{0,5}))?(hh|h|ll|l|z|j|t|L|)([diuoxXcspfFeEgGaA])"
)
_WIDEST = 99_999
_SIZES = {"hh": 1, "h": 2, "": 4}


def render(
    template: bytes, argument: Callable[[int], bytes], string: Callable[[int], bytes]
) -> bytes:
    """`argument(size)` gives the next argument's bytes, and `string(address)` a C string."""

    def number(text: str) -> int:
        value = (
            int.from_bytes(argument(4), "little", signed=True) if text == "*" else int(text or 0)
        )
        return max(-_WIDEST, min(value, _WIDEST))

    def convert(match: re.Match[bytes]) -> bytes:
        if match[0] == b"%%":
            return b"%"
        flags, width_text, precision_text, length, kind = (g.decode() for g in match.groups(b""))
        width = number(width_text)
        precision = -1 if match[3] is None else number(precision_text)
        left, zeros = "-" in flags or width < 0, "0" in flags
        prefix = ""
        if kind == "c":
            body, zeros = argument(4)[:1], False
        elif kind in "sp":
            address = int.from_bytes(argument(8), "little")
            if kind == "p":
                body = b"%#x" % address if address else b"(nil)"
            else:
                body = (string(address) if address else b"(null)")[
                    : precision if precision >= 0 else None
                ]
            zeros = False
        elif kind in "diuoxX":
            size = _SIZES.get(length, 8)
            value = int.from_bytes(argument(max(size, 4))[:size], "little", signed=kind in "di")
            prefix, digits = _integer(value, flags, precision, kind)
            body, zeros = digits.encode(), zeros and precision < 0
        else:
            (real,) = struct.unpack("<d", argument(8))
            prefix, digits = _floating(real, flags, precision, kind)
            body, zeros = digits.encode(), zeros and math.isfinite(real)
        if zeros and not left:
            body = body.rjust(width - len(prefix), b"0")
        body = prefix.encode() + body
        return body.ljust(abs(width)) if left else body.rjust(width)

    return _CONVERSION.sub(convert, template)


def _sign(negative: bool, flags: str) -> str:
    return "-" if negative else "+" if "+" in flags else " " if " " in flags else ""


def _integer(value: int, flags: str, precision: int, kind: str) -> tuple[str, str]:
    """The sign or base prefix, and the digits."""
    digits = format(abs(value), kind if kind in "oxX" else "d") if value or precision else ""
    digits = digits.zfill(precision)
    if kind in "di":
        return _sign(value < 0, flags), digits
    if "#" in flags and kind == "o" and not digits.startswith("0"):
        return "", "0" + digits
    return ("0" + kind if "#" in flags and kind in "xX" and value else ""), digits


def _floating(value: float, flags: str, precision: int, kind: str) -> tuple[str, str]:
    sign, value = _sign(math.copysign(1, value) < 0, flags), abs(value)
    if kind in "aA" and math.isfinite(value):
        mantissa, exponent = value.hex()[2:].split("p")
        if precision < 0:
            mantissa = mantissa.rstrip("0")
        else:
            # Rounding a Fraction is exact, and ties go to even as they do in C.
            whole = int(mantissa.replace(".", "").ljust(14, "0"), 16)
            scaled = f"{round(Fraction(whole * 16**precision, 16**13)):0{precision + 1}x}"
            mantissa = f"{scaled[0]}.{scaled[1:]}"
        digits = f"{mantissa if '#' in flags else mantissa.rstrip('.')}p{exponent}"
        return (sign + "0x", digits) if kind == "a" else (sign + "0X", digits.upper())
    style = {"a": "e", "A": "E"}.get(kind, kind)
    return sign, format(value, f"{'#' * ('#' in flags)}.{6 if precision < 0 else precision}{style}")
