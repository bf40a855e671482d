// The second half of a compaction, with the chunks of `mark`.
//
// Generated before this: the Item that is read, the walk's RANK, and the ACTION. TAKE keeps the
// marked items, and PLACES gives a row of their indices for each axis. For RANKS, the items are a
// permutation, and each says where to write the number of the last mark up to it.
// What was never written is moved like the rest. cuda_accel: ignore_file[uninitialized]

struct Compact {
    const u64* counts;
    const char* x;
    Item* out;
    u64 total, each;
    Walk<RANK> walk;
};

template <class T> INLINE void put(const Compact& p, T* out, T item, Index i, Index to, bool marked) {
    if constexpr (ACTION == RANKS) {
        if (i < p.walk.count) out[item] = to + marked - 1;
    } else if constexpr (ACTION == TAKE) {
        if (marked) out[to] = item;
    } else if (marked) {
#pragma unroll
        for (int axis = 0; axis < RANK; ++axis) {
            const Index outer = axis + 1 < RANK ? p.walk.axes[axis].quotient(i) : 0;
            out[(RANK - 1 - axis) * p.total + to] = i - outer * (Index)p.walk.axes[axis].length;
            i = outer;
        }
    }
}

extern "C" __global__ void __launch_bounds__(THREADS) compact(const Compact p) {
    constexpr int BATCH = 8;
    __shared__ Index sums[WARPS];
    const u32 lane = threadIdx.x & 31;
    const Index count = p.walk.count, stop = min((blockIdx.x + 1) * p.each * 32, p.walk.count);
    Index done = 0, total;
    for (u32 chunk = threadIdx.x; chunk < blockIdx.x; chunk += THREADS) done += p.counts[chunk];
    if (blockIdx.x) sum_before(done, sums, done);
    for (Index tile = blockIdx.x * p.each * 32; tile < stop; tile += THREADS * 32, done += total) {
        const Index own = tile + threadIdx.x * 32, first = own - lane * 32;
        const u32 word = own < count ? ((const u32*)(p.counts + gridDim.x))[own / 32] : 0;
        __syncthreads();
        const Index before = done + sum_before<Index>(__popc(word), sums, total);
        const u32 busy = __ballot_sync(ALL, ACTION == RANKS ? own < count : word != 0);
#pragma unroll 1
        for (u32 batch = 0; batch < 32; batch += BATCH) {
            if (!(busy >> batch & ((1 << BATCH) - 1))) continue;
            const Index mine = first + batch * 32 + lane;
            u32 marks[BATCH];
            Item item[BATCH] = {};
#pragma unroll
            for (int k = 0; k < BATCH; ++k) {
                marks[k] = __shfl_sync(ALL, word, batch + k);
                if (ACTION == RANKS ? mine + k * 32 < count : ACTION == TAKE && marks[k] >> lane & 1)
                    item[k] = *(const Item*)(p.x + p.walk.locate(mine + k * 32).of[0]);
            }
            Index to = __shfl_sync(ALL, before, batch);
#pragma unroll
            for (int k = 0; k < BATCH; ++k) {
                put(p, p.out, item[k], mine + k * 32, to + __popc(marks[k] & lanes_below()), marks[k] >> lane & 1);
                to += __popc(marks[k]);
            }
        }
    }
}
