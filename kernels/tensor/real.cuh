// NumPy's functions of bool, integers and floats, under its names.

namespace op {

// Integers wrap, which C++ promises only for unsigned ones that are no narrower than int.
template <class T> INLINE auto modular(T a) {
    if constexpr (is_float<T>) return a;
    else if constexpr (sizeof(T) == 8) return (u64)a;
    else return (u32)a;
}

template <class T> INLINE T positive(T a) { return a; }
template <class T> INLINE T conjugate(T a) { return a; }
template <class T> INLINE T real(T a) { return a; }
template <class T> INLINE T imag(T) { return 0; }
template <class T> INLINE T negative(T a) { return -modular(a); }
template <class T> INLINE T add(T a, T b) { return modular(a) + modular(b); }
template <class T> INLINE T subtract(T a, T b) { return modular(a) - modular(b); }
template <class T> INLINE T multiply(T a, T b) { return modular(a) * modular(b); }
// These never merge with an addition, so fusing does not change a result.
INLINE f32 multiply(f32 a, f32 b) { return __fmul_rn(a, b); }
INLINE f64 multiply(f64 a, f64 b) { return __dmul_rn(a, b); }
template <class T> INLINE T divide(T a, T b) { return a / b; }
template <class T> INLINE T square(T a) { return multiply(a, a); }
template <class T> INLINE T where(bool condition, T a, T b) { return condition ? a : b; }

template <class T> INLINE T absolute(T a) {
    if constexpr (is_float<T>) return ::fabs(a);
    else return a < 0 ? negative(a) : a;
}

template <class T> INLINE T sign(T a) { return a > 0 ? 1 : a < 0 ? (T)-1 : a == 0 ? 0 : a; }

template <class T> INLINE T reciprocal(T a) {
    if constexpr (is_float<T>) return 1 / a;
    else return absolute(a) == 1 ? a : 0;
}

#define COMPARISON(name, symbol)                                             \
    template <class T> INLINE bool name(T a, T b) { return a symbol b; }     \
    INLINE bool name(i64 a, u64 b) { return a < 0 ? 0 symbol 1 : (u64)a symbol b; } \
    INLINE bool name(u64 a, i64 b) { return b < 0 ? 1 symbol 0 : a symbol (u64)b; }

COMPARISON(equal, ==)
COMPARISON(not_equal, !=)
COMPARISON(less, <)
COMPARISON(less_equal, <=)
COMPARISON(greater, >)
COMPARISON(greater_equal, >=)

template <class T> INLINE bool isnan(T a) { return a != a; }
template <class T> INLINE bool isinf(T a) { return is_float<T> && absolute(a) == infinity<f32>(); }
template <class T> INLINE bool isfinite(T a) { return !is_float<T> || absolute(a) < infinity<f32>(); }
INLINE bool signbit(f32 a) { return __float_as_int(a) < 0; }
INLINE bool signbit(f64 a) { return __double_as_longlong(a) < 0; }

template <class T> INLINE T maximum(T a, T b) { return a >= b || a != a ? a : b; }
template <class T> INLINE T minimum(T a, T b) { return a <= b || a != a ? a : b; }
template <class T> INLINE T fmax(T a, T b) { return a >= b || b != b ? a : b; }
template <class T> INLINE T fmin(T a, T b) { return a <= b || b != b ? a : b; }

INLINE bool logical_and(bool a, bool b) { return a && b; }
INLINE bool logical_or(bool a, bool b) { return a || b; }
INLINE bool logical_xor(bool a, bool b) { return a != b; }
INLINE bool logical_not(bool a) { return !a; }
template <class T> INLINE T bitwise_and(T a, T b) { return a & b; }
template <class T> INLINE T bitwise_or(T a, T b) { return a | b; }
template <class T> INLINE T bitwise_xor(T a, T b) { return a ^ b; }
template <class T> INLINE T invert(T a) { return ~a; }
INLINE bool invert(bool a) { return !a; }

template <class T> INLINE u64 magnitude(T a) { return a < 0 ? -(u64)a : (u64)a; }
template <class T> INLINE u8 bitwise_count(T a) { return __popcll(magnitude(a)); }

template <class T> INLINE T left_shift(T a, T b) {
    return (u64)b < 8 * sizeof(T) ? modular(a) << b : 0;
}

template <class T> INLINE T right_shift(T a, T b) {
    return (u64)b < 8 * sizeof(T) ? a >> b : a < 0 ? (T)-1 : 0;
}

template <class T> INLINE bool is_minus_one(T a) { return a < 0 && a == (T)-1; }

template <class T> INLINE T fmod(T a, T b) {
    if constexpr (is_float<T>) return ::fmod(a, b);
    else return b == 0 || is_minus_one(b) ? 0 : a % b;
}

template <class T> INLINE T remainder(T a, T b) {
    const T rest = fmod(a, b);
    if constexpr (is_float<T>) {
        if (rest == 0) return ::copysign((T)0, b);
    }
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

template <class T> INLINE T floor_divide(T a, T b) {
    if constexpr (is_float<T>) {
        if (b == 0) return a / b;
        const T rest = fmod(a, b);
        // A whole number but for rounding, which floor(a / b) is not always.
        const T whole = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0));
        const T below = ::floor(whole);
        return whole == 0 ? ::copysign((T)0, a / b) : below + (whole - below > (T)0.5);
    } else {
        if (b == 0) return 0;
        if (is_minus_one(b)) return negative(a);
        return a / b - (a % b != 0 && (a < 0) != (b < 0));
    }
}

template <class T> INLINE T gcd(T a, T b) {
    u64 x = magnitude(a), y = magnitude(b);
    while (y) {
        const u64 rest = x % y;
        x = y;
        y = rest;
    }
    return x;
}

template <class T> INLINE T lcm(T a, T b) {
    const u64 common = magnitude(gcd(a, b));
    return common ? magnitude(a) / common * magnitude(b) : 0;
}

template <class T> INLINE T power(T a, T b) {
    if constexpr (is_float<T>) {
        // CUDA's pow is slow, and not correctly rounded even for these.
        if (b == 2) return multiply(a, a);
        if (b == 1) return a;
        if (b == -1) return 1 / a;
        if (a > 0) {
            if (b == (T)0.5) return ::sqrt(a);
            // These are within three units in the last place, about as pow is.
            if (b == (T)-0.5) return 1 / ::sqrt(a);
            if (b == (T)1.5) return multiply(a, (T)::sqrt(a));
            if (b == (T)-1.5) return 1 / a / ::sqrt(a);
        }
        return ::pow(a, b);
    } else {
        if (b < 0) return absolute(a) != 1 ? 0 : b & 1 ? a : 1;
        T result = 1;
        for (; b; b >>= 1, a = multiply(a, a)) {
            if (b & 1) result = multiply(result, a);
        }
        return result;
    }
}

#define UNARY(name, cuda) template <class T> INLINE T name(T a) { return ::cuda(a); }
#define BINARY(name, cuda) template <class T> INLINE T name(T a, T b) { return ::cuda(a, b); }
#define ROUNDING(name)                             \
    template <class T> INLINE T name(T a) {        \
        if constexpr (is_float<T>) return ::name(a); \
        else return a;                             \
    }

UNARY(sqrt, sqrt) UNARY(rsqrt, rsqrt) UNARY(cbrt, cbrt)
UNARY(exp, exp) UNARY(exp2, exp2) UNARY(expm1, expm1)
UNARY(log, log) UNARY(log2, log2) UNARY(log10, log10) UNARY(log1p, log1p)
UNARY(sin, sin) UNARY(cos, cos) UNARY(tan, tan)
UNARY(sinh, sinh) UNARY(cosh, cosh) UNARY(tanh, tanh)
UNARY(arcsin, asin) UNARY(arccos, acos) UNARY(arctan, atan)
UNARY(arcsinh, asinh) UNARY(arccosh, acosh) UNARY(arctanh, atanh)
UNARY(erf, erf) UNARY(erfc, erfc)
BINARY(arctan2, atan2) BINARY(hypot, hypot) BINARY(copysign, copysign)
ROUNDING(floor) ROUNDING(ceil) ROUNDING(trunc) ROUNDING(rint)

constexpr f64 PI = 3.14159265358979323846, LN2 = 0.693147180559945309417;

template <class T> INLINE T deg2rad(T a) { return multiply(a, (T)(PI / 180)); }
template <class T> INLINE T rad2deg(T a) { return multiply(a, (T)(180 / PI)); }
template <class T> INLINE T heaviside(T a, T b) { return a > 0 ? 1 : a < 0 ? 0 : a == 0 ? b : a; }

template <class T> INLINE T expit(T a) {
    const T small = ::exp(-absolute(a));
    return (a < 0 ? small : 1) / (1 + small);
}

// Equal infinities have no difference.
template <class T> INLINE T gap(T a, T b) { return a == b ? 0 : absolute(a - b); }

template <class T> INLINE T logaddexp(T a, T b) {
    return maximum(a, b) + ::log1p(::exp(-gap(a, b)));
}

template <class T> INLINE T logaddexp2(T a, T b) {
    return maximum(a, b) + ::log1p(::exp2(-gap(a, b))) / (T)LN2;
}

template <class T, class Exponent> INLINE T ldexp(T a, Exponent b) {
    return ::ldexp(a, (int)maximum<i64>(minimum<i64>(b, 4096), -4096));
}

// The parts of modf and frexp.
template <class T> INLINE T fraction(T a) { return ::copysign(isinf(a) ? 0 : a - ::trunc(a), a); }

template <class T> INLINE T mantissa(T a) {
    int ignored;
    return ::frexp(a, &ignored);
}

template <class T> INLINE i32 exponent(T a) {
    int result;
    ::frexp(a, &result);
    return isfinite(a) ? result : 0;
}

// These two take stored values, since a step depends on the format.
template <class T> INLINE T nextafter(T a, T b) {
    if constexpr (is_float<T>) {
        return ::nextafter(a, b);
    } else {
        const f32 from = widen(a), to = widen(b);
        if (from != from || to != to) return {0x7fff};
        if (from == to) return a;
        if (from == 0) return {(u16)((b.bits & 0x8000) | 1)};
        return {(u16)((from < to) == (from > 0) ? a.bits + 1 : a.bits - 1)};
    }
}

template <class T> INLINE auto spacing(T stored) {
    const auto a = widen(stored);
    // NumPy steps away from zero, but upwards for float16.
    const f32 towards = a < 0 && !same<T, f16> ? -infinity<f32>() : infinity<f32>();
    return isinf(a) ? not_a_number<f32>() : widen(nextafter(stored, convert<T>(towards))) - a;
}

}  // namespace op
