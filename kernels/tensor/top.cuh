// Finds the k elements of each row that a stable sort would put first, but does not sort them.
//
// Each of the PASSES counts the next bits of the keys that still match the k-th, and so learns
// those bits of it. Then the chunks of a row tally their keys below and at the k-th, and write them
// in the row's order. With one chunk to a row, one launch does all that. Otherwise each phase has one.

constexpr int DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, BATCH = 8;
constexpr int PASSES = (KEY_BITS + DIGIT_BITS - 1) / DIGIT_BITS, TALLY = PASSES, WRITE = TALLY + 1;

struct Top {
    const Bits* x;
    Bits* values;
    i64* places;
    u64* counts;   // By row, pass and digit. They start at zero.
    u64* tallies;  // Two for each block.
    u64 length, k, each, flip;
    u32 chunks, phase;
};

// The bits of the k-th key that are known, and how many keys with those bits are among the k.
struct Cut { Key key, known; u64 left; };

INLINE u32 shift_of(int pass) { return max(KEY_BITS - (pass + 1) * DIGIT_BITS, 0); }

INLINE void load_keys(Key* key, const Bits* x, u32 first, u32 size, Key flip) {
#pragma unroll
    for (int k = 0; k < BATCH; ++k) key[k] = key_of(x[min(first + k * THREADS, size - 1)], flip);
}

extern "C" __global__ void __launch_bounds__(THREADS) top(const Top p) {
    __shared__ u32 counts[DIGITS], small_sums[WARPS];
    __shared__ u64 sums[2][WARPS];
    __shared__ Cut found;
    const u32 t = threadIdx.x, chunk = blockIdx.x % p.chunks;
    const u64 row = blockIdx.x / p.chunks, start = chunk * p.each;
    const Bits* const x = p.x + row * p.length + start;
    const u32 size = min(p.each, p.length - start);
    const bool alone = p.chunks == 1;

    Cut cut = {0, 0, p.k};
#pragma unroll 1
    for (int pass = 0; pass < PASSES; ++pass) {
        const u32 shift = shift_of(pass);
        u64* const of_row = p.counts + (row * PASSES + pass) * DIGITS;
        if (alone || pass == p.phase) {
            for (u32 i = t; i < DIGITS; i += THREADS) counts[i] = 0;
            __syncthreads();
            for (u32 i = t; i < size; i += BATCH * THREADS) {
                Key key[BATCH];
                load_keys(key, x, i, size, p.flip);
#pragma unroll
                for (int k = 0; k < BATCH; ++k) {
                    if (i + k * THREADS < size && (key[k] & cut.known) == cut.key)
                        atomicAdd(&counts[key[k] >> shift & (DIGITS - 1)], 1);
                }
            }
            __syncthreads();
            if (!alone) {
                for (u32 i = t; i < DIGITS; i += THREADS)
                    if (counts[i]) atomicAdd(of_row + i, (u64)counts[i]);
                return;
            }
        }
        constexpr int OWN = DIGITS / THREADS;
        u64 count[OWN], sum = 0, total;
#pragma unroll
        for (int k = 0; k < OWN; ++k) sum += count[k] = alone ? counts[t * OWN + k] : of_row[t * OWN + k];
        u64 before = sum_before(sum, sums[0], total);
#pragma unroll
        for (int k = 0; k < OWN; ++k) {
            if (before < cut.left && cut.left <= before + count[k])
                found = {cut.key | (Key)(t * OWN + k) << shift, LAST_KEY >> shift << shift, cut.left - before};
            before += count[k];
        }
        __syncthreads();
        cut = found;
    }

    // How many keys below the k-th, and how many equal to it, lie ahead in the row.
    u64 below = 0, equal = 0;
    if (!alone) {
        const u64* const tallies = p.tallies + 2 * row * p.chunks;
        if (p.phase == TALLY) {
            for (u32 i = t; i < size; i += BATCH * THREADS) {
                Key key[BATCH];
                load_keys(key, x, i, size, p.flip);
#pragma unroll
                for (int k = 0; k < BATCH; ++k)
                    if (i + k * THREADS < size) below += key[k] < cut.key, equal += key[k] == cut.key;
            }
        } else {
            for (u32 i = t; i < chunk; i += THREADS) below += tallies[2 * i], equal += tallies[2 * i + 1];
        }
        sum_before(below, sums[0], below);
        sum_before(equal, sums[1], equal);
        if (p.phase == TALLY) {
            if (!t) p.tallies[2 * blockIdx.x] = below, p.tallies[2 * blockIdx.x + 1] = equal;
            return;
        }
        if (!tallies[2 * chunk] && (!tallies[2 * chunk + 1] || equal >= cut.left)) return;
    }
    for (u32 tile = 0; tile < size; tile += BATCH * THREADS) {
        const u32 mine = tile + t * BATCH;
        Key bits[BATCH];
        // Those below are counted in the low half, and those equal in the high.
        u32 kind[BATCH], sum = 0, total;
#pragma unroll
        for (int k = 0; k < BATCH; ++k) bits[k] = x[min(mine + k, size - 1)];
#pragma unroll
        for (int k = 0; k < BATCH; ++k) {
            const Key key = key_of(bits[k], p.flip);
            sum += kind[k] = mine + k >= size || key > cut.key ? 0 : key < cut.key ? 1 : 1 << 16;
        }
        if (!__syncthreads_or(sum)) continue;
        u32 before = sum_before(sum, small_sums, total);
#pragma unroll
        for (int k = 0; k < BATCH; ++k) {
            const u64 to = kind[k] == 1 ? below + (u16)before : p.k - cut.left + equal + (before >> 16);
            if (kind[k] && to < p.k) {
                p.values[row * p.k + to] = bits[k];
                p.places[row * p.k + to] = start + mine + k;
            }
            before += kind[k];
        }
        below += (u16)total, equal += total >> 16;
    }
}
