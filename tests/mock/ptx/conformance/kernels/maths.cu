// The input lies in (-1, 1). Powers of two scale it, exactly, to each function's domain.
#include "common.cuh"

template <typename T, int N>
__device__ void put(T* out, const T (&results)[N]) {
  for (int j = 0; j < N; j++) out[N * thread_index() + j] = results[j];
}

template <typename T>
__device__ void trigonometry(T u, T* out) {
  T x = 16 * u, huge = u * T(1ll << 40);
  put(out, {sin(x), cos(x), tan(x), sin(huge), cos(huge), sinpi(x), cospi(x), asin(u), acos(u),
            atan(x), atan2(u, T(-0.25))});
}

template <typename T>
__device__ void exponentials(T u, T* out) {
  T x = 16 * u, p = fabs(x);
  put(out, {exp(x), exp2(x), exp10(x), expm1(u), log(p), log2(p), log10(p), log1p(u), pow(p, u),
            sinh(x), cosh(x), tanh(x), asinh(x), acosh(ceil(p)), atanh(u), cbrt(x), rsqrt(p),
            hypot(x, T(3))});
}

template <typename T>
__device__ void special(T u, T* out) {
  T x = 4 * u, p = 16 * fabs(u);
  put(out, {erf(x), erfc(x), erfinv(u), erfcx(x), erfcinv(fabs(u)), normcdf(x), normcdfinv(fabs(u)),
            tgamma(p), lgamma(p), j0(p), j1(p), y0(p), y1(p), cyl_bessel_i0(x), cyl_bessel_i1(x)});
}

template <typename T>
__device__ void rounding(T u, T* out) {
  T x = 1024 * u, whole;
  int exponent;
  T fraction = frexp(x, &exponent);
  put(out, {floor(x), ceil(x), trunc(x), rint(x), round(x), T(llrint(x)), fmod(x, T(3)),
            remainder(x, T(3)), fraction, ldexp(u, exponent), modf(x, &whole), nextafter(x, T(0)),
            fdim(x, u), logb(x), sqrt(fabs(x)), T(3) / x});
}

#define BOTH_PRECISIONS(f)                                                      \
  KERNEL f##_f32(const float* in, float* out) { f(in[thread_index()], out); }   \
  KERNEL f##_f64(const double* in, double* out) { f(in[thread_index()], out); }

BOTH_PRECISIONS(trigonometry)
BOTH_PRECISIONS(exponentials)
BOTH_PRECISIONS(special)
BOTH_PRECISIONS(rounding)

KERNEL fast_intrinsics(const float* in, float* out) {
  float u = in[thread_index()], p = fabsf(u);
  put(out, {__sinf(u), __cosf(u), __tanf(u), __expf(u), __logf(p), __powf(p, u), __saturatef(u),
            __frsqrt_rn(p)});
}

KERNEL interval_arithmetic(const double* in, double* out) {
  double a = in[2 * thread_index()], b = in[2 * thread_index() + 1];
  put(out, {__dadd_rd(a, b / 3), __dadd_ru(a, b / 3), __dmul_rd(a, b), __dmul_ru(a, b),
            __ddiv_rd(a, b), __ddiv_ru(a, b), double(__double2float_rd(a)),
            double(__double2float_ru(a))});
}
