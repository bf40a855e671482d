// Counts elements by bin, or sums their weights.
//
// Generated before this: the types of an element (In), an Edge, a Weight and a bin's Total, whether
// it is WEIGHTED, and the BINNING: an element is its OWN bin, or edges are EVEN, or ANY that rise.
// If LOCAL, a block has the edges and totals of its own in shared memory.

struct Histogram {
    const In* x;
    const Weight* weights;
    Edge* edges;
    Total* totals;  // They start at zero, unless one LOCAL block does it all.
    f64 scale;      // Bins for each unit, if they are EVEN.
    u64 count, each, bins;
    u64 are_given;  // Whether the edges are here, and are to be written to `edges`.
    Edge given[GIVEN_BYTES / sizeof(Edge)];
};

using Value = decltype(widen(Edge()));
template <bool Weighted> struct Partials { using Type = u32; };
template <> struct Partials<true> { using Type = Total; };
using Partial = Partials<WEIGHTED>::Type;

// The last bin has both its edges. Even ones are only nearly so, and have the last word.
INLINE Index bin_of(Value x, const Edge* edges, Value low, Index bins, f64 scale) {
    if constexpr (BINNING == EVEN) {
        Index bin = min((Index)((x - low) * (Value)scale), bins - 1);
        while (x < widen(edges[bin])) --bin;
        while (x >= widen(edges[bin + 1]) && bin + 1 < bins) ++bin;
        return bin;
    }
    Index bin = 0;
    for (Index left = bins; left > 1; left -= left / 2)
        if (x >= widen(edges[bin + left / 2])) bin += left / 2;
    return bin;
}

extern "C" __global__ void __launch_bounds__(THREADS) histogram(const Histogram p) {
    constexpr int BATCH = 8;
    extern __shared__ u64 room[];
    const Index bins = p.bins;
    Partial* const partials = (Partial*)room;
    Edge* const near = (Edge*)(room + (bins * sizeof(Partial) + 7) / 8);
    if (LOCAL) {
        for (u32 i = threadIdx.x; i < bins; i += THREADS) partials[i] = 0;
        for (u32 i = threadIdx.x; BINNING != OWN && i <= bins; i += THREADS) {
            if (BINNING == EVEN && p.are_given) {
                near[i] = p.given[i];
                if (!blockIdx.x) p.edges[i] = near[i];
            } else {
                near[i] = p.edges[i];
            }
        }
        __syncthreads();
    }
    const Edge* const edges = LOCAL ? near : p.edges;
    const Value low = BINNING == OWN ? 0 : widen(edges[0]), high = BINNING == OWN ? bins - 1 : widen(edges[bins]);
    const u64 start = blockIdx.x * p.each;
    const In* const x = p.x + start;
    const u32 size = min(p.each, p.count - start);
    for (u32 i = threadIdx.x; i < size; i += BATCH * THREADS) {
        In item[BATCH];
        Total weight[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; ++k) {
            const u32 at = min(i + k * THREADS, size - 1);
            item[k] = x[at];
            weight[k] = WEIGHTED ? convert<Total>(p.weights[start + at]) : 1;
        }
#pragma unroll
        for (int k = 0; k < BATCH; ++k) {
            const Value value = widen(convert<Edge>(item[k]));
            if (!(i + k * THREADS < size && value >= low && value <= high)) continue;
            const Index bin = BINNING == OWN ? (Index)value : bin_of(value, edges, low, bins, p.scale);
            if (LOCAL) atomicAdd(partials + bin, (Partial)weight[k]);
            else atomicAdd(p.totals + bin, weight[k]);
        }
    }
    if (!LOCAL) return;
    __syncthreads();
    for (u32 i = threadIdx.x; i < bins; i += THREADS) {
        if (gridDim.x == 1) p.totals[i] = partials[i];
        else if (partials[i] != 0) atomicAdd(p.totals + i, (Total)partials[i]);
    }
}
