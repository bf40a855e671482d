// Where values would go in a sorted array, in NumPy's order.
//
// Generated before this: the types of the array's elements (In), of the values (Sought), and that
// in which they are compared (Common).

struct Search {
    const char* sorted;
    const Sought* values;  // If null, they are 0, 1, 2 and so on.
    i64* places;
    i64 length, stride, count, right;
};

template <class T> INLINE bool precedes(T a, T b) { return a < b || (b != b && a == a); }

template <class T> INLINE bool precedes(Complex<T> a, Complex<T> b) {
    const int nans_a = 2 * (a.re != a.re) + (a.im != a.im), nans_b = 2 * (b.re != b.re) + (b.im != b.im);
    if (nans_a != nans_b) return nans_a < nans_b;
    return a.re < b.re || (!(a.re > b.re) && a.im < b.im);
}

extern "C" __global__ void __launch_bounds__(THREADS) search(const Search p) {
    const i64 i = (i64)blockIdx.x * THREADS + threadIdx.x;
    if (i >= p.count) return;
    const auto value = widen(p.values ? convert<Common>(p.values[i]) : convert<Common>(i));
    i64 low = 0, high = p.length;
    while (low < high) {
        const i64 middle = (low + high) >> 1;
        const auto item = widen(convert<Common>(*(const In*)(p.sorted + middle * p.stride)));
        if (p.right ? !precedes(value, item) : precedes(item, value)) low = middle + 1;
        else high = middle;
    }
    p.places[i] = low;
}
