// Index work that cuSPARSE offers only for some types, and the small steps around a factorisation.
// These ship as PTX: run kernels/generate.py after a change. Every parameter has 8 bytes, and all
// but `scan` take a 1-D grid of any size.

typedef unsigned long long u64;
typedef long long i64;

#define KERNEL extern "C" __global__ void
#define ROLLED _Pragma("unroll 1")
#define FOR_EACH(i, count)                                                   \
    ROLLED for (i64 i = (i64)blockIdx.x * blockDim.x + threadIdx.x; i < (count); \
                i += (i64)gridDim.x * blockDim.x)

// An array of int32 or int64.
struct Indices {
    void* at;
    bool wide;
    __device__ i64 operator[](i64 i) const { return wide ? ((i64*)at)[i] : ((int*)at)[i]; }
    __device__ void set(i64 i, i64 value) const {
        if (wide) ((i64*)at)[i] = value; else ((int*)at)[i] = (int)value;
    }
    // The first position in [low, high), which is sorted, that holds at least `value`.
    __device__ i64 find(i64 low, i64 high, i64 value) const {
        ROLLED while (low < high) {
            const i64 middle = (low + high) >> 1;
            if ((*this)[middle] < value) low = middle + 1; else high = middle;
        }
        return low;
    }
    // For row offsets: the row of an entry.
    __device__ i64 row_of(i64 rows, i64 entry) const { return find(0, rows, entry + 1) - 1; }
};

// An array of float or double. A complex number is two of them.
struct Reals {
    void* at;
    bool wide;
    __device__ double operator[](i64 i) const { return wide ? ((double*)at)[i] : ((float*)at)[i]; }
    __device__ void set(i64 i, double value) const {
        if (wide) ((double*)at)[i] = value; else ((float*)at)[i] = (float)value;
    }
    // The largest magnitude in [low, high). As bits these order as numbers do, with NaN on top.
    __device__ u64 largest(i64 low, i64 high, i64 step) const {
        u64 most = 0;
        ROLLED for (i64 i = low; i < high; i += step)
            most = max(most, (u64)__double_as_longlong((*this)[i]) << 1 >> 1);
        return most;
    }
};

__device__ __forceinline__ void move(void* dst, i64 to, const void* src, i64 from, i64 itemsize) {
    if (itemsize == 2) ((short*)dst)[to] = ((const short*)src)[from];
    else if (itemsize == 4) ((int*)dst)[to] = ((const int*)src)[from];
    else if (itemsize == 8) ((i64*)dst)[to] = ((const i64*)src)[from];
    else ((longlong2*)dst)[to] = ((const longlong2*)src)[from];
}

// Row offsets to row indices.
KERNEL expand(void* row, void* indptr, i64 rows, i64 count, i64 wide) {
    const Indices out{row, !!wide}, offsets{indptr, !!wide};
    FOR_EACH(k, count) out.set(k, offsets.row_of(rows, k));
}

// Sorted row indices to row offsets.
KERNEL compress(void* indptr, void* row, i64 rows, i64 count, i64 wide) {
    const Indices out{indptr, !!wide}, sorted{row, !!wide};
    FOR_EACH(i, rows + 1) out.set(i, sorted.find(0, count, i));
}

// Whether a number of `parts` floats has a bit set other than their signs.
__device__ __forceinline__ bool nonzero(const void* array, i64 at, i64 itemsize, i64 parts) {
    const i64 first = at * parts, last = first + parts - 1;
    if (itemsize == 2) return ((const short*)array)[at] & 0x7fff;
    if (itemsize == 4 * parts)
        return (((const int*)array)[first] | ((const int*)array)[last]) & 0x7fffffff;
    return (((const u64*)array)[first] | ((const u64*)array)[last]) << 1;
}

// A warp walks each row of a dense matrix. With no `indices` it writes the number of elements that
// are not zero to indptr[i + 1]; otherwise it lists them, in order.
KERNEL find_nonzeros(void* data, void* indptr, void* indices, void* dense, i64 rows, i64 columns,
                     i64 down, i64 across, i64 itemsize, i64 parts, i64 wide) {
    const Indices offsets{indptr, !!wide}, out{indices, !!wide};
    FOR_EACH(thread, rows * 32) {
        const i64 i = thread >> 5, lane = thread & 31;
        i64 next = indices ? offsets[i] : 0;
        ROLLED for (i64 j = lane; j - lane < columns; j += 32) {
            const i64 from = i * down + j * across;
            const bool kept = j < columns && nonzero(dense, from, itemsize, parts);
            const unsigned votes = __ballot_sync(~0u, kept);
            if (indices && kept) {
                const i64 to = next + __popc(votes & ((1u << lane) - 1));
                out.set(to, j);
                move(data, to, dense, from, itemsize);
            }
            next += __popc(votes);
        }
        if (!indices && !lane) offsets.set(i + 1, next);
    }
}

// Where BSR (slots == 0) and blocked ELL (`slots` blocks to a row) keep things.
struct Blocks {
    i64 height, width, slots;
    // The first column index of block row `i`, which has `before` blocks above it.
    __device__ i64 first(i64 i, i64 before) const { return slots ? i * slots : before; }
    // Element (r, c) of that row's `j`-th block.
    __device__ i64 value(i64 i, i64 before, i64 j, i64 r, i64 c) const {
        return (slots ? (i * height + r) * slots + j : (before + j) * height + r) * width + c;
    }
};

// Walks the occupied blocks of each block row of a CSR matrix. With no `block_indices` it writes
// their number to block_indptr[i + 1]; otherwise it lists them.
KERNEL find_blocks(void* block_indptr, void* block_indices, void* indptr, void* indices,
                   i64 block_rows, i64 height, i64 width, i64 slots, i64 wide) {
    const Indices starts{block_indptr, !!wide}, out{block_indices, !!wide};
    const Indices offsets{indptr, !!wide}, columns{indices, !!wide};
    const Blocks blocks{height, width, slots};
    FOR_EACH(i, block_rows) {
        i64 found = 0, from = 0;
        ROLLED for (;; ++found) {
            i64 next = -1;
            ROLLED for (i64 row = i * height; row < (i + 1) * height; ++row) {
                const i64 end = offsets[row + 1], k = columns.find(offsets[row], end, from);
                if (k < end && (next < 0 || columns[k] < next)) next = columns[k];
            }
            if (next < 0) break;
            if (block_indices) out.set(blocks.first(i, starts[i]) + found, next / width);
            from = (next / width + 1) * width;
        }
        if (!block_indices) starts.set(i + 1, found);
    }
}

// Turns the counts in indptr[1..rows] into offsets, and gives their sum and their maximum. For one
// block of 256 threads.
KERNEL scan(i64* sum_and_most, void* indptr, i64 rows, i64 wide) {
    __shared__ i64 sums[256], mosts[256];
    const Indices offsets{indptr, !!wide};
    const i64 share = (rows + 255) / 256, low = threadIdx.x * share, high = min(low + share, rows);
    i64 sum = 0, most = 0;
    ROLLED for (i64 i = low; i < high; ++i) sum += offsets[i + 1], most = max(most, offsets[i + 1]);
    sums[threadIdx.x] = sum, mosts[threadIdx.x] = most;
    __syncthreads();
    if (threadIdx.x == 0) {
        ROLLED for (i64 t = 1; t * share < rows; ++t)
            sums[t] = sum += sums[t], most = max(most, mosts[t]);
        sum_and_most[0] = sum, sum_and_most[1] = most;
        offsets.set(0, 0);
    }
    __syncthreads();
    sum = threadIdx.x ? sums[threadIdx.x - 1] : 0;
    ROLLED for (i64 i = low; i < high; ++i) offsets.set(i + 1, sum += offsets[i + 1]);
}

// Puts the values of a CSR matrix into the blocks that find_blocks listed.
KERNEL fill_blocks(void* block_data, void* block_indptr, void* block_indices, void* data,
                   void* indptr, void* indices, i64 rows, i64 count, i64 height, i64 width,
                   i64 slots, i64 itemsize, i64 wide) {
    const Indices starts{block_indptr, !!wide}, listed{block_indices, !!wide};
    const Indices offsets{indptr, !!wide}, columns{indices, !!wide};
    const Blocks blocks{height, width, slots};
    FOR_EACH(k, count) {
        const i64 row = offsets.row_of(rows, k), i = row / height, column = columns[k];
        const i64 before = starts[i], first = blocks.first(i, before);
        const i64 j = listed.find(first, first + starts[i + 1] - before, column / width) - first;
        const i64 to = blocks.value(i, before, j, row % height, column % width);
        move(block_data, to, data, k, itemsize);
    }
}

// BSR or blocked ELL to CSR. `count` is the number of elements in the occupied blocks.
KERNEL unblock(void* data, void* indptr, void* indices, void* block_data, void* block_indptr,
               void* block_indices, i64 block_rows, i64 count, i64 height, i64 width, i64 slots,
               i64 itemsize, i64 wide) {
    const Indices starts{block_indptr, !!wide}, listed{block_indices, !!wide};
    const Indices offsets{indptr, !!wide}, columns{indices, !!wide};
    const Blocks blocks{height, width, slots};
    FOR_EACH(row, block_rows * height + 1) {
        const i64 i = row / height, r = row % height;
        offsets.set(row, (starts[i] * height + (r ? r * (starts[i + 1] - starts[i]) : 0)) * width);
    }
    FOR_EACH(k, count) {
        const i64 i = starts.row_of(block_rows, k / (height * width)), before = starts[i];
        const i64 length = (starts[i + 1] - before) * width, rest = k - before * height * width;
        const i64 j = rest % length / width, c = rest % width;
        columns.set(k, listed[blocks.first(i, before) + j] * width + c);
        move(data, k, block_data, blocks.value(i, before, j, rest / length, c), itemsize);
    }
}

// dst[i] = src[map[i]], except where map[i] is negative.
KERNEL gather(void* dst, void* src, const int* map, i64 count, i64 itemsize) {
    FOR_EACH(i, count) if (map[i] >= 0) move(dst, i, src, map[i], itemsize);
}

// Lowers *row to the first row of a CSR matrix whose diagonal is missing or at most `tolerance`.
KERNEL weak_diagonal(u64* row, void* data, void* indptr, void* indices, i64 rows, double tolerance,
                     i64 wide, i64 parts, i64 doubles) {
    const Indices offsets{indptr, !!wide}, columns{indices, !!wide};
    const Reals values{data, !!doubles};
    FOR_EACH(i, rows) {
        const i64 end = offsets[i + 1], k = columns.find(offsets[i], end, i);
        if (k == end || columns[k] != i ||
            __longlong_as_double(values.largest(k * parts, (k + 1) * parts, 1)) <= tolerance)
            atomicMin(row, (u64)i);
    }
}

// Divides each row by the power of two that brings its largest part into [1, 2).
KERNEL equilibrate(double* divisors, void* data, const int* indptr, i64 rows, i64 parts,
                   i64 doubles) {
    const Reals values{data, !!doubles};
    FOR_EACH(i, rows) {
        const i64 low = indptr[i] * parts, high = indptr[i + 1] * parts;
        const u64 exponent = values.largest(low, high, 1) >> 52 << 52;
        const double divisor = divisors[i] = exponent ? __longlong_as_double(exponent) : 1;
        ROLLED for (i64 k = low; k < high; ++k) values.set(k, values[k] / divisor);
    }
}

KERNEL divide(void* vector, const double* divisors, i64 count, i64 parts, i64 doubles) {
    const Reals values{vector, !!doubles};
    FOR_EACH(i, count * parts) values.set(i, values[i] / divisors[i / parts]);
}

KERNEL add(void* total, void* term, i64 count, i64 parts, i64 doubles) {
    const Reals sums{total, !!doubles}, terms{term, !!doubles};
    FOR_EACH(i, count * parts) sums.set(i, sums[i] + terms[i]);
}

// Raises *most, a double, to the largest magnitude of a real or imaginary part.
KERNEL largest(u64* most, void* vector, i64 count, i64 parts, i64 doubles) {
    const i64 first = (i64)blockIdx.x * blockDim.x + threadIdx.x;
    const Reals values{vector, !!doubles};
    if (const u64 mine = values.largest(first, count * parts, (i64)gridDim.x * blockDim.x))
        atomicMax(most, mine);
}
