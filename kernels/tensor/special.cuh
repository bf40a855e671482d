// Functions of scipy.special, under its names, in double precision.

namespace op {

INLINE f64 gamma(f64 x) { return ::tgamma(x); }
INLINE f64 gammaln(f64 x) { return x == -infinity<f64>() ? x : ::lgamma(x); }
INLINE f64 erfcx(f64 x) { return ::erfcx(x); }
INLINE f64 erfinv(f64 x) { return ::erfinv(x); }
INLINE f64 erfcinv(f64 x) { return ::erfcinv(x); }
INLINE f64 ndtr(f64 x) { return ::normcdf(x); }
INLINE f64 ndtri(f64 p) { return ::normcdfinv(p); }
INLINE f64 i0(f64 x) { return ::cyl_bessel_i0(x); }
INLINE f64 i1(f64 x) { return ::cyl_bessel_i1(x); }
INLINE f64 entr(f64 x) { return x < 0 ? -infinity<f64>() : x == 0 ? 0 : -x * ::log(x); }

INLINE f64 logit(f64 p) {
    return ::fabs(p - 0.5) < 0.25 ? 2 * ::atanh(2 * p - 1) : ::log(p / (1 - p));
}

// Series and fractions take about the root of their parameters' size in terms. Past this, NaN.
constexpr int MOST_TERMS = 100000;
constexpr f64 CONVERGED = 4e-16;

// A continued fraction by Lentz's method: its first term, plus a / (b + a / (b + ...)).
struct Fraction {
    f64 value, c, d;

    INLINE static f64 off_zero(f64 x) { return ::fabs(x) < 1e-300 ? 1e-300 : x; }
    INLINE Fraction(f64 first) : value(off_zero(first)), c(value), d(0) {}
    // Whether that has changed nothing.
    INLINE bool take(f64 a, f64 b) {
        d = 1 / off_zero(b + a * d), c = off_zero(b + a / c);
        value *= c * d;
        return ::fabs(c * d - 1) < CONVERGED;
    }
};

// DLMF 8.7.1 for the lower part, and the even part of 8.9.2 for the upper.
static __device__ __noinline__ f64 gamma_part(f64 a, f64 x, bool upper) {
    if (!(a >= 0 && x >= 0) || (a == x && (a == 0 || isinf(a)))) return not_a_number<f64>();
    if (x == 0 || isinf(a)) return upper;
    if (a == 0 || isinf(x)) return !upper;
    const f64 scale = ::exp(a * ::log(x) - x - ::lgamma(a));
    if (x < a + 1) {
        f64 term = 1 / a, sum = term;
        for (int n = 1; n < MOST_TERMS; ++n) {
            sum += term *= x / (a + n);
            if (term < sum * (CONVERGED / 4)) return upper ? 1 - scale * sum : scale * sum;
        }
    } else {
        Fraction f(x + 1 - a);
        for (int n = 1; n < MOST_TERMS; ++n) {
            if (!f.take(n * (a - n), x + 2 * n + 1 - a)) continue;
            return upper ? scale / f.value : 1 - scale / f.value;
        }
    }
    return not_a_number<f64>();
}

INLINE f64 gammainc(f64 a, f64 x) { return gamma_part(a, x, false); }
INLINE f64 gammaincc(f64 a, f64 x) { return gamma_part(a, x, true); }

// DLMF 8.17.22, from whichever end it converges at. `y` is 1 - x.
static __device__ __noinline__ f64 beta_part(f64 a, f64 b, f64 x, f64 y) {
    if (!(a >= 0 && b >= 0 && x >= 0 && y >= 0)) return not_a_number<f64>();
    if (a == b && (a == 0 || isinf(a))) return not_a_number<f64>();
    if (a == 0 || isinf(b)) return x > 0;
    if (b == 0 || isinf(a) || x == 0 || y == 0) return y == 0;
    const f64 scale = ::exp(a * ::log(x) + b * ::log(y) + ::lgamma(a + b) - ::lgamma(a) - ::lgamma(b));
    const bool mirrored = x > (a + 1) / (a + b + 2);
    const f64 p = mirrored ? b : a, q = mirrored ? a : b, t = mirrored ? y : x;
    Fraction f(1);
    for (int m = 0; m < MOST_TERMS; ++m) {
        const f64 n = p + 2 * m;
        const bool settled = f.take(-(p + m) * (p + q + m) * t / (n * (n + 1)), 1);
        if (!f.take((m + 1) * (q - m - 1) * t / ((n + 1) * (n + 2)), 1) || !settled) continue;
        const f64 part = scale / (p * f.value);
        return mirrored ? 1 - part : part;
    }
    return not_a_number<f64>();
}

INLINE f64 betainc(f64 a, f64 b, f64 x) { return beta_part(a, b, x, 1 - x); }
INLINE f64 betaincc(f64 a, f64 b, f64 x) { return beta_part(b, a, 1 - x, x); }

}  // namespace op
