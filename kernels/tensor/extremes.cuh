// Each block's least and greatest element, or NaN for both. Generated before this: their type In.

struct Extremes {
    const In* x;
    void* unused;  // What the host waits for.
    In* for_host;  // The least of each block, and then the greatest.
    u64 count, each;
};

using Value = decltype(+widen(In()));

struct Range {
    Value low, high;

    INLINE void take(Value a, Value b) { low = op::minimum(low, a), high = op::maximum(high, b); }
};

extern "C" __global__ void __launch_bounds__(THREADS) extremes(const Extremes p) {
    constexpr int BATCH = 8;
    __shared__ Range ranges[WARPS];
    const In* const x = p.x + blockIdx.x * p.each;
    const u32 size = min(p.each, p.count - blockIdx.x * p.each);
    Range range = {widen(x[0]), widen(x[0])};
    for (u32 i = threadIdx.x; i < size; i += BATCH * THREADS) {
        Value item[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; ++k) item[k] = widen(x[min(i + k * THREADS, size - 1)]);
#pragma unroll
        for (int k = 0; k < BATCH; ++k) range.take(item[k], item[k]);
    }
    for (int step = 16; step; step /= 2)
        range.take(__shfl_xor_sync(ALL, range.low, step), __shfl_xor_sync(ALL, range.high, step));
    if (!(threadIdx.x & 31)) ranges[threadIdx.x / 32] = range;
    __syncthreads();
    if (threadIdx.x) return;
    for (int warp = 1; warp < WARPS; ++warp) range.take(ranges[warp].low, ranges[warp].high);
    p.for_host[blockIdx.x] = convert<In>(range.low);
    p.for_host[gridDim.x + blockIdx.x] = convert<In>(range.high);
}
