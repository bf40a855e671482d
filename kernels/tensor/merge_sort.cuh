// A stable sort of rows that fit in shared memory. A team of threads takes each row: each thread
// sorts a RUN of it, and then runs are merged in pairs, with each thread making RUN outputs.
// RUN is odd, so that neighbours start in different banks.

struct Rows {
    const Bits* x;
    // Either may be null. They get the first `kept` of each row.
    Bits* values;
    i64* places;
    // If not null, what to write for each element instead of its place.
    const i64* names;
    u64 rows, flip;
    u32 length, kept, team, rows_each;
    u32 magic, shift;  // These divide by `kept`.
};

extern "C" __global__ void __launch_bounds__(1024) merge_sort(const Rows p) {
    extern __shared__ u64 room[];
    Bits* const keys = (Bits*)room;
    u16* const origins = (u16*)(keys + (p.rows_each * p.length + 1 & ~1));
    const u64 first_row = (u64)blockIdx.x * p.rows_each, base = first_row * p.length;
    const u32 rows = min((u64)p.rows_each, p.rows - first_row);
    const Bits* const x = p.x + base;
#pragma unroll 3
    for (u32 i = threadIdx.x; i < rows * p.length; i += blockDim.x) keys[i] = key_of(x[i], p.flip);
    __syncthreads();

    const u32 row = threadIdx.x / p.team, member = threadIdx.x - row * p.team;
    const u32 start = row * p.length, end = start + p.length, mine = start + member * RUN;
    const int count = row < rows ? min(end - mine, RUN) : 0;
    Key key[RUN];
    u32 origin[RUN];
#pragma unroll
    for (int k = 0; k < RUN; ++k) {
        key[k] = k < count ? keys[mine + k] : LAST_KEY;
        origin[k] = mine + k;
    }
#pragma unroll
    for (int round = 0; round < RUN; ++round) {
#pragma unroll
        for (int k = round & 1; k + 1 < RUN; k += 2) {
            const Key a = key[k], b = key[k + 1];
            const u32 i = origin[k], j = origin[k + 1];
            key[k] = min(a, b), key[k + 1] = max(a, b);
            origin[k] = b < a ? j : i, origin[k + 1] = b < a ? i : j;
        }
    }

    for (u32 width = 1;; width *= 2) {
#pragma unroll
        for (int k = 0; k < RUN; ++k)
            if (k < count) keys[mine + k] = key[k], origins[mine + k] = origin[k];
        __syncthreads();
        if (width >= p.team) break;
        if (count) {
            const u32 left = start + (member & -2 * width) * RUN, ahead = mine - left;
            const u32 right = min(left + width * RUN, end), stop = min(right + width * RUN, end);
            // How many of the outputs ahead of this thread's come from the left.
            u32 low = max((int)(ahead - (stop - right)), 0), high = min(ahead, right - left);
            while (low < high) {
                const u32 middle = (low + high) / 2;
                if (keys[right + ahead - 1 - middle] < keys[left + middle]) high = middle;
                else low = middle + 1;
            }
            u32 i = left + low, j = right + ahead - low;
            Key a = keys[min(i, stop - 1)], b = keys[min(j, stop - 1)];
#pragma unroll
            for (int k = 0; k < RUN; ++k) {
                const bool second = j < stop && (i >= right || b < a);
                const u32 taken = second ? j : i;
                key[k] = second ? b : a;
                origin[k] = origins[min(taken, stop - 1)];
                const Key next = keys[min(taken + 1, stop - 1)];
                if (second) b = next, ++j;
                else a = next, ++i;
            }
        }
        __syncthreads();
    }

#pragma unroll 3
    for (u32 i = threadIdx.x; i < rows * p.kept; i += blockDim.x) {
        const u32 r = (__umulhi(i, p.magic) + i) >> p.shift;
        const u32 from = origins[i + r * (p.length - p.kept)];
        const u64 to = first_row * p.kept + i;
        if (p.values) p.values[to] = x[from];
        if (p.places) p.places[to] = p.names ? p.names[base + from] : from - r * p.length;
    }
}
