"""Stand-ins for the standard headers that people include by habit and NVRTC does not have."""

from __future__ import annotations


def _macros(values: dict[str, object]) -> str:
    # libcu++ defines many of these again, with the same values spelled otherwise: warning 47.
    return "#pragma nv_diag_suppress 47\n" + "".join(
        f"#ifndef {name.partition('(')[0]}\n#define {name} {value}\n#endif\n"
        for name, value in values.items()
    )


def _in_std(names: str) -> str:
    return "namespace std {\n" + "".join(f"using ::{name};\n" for name in names.split()) + "}\n"


# The same types as libcu++ declares under NVRTC, so that both can be included.
_WIDTHS = {8: "char", 16: "short", 32: "int", 64: "long long"}
_INTEGER_TYPES = {
    f"{prefix}int{family}_t": f"{sign} {base}"
    for prefix, sign in (("", "signed"), ("u", "unsigned"))
    for family, base in [
        *((f"{kind}{bits}", _WIDTHS[bits]) for kind in ("", "_fast", "_least") for bits in _WIDTHS),
        ("ptr", "long long"),
        ("max", "long long"),
    ]
}

_STDINT = "".join(f"typedef {base} {name};\n" for name, base in _INTEGER_TYPES.items()) + _macros({
    "INT8_MIN": "(-128)", "INT8_MAX": 127, "UINT8_MAX": 255,
    "INT16_MIN": "(-32768)", "INT16_MAX": 32767, "UINT16_MAX": 65535,
    "INT32_MIN": "(-2147483647 - 1)", "INT32_MAX": 2147483647, "UINT32_MAX": "4294967295U",
    "INT64_MIN": "(-9223372036854775807LL - 1)", "INT64_MAX": "9223372036854775807LL",
    "UINT64_MAX": "18446744073709551615ULL", "SIZE_MAX": "UINT64_MAX",
    "INT32_C(x)": "x", "UINT32_C(x)": "x##U", "INT64_C(x)": "x##LL", "UINT64_C(x)": "x##ULL",
})  # fmt: skip

_LIMITS = _macros({
    "CHAR_BIT": 8, "SCHAR_MIN": "(-128)", "SCHAR_MAX": 127, "UCHAR_MAX": 255,
    "SHRT_MIN": "(-32768)", "SHRT_MAX": 32767, "USHRT_MAX": 65535,
    "INT_MIN": "(-2147483647 - 1)", "INT_MAX": 2147483647, "UINT_MAX": "4294967295U",
    "LONG_MIN": "(-LONG_MAX - 1)", "LONG_MAX": "((long)(ULONG_MAX >> 1))", "ULONG_MAX": "(~0UL)",
    "LLONG_MIN": "(-9223372036854775807LL - 1)", "LLONG_MAX": "9223372036854775807LL",
    "ULLONG_MAX": "18446744073709551615ULL",
})  # fmt: skip

_FLOAT = _macros({
    "FLT_RADIX": 2, "FLT_MANT_DIG": 24, "FLT_DIG": 6, "FLT_MIN_EXP": "(-125)", "FLT_MAX_EXP": 128,
    "FLT_MIN": "1.17549435e-38F", "FLT_MAX": "3.40282347e+38F", "FLT_EPSILON": "1.19209290e-7F",
    "DBL_MANT_DIG": 53, "DBL_DIG": 15, "DBL_MIN_EXP": "(-1021)", "DBL_MAX_EXP": 1024,
    "DBL_MIN": "2.2250738585072014e-308", "DBL_MAX": "1.7976931348623157e+308",
    "DBL_EPSILON": "2.2204460492503131e-16",
})  # fmt: skip

_MATH = _macros({
    "INFINITY": "(1.0f / 0.0f)", "NAN": "(0.0f / 0.0f)",
    "HUGE_VALF": "(1.0f / 0.0f)", "HUGE_VAL": "(1.0 / 0.0)",
    "M_E": "2.718281828459045", "M_LOG2E": "1.4426950408889634", "M_LOG10E": "0.4342944819032518",
    "M_LN2": "0.6931471805599453", "M_LN10": "2.302585092994046", "M_PI": "3.141592653589793",
    "M_PI_2": "1.5707963267948966", "M_PI_4": "0.7853981633974483",
    "M_1_PI": "0.3183098861837907", "M_2_PI": "0.6366197723675814",
    "M_2_SQRTPI": "1.1283791670955126", "M_SQRT2": "1.4142135623730951",
    "M_SQRT1_2": "0.7071067811865476",
})  # fmt: skip

_MATH_FUNCTIONS = """
    abs acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1
    fabs fdim floor fma fmax fmin fmod frexp hypot isfinite isinf isnan ldexp lgamma llrint llround
    log log10 log1p log2 lrint lround modf nearbyint nextafter pow remainder rint round scalbn
    signbit sin sinh sqrt tan tanh tgamma trunc
"""

# Each C header's text, and the names that its C++ twin puts in `std`. NVRTC itself declares
# size_t, assert, printf, malloc, memcpy and the math functions.
_C_HEADERS = {
    "assert": ("", ""),
    "float": (_FLOAT, ""),
    "inttypes": ("#include <stdint.h>\n", " ".join(_INTEGER_TYPES)),
    "limits": (_LIMITS, ""),
    "math": (_MATH, _MATH_FUNCTIONS),
    "stdbool": ("", ""),
    "stddef": ("", "size_t ptrdiff_t"),
    "stdint": (_STDINT, " ".join(_INTEGER_TYPES) + " size_t"),
    "stdio": ("", "printf size_t"),
    "stdlib": ("", "abs free malloc size_t"),
    "string": ("", "memcpy memset size_t"),
}

_TEXTS = {
    **{f"{stem}.h": text for stem, (text, _) in _C_HEADERS.items()},
    **{
        f"c{stem}": f"#include <{stem}.h>\n{_in_std(names)}"
        for stem, (_, names) in _C_HEADERS.items()
    },
}
#: Each is used unless a folder has a header of that name.
SHIMS = {name: f"#pragma once\n{text}" for name, text in _TEXTS.items()}

#: These replace NVIDIA's. Thrust's complex numbers need the host's library only to be printed.
OVERRIDES = {"thrust/detail/complex/stream.h": ""}
