// Sums over a warp, and over a block of THREADS. Every thread must call them.

constexpr u32 ALL = 0xffffffff;
constexpr int WARPS = THREADS / 32;

INLINE u32 lanes_below() { return (1u << (threadIdx.x & 31)) - 1; }

template <class T> INLINE T warp_sum_through(T value) {
#pragma unroll
    for (int step = 1; step < 32; step *= 2) {
        const T other = __shfl_up_sync(ALL, value, step);
        if ((threadIdx.x & 31) >= step) value += other;
    }
    return value;
}

// The sum of the earlier threads' values. `sums` is shared, has one for each warp, and needs a
// barrier before its next use.
template <class T> INLINE T sum_before(T value, T* sums, T& total) {
    const T through = warp_sum_through(value);
    if ((threadIdx.x & 31) == 31) sums[threadIdx.x / 32] = through;
    __syncthreads();
    T before = through - value;
    total = 0;
#pragma unroll
    for (int warp = 0; warp < WARPS; ++warp) {
        const T sum = sums[warp];
        total += sum;
        if (warp < threadIdx.x / 32) before += sum;
    }
    return before;
}
