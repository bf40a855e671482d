// Running sums or products along the middle axis of a contiguous (outer, length, inner) array.
//
// The axis is cut into chunks, and a group of threads takes one chunk of a few columns. It moves
// down the chunk a tile at a time, with RUN neighbouring rows for each thread. Where there are
// several chunks, a first launch gives their totals, and a scan of those says what lies before each.
// An element goes from `In` to the result's `Item`, and runs as a `Total`, which holds a `Wide`
// number of 64 bits a part. The scan of the totals has `Total` for both `In` and `Out`.

struct Scan {
    const In* x;
    Out* y;
    // The running totals of the chunks, or null if there is only one.
    const Total* before;
    u64 length, inner, chunks, tiles, strips, groups;
    // The logarithms of a group's columns, and of its threads in each column.
    u32 width_bits, height_bits;
};

template <class T> INLINE T combine(T a, T b) {
    if constexpr (PRODUCT) return product(a, b);
    else return op::add(a, b);
}

template <class T> INLINE auto identity() {
    if constexpr (PRODUCT) return factor(T{1});
    else if constexpr (is_complex<T>) return T{-0.0, -0.0};
    else return -(T)0;
}

template <class T> INLINE Total entering(T x) {
    if constexpr (same<T, Total> && same<Item, Total>) return x;
    else if constexpr (PRODUCT) return factor(convert<Wide>(convert<Item>(x)));
    else return convert<Wide>(convert<Item>(x));
}

template <class T> INLINE T leaving(Total total) {
    if constexpr (same<T, Total>) return total;
    else return convert<T>(unscaled(total));
}

extern "C" __global__ void __launch_bounds__(THREADS) scan(Scan s) {
    __shared__ Total sums[THREADS];
    const u32 t = threadIdx.x, width = 1u << s.width_bits, height = 1u << s.height_bits;
    const u32 h = t >> s.width_bits & (height - 1);
    const u64 group = ((u64)blockIdx.x * THREADS + t) >> (s.width_bits + s.height_bits);
    const u64 column = group % s.strips * width + (t & (width - 1)), piece = group / s.strips;
    const u64 chunk = piece % s.chunks, start = piece / s.chunks * s.length * s.inner + column;
    const bool live = group < s.groups && column < s.inner;

    Total carry = identity<Wide>();
    if (live && chunk && !TOTALS) carry = s.before[(piece - 1) * s.inner + column];
    for (u64 tile = 0; tile < s.tiles; ++tile) {
        const u64 row = (((chunk * s.tiles + tile) << s.height_bits) + h) * RUN;
        Total run[RUN];
#pragma unroll
        for (int k = 0; k < RUN; ++k) {
            run[k] = identity<Wide>();
            if (live && row + k < s.length) run[k] = entering(s.x[start + (row + k) * s.inner]);
        }
#pragma unroll
        for (int k = 1; k < RUN; ++k) run[k] = combine(run[k - 1], run[k]);

        Total sum = sums[t] = run[RUN - 1];
        __syncthreads();
        for (u32 step = 1; step < height; step *= 2) {
            if (h >= step) sum = combine(sums[t - step * width], sum);
            __syncthreads();
            sums[t] = sum;
            __syncthreads();
        }
        const Total ahead = h ? combine(carry, sums[t - width]) : carry;
        carry = combine(carry, sums[t + (height - 1 - h) * width]);
        __syncthreads();

#pragma unroll
        for (int k = 0; k < RUN; ++k) {
            if (!TOTALS && live && row + k < s.length)
                s.y[start + (row + k) * s.inner] = leaving<Out>(combine(ahead, run[k]));
        }
    }
    if (TOTALS && live && !h) s.y[piece * s.inner + column] = leaving<Out>(carry);
}
