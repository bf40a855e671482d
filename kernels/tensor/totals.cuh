// What a reduction accumulates. Each can `start`, `take` an element, `merge` with another, and give
// its `result` for so many elements.

namespace total {

template <class T> struct Limits {
    static constexpr bool SIGNED = (T)-1 < 0;
    INLINE static T most() { return ~0ULL >> (64 - 8 * sizeof(T) + SIGNED); }
    INLINE static T least() { return SIGNED ? ~most() : 0; }
};

template <class T> INLINE T bound(bool upper) {
    if constexpr (is_complex<T>) return {bound<f32>(upper), bound<f32>(upper)};
    else if constexpr (is_float<T>) return upper ? infinity<T>() : -infinity<T>();
    else if constexpr (same<T, bool>) return upper;
    else return upper ? Limits<T>::most() : Limits<T>::least();
}

// A sum of floats also adds up its own rounding errors, each found exactly by Knuth's TwoSum.
template <class T> struct Sum {
    T value, error;

    INLINE void start() { value = error = 0; }
    INLINE void take(T x) {
        const T sum = op::add(value, x);
        if constexpr (is_float<T>) {
            const T part = sum - value;
            error += (value - (sum - part)) + (x - part);
        }
        value = sum;
    }
    INLINE void merge(const Sum& other) {
        take(other.value);
        error += other.error;
    }
    INLINE auto result(f64) const {
        if constexpr (is_float<T>) return op::isfinite(error) ? (f64)value + error : value;
        else return value;
    }
};

template <class T> struct Sum<Complex<T>> {
    Sum<T> re, im;

    INLINE void start() { re.start(), im.start(); }
    INLINE void take(Complex<T> x) { re.take(x.re), im.take(x.im); }
    INLINE void merge(const Sum& other) { re.merge(other.re), im.merge(other.im); }
    INLINE c128 result(f64 count) const { return {re.result(count), im.result(count)}; }
};

template <class T> struct Mean : Sum<T> {
    INLINE auto result(f64 count) const {
        const auto sum = Sum<T>::result(count);
        if constexpr (is_complex<T>) return c128{sum.re / count, sum.im / count};
        else return sum / count;
    }
};

template <class T> struct Nanmean {
    Sum<T> sum;
    i64 count;

    INLINE void start() { sum.start(), count = 0; }
    INLINE void take(T x) { sum.take(x == x ? x : 0), count += x == x; }
    INLINE void merge(const Nanmean& other) { sum.merge(other.sum), count += other.count; }
    INLINE f64 result(f64) const { return sum.result(0) / count; }
};

// Sums of the distances from a pivot, and of their squares. A pivot is one of the elements, or
// their mean so far, so little cancels however far they all are from zero.
template <class T> struct Var {
    f64 count, pivot, sum, squares;

    INLINE void start() { count = pivot = sum = squares = 0; }
    INLINE void take(f64 x) {
        if (count == 0) pivot = x;
        count += 1, sum += x - pivot, squares += (x - pivot) * (x - pivot);
    }
    INLINE void move(f64 to) {
        const f64 by = pivot - to;
        squares += by * (2 * sum + count * by), sum += count * by, pivot = to;
    }
    INLINE void merge(Var other) {
        if (other.count == 0) return;
        if (count == 0) pivot = other.pivot;
        const f64 both = count + other.count;
        move(pivot + (sum + other.sum + other.count * (other.pivot - pivot)) / both);
        other.move(pivot);
        count = both, sum += other.sum, squares += other.squares;
    }
    INLINE f64 result(f64 degrees) const {
        const bool overflowed = op::isfinite(sum) && !op::isfinite(squares);
        const f64 total = overflowed ? infinity<f64>() : squares - sum * (sum / count);
        return (total < 0 ? 0 : total) / (degrees < 0 ? 0 : degrees);
    }
};

template <class T> struct Std : Var<T> {
    INLINE f64 result(f64 degrees) const { return sqrt(Var<T>::result(degrees)); }
};

template <class T> struct Prod {
    decltype(factor(T())) value;

    INLINE void start() { value = factor(T{1}); }
    INLINE void take(T x) { value = product(value, factor(x)); }
    INLINE void merge(const Prod& other) { value = product(value, other.value); }
    INLINE auto result(f64) const { return unscaled(value); }
};

template <class T, bool Least> struct Extreme {
    T value;

    INLINE void start() { value = bound<T>(Least); }
    INLINE void take(T x) { value = Least ? op::minimum(value, x) : op::maximum(value, x); }
    INLINE void merge(const Extreme& other) { take(other.value); }
    INLINE T result(f64) const { return value; }
};

// The first NaN wins, and otherwise the first of the best.
template <class T, bool Least> struct Place {
    T value;
    i64 position;

    INLINE void start() { value = bound<T>(Least), position = bound<i64>(true); }
    INLINE void take(T x, i64 at) {
        const bool level = op::isnan(x) ? op::isnan(value) : op::equal(x, value);
        const bool better = op::isnan(x) || (Least ? op::less(x, value) : op::less(value, x));
        if (level ? at < position : better) value = x, position = at;
    }
    INLINE void merge(const Place& other) { take(other.value, other.position); }
    INLINE i64 result(f64) const { return position; }
};

template <class T> using Min = Extreme<T, true>;
template <class T> using Max = Extreme<T, false>;
template <class T> using Argmin = Place<T, true>;
template <class T> using Argmax = Place<T, false>;

}  // namespace total
