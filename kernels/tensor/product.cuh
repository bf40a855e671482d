// A product of floats whose exponent is kept apart, so that nothing overflows or vanishes before
// the end. Otherwise the order of the factors would decide between 0, an infinity and a NaN.

template <class T> struct Scaled {
    T value;  // An f64 or a c128.
    i64 exponent;
};

template <class T> INLINE T shifted(T x, i64 by) {
    if constexpr (is_complex<T>) return {op::ldexp(x.re, by), op::ldexp(x.im, by)};
    else return op::ldexp(x, by);
}

// The exponent's field: 0 for zero and subnormal numbers, and 0x7ff for what is not finite.
template <class T> INLINE u32 binade(T x) {
    if constexpr (is_complex<T>) return op::maximum(binade(x.re), binade(x.im));
    else return (u64)__double_as_longlong(x) >> 52 & 0x7ff;
}

template <class T> INLINE Scaled<T> normalised(Scaled<T> x) {
    const u32 field = binade(x.value);
    const i32 by = field == 0x7ff ? 0 : (i32)field - 1023;
    return {shifted(x.value, -by), x.exponent + by};
}

// Called, so that an unrolled loop holds one copy of it.
template <class T> __device__ __noinline__ Scaled<T> product_near_one(Scaled<T> a, Scaled<T> b) {
    a = normalised(a), b = normalised(b);
    return {op::multiply(a.value, b.value), a.exponent + b.exponent};
}

template <class T> INLINE Scaled<T> product(Scaled<T> a, Scaled<T> b) {
    const T value = op::multiply(a.value, b.value);
    // The margin above the subnormal numbers is for the smaller part of a complex one.
    if (binade(value) - 64 < 0x7ff - 64) return {value, a.exponent + b.exponent};
    // A real product stays at a zero or a NaN, and should not be slow from there on.
    if constexpr (!is_complex<T>) {
        if (a.value == 0 || value != value) return {value, 0};
    }
    return product_near_one(a, b);
}

template <class T> INLINE T unscaled(Scaled<T> x) {
    return x.exponent ? shifted(x.value, x.exponent) : x.value;
}

// Integers wrap, in any order.
template <class T> INLINE T product(T a, T b) { return op::multiply(a, b); }
template <class T> INLINE T unscaled(T x) { return x; }

template <class T> INLINE auto factor(T x) {
    if constexpr (is_complex<T>) return Scaled<c128>{convert<c128>(x), 0};
    else if constexpr (is_float<T>) return Scaled<f64>{x, 0};
    else return x;
}
