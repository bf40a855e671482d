// Each block's least and greatest element, or NaN for both. Generated before this: their type In.

struct Extremes {
    const In* x;
    In* found;  // Two for each block.
    u64 count, each;
};

extern "C" __global__ void __launch_bounds__(THREADS) extremes(const Extremes p) {
    constexpr int BATCH = 8;
    using Value = decltype(+widen(In()));
    __shared__ Value lows[WARPS], highs[WARPS];
    const In* const x = p.x + blockIdx.x * p.each;
    const u32 size = min(p.each, p.count - blockIdx.x * p.each);
    Value low = widen(x[0]), high = low;
    const auto take = [&](Value a, Value b) { low = op::minimum(low, a), high = op::maximum(high, b); };
    for (u32 i = threadIdx.x; i < size; i += BATCH * THREADS) {
        Value item[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; ++k) item[k] = widen(x[min(i + k * THREADS, size - 1)]);
#pragma unroll
        for (int k = 0; k < BATCH; ++k) take(item[k], item[k]);
    }
    for (int step = 16; step; step /= 2) take(__shfl_xor_sync(ALL, low, step), __shfl_xor_sync(ALL, high, step));
    if (!(threadIdx.x & 31)) lows[threadIdx.x / 32] = low, highs[threadIdx.x / 32] = high;
    __syncthreads();
    if (threadIdx.x) return;
    for (int warp = 1; warp < WARPS; ++warp) take(lows[warp], highs[warp]);
    p.found[2 * blockIdx.x] = convert<In>(low);
    p.found[2 * blockIdx.x + 1] = convert<In>(high);
}
