// The first half of a compaction: a bit for each element, and how many are set in each chunk.
//
// Generated before this: the element's type In, the walk's RANK, and the TEST. A FIRST element
// differs from the one before it, along one axis, and for FIRST_OF_NANS all NaNs are alike.

struct Mark {
    const char* x;
    u64* counts;  // One for each chunk. The words of bits follow them.
    u64* for_host;  // The counts again.
    u64 each;  // A chunk's words: a multiple of THREADS.
    Walk<RANK> walk;
};

template <class T> INLINE bool passes(T x, T previous) {
    if constexpr (TEST == NONZERO) return convert<b8>(x).bits;
    else {
        const auto a = widen(x), b = widen(previous);
        return a != b && (TEST == FIRST || a == a || b == b);
    }
}

extern "C" __global__ void __launch_bounds__(THREADS) mark(const Mark p) {
    constexpr int BATCH = sizeof(In) == 1 ? 16 : 8;
    __shared__ u32 sums[WARPS];
    const u32 lane = threadIdx.x & 31;
    const Index count = p.walk.count, stop = min((blockIdx.x + 1) * p.each * 32, p.walk.count);
    u32 marked = 0;
    // A warp makes a word at a time, and each lane keeps one.
    for (Index first = (blockIdx.x * p.each + threadIdx.x - lane) * 32; first < stop; first += THREADS * 32) {
        u32 word = 0;
#pragma unroll 1
        for (u32 batch = 0; batch < 32 && first + batch * 32 < count; batch += BATCH) {
            const Index mine = first + batch * 32 + lane;
            In item[BATCH], previous[BATCH];
#pragma unroll
            for (int k = 0; k < BATCH; ++k) {
                const Index i = min(mine + k * 32, count - 1);
                const char* const at = p.x + p.walk.locate(i).of[0];
                previous[k] = item[k] = *(const In*)at;
                if (TEST != NONZERO) previous[k] = ((const In*)at)[-(i > 0)];
            }
#pragma unroll
            for (int k = 0; k < BATCH; ++k) {
                const u32 votes = __ballot_sync(ALL, passes(item[k], previous[k]));
                if (lane == batch + k) word = votes;
            }
        }
        const Index own = first + lane * 32;
        if (own >= count) continue;
        if (TEST != NONZERO && !own) word |= 1;
        if (count - own < 32) word &= (1u << (count - own)) - 1;
        ((u32*)(p.counts + gridDim.x))[own / 32] = word;
        marked += __popc(word);
    }
    sum_before(marked, sums, marked);
    if (!threadIdx.x) p.for_host[blockIdx.x] = p.counts[blockIdx.x] = marked;
}
