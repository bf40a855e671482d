// The epilogues of a matrix product, for the cases that cuBLASLt has no fused kernel for. These ship
// as PTX, so that they work without NVRTC: run kernels/generate.py after a change.
//
// Each works on a stack of row-major matrices of float or double, whose rows are `pitch` elements
// apart with no gap between matrices. A null pointer leaves its step out. Launch them on a 1-D grid
// of any size, with blocks of 256 threads.

typedef unsigned char u8;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long i64;

const int WARP = 32, WARPS = 8;
const u32 WHOLE_WARP = 0xffffffff;

struct Stack {
    i64 count, rows, columns, pitch;
};

// Bit j of a row is bit j % 8 of its byte j / 8. Steps are in bytes. To be written, rows must be
// padded and aligned to 4 bytes.
struct Mask {
    u8* bits;
    i64 matrix_step, row_step;
};

// A number from the host, times up to three on the device.
template <class T>
struct Factor {
    double host;
    const T* device[3];

    __device__ T value() const {
        T product = host;
        for (int i = 0; i < 3; ++i) product *= device[i] ? *device[i] : 1;
        return product;
    }
};

enum Activation { NONE, RELU, GELU, DRELU, DGELU };

// Calls visit(row, column) with the rows of all the matrices numbered in one run. A warp gets 32
// neighbours in one row and stays together, so `column` may be past the end.
template <class Visit>
__device__ __forceinline__ void walk(const Stack& s, Visit visit) {
    const u64 pieces = (s.columns + WARP - 1) / WARP, total = s.count * s.rows * pieces;
#pragma unroll 1
    for (u64 i = (u64)blockIdx.x * WARPS + threadIdx.x / WARP; i < total; i += gridDim.x * WARPS) {
        visit(i / pieces, i % pieces * WARP + threadIdx.x % WARP);
    }
}

// The tanh form, as in cuBLASLt.
template <class T>
__device__ __forceinline__ T gelu(T x, bool derivative) {
    const T scale = 0.7978845608028654, cubic = 0.044715;
    const T t = tanh(scale * (x + cubic * x * x * x));
    if (!derivative) return x * ((1 + t) / 2);
    // Where tanh is flat, the square of x may be infinite.
    const T slope = t * t == 1 ? 0 : (1 - t * t) * scale * (1 + 3 * cubic * x * x);
    return (1 + t + x * slope) / 2;
}

// d = activation(alpha * d + beta * c + bias). `bias` has one row for each matrix. `aux` and `mask`
// are written by the forward activations, and read by the backward ones.
template <class T>
__device__ __forceinline__ void activate(T* d, const T* c, const T* bias, T* aux, Mask mask, Stack s,
                                         Factor<T> alphas, Factor<T> betas, i64 activation) {
    const T alpha = alphas.value(), beta = betas.value();
    walk(s, [=](u64 row, i64 column) {
        const u64 matrix = row / s.rows, at = row * s.pitch + column;
        u8* byte = mask.bits + matrix * mask.matrix_step + row % s.rows * mask.row_step + column / 8;
        T x = 0;
        bool active = false;
        if (column < s.columns) {
            if (alpha != 0) x = alpha * d[at];
            if (c && beta != 0) x += beta * c[at];
            if (bias) x += bias[matrix * s.pitch + column];
            if (activation == GELU && aux) aux[at] = x;
            active = !(x < 0);  // Zero counts, as in cuBLASLt.
            if (activation == RELU && !active) x = 0;
            if (activation == DRELU && !(*byte >> column % 8 & 1)) x = 0;
            if (activation == GELU || activation == DGELU) {
                const bool backward = activation == DGELU;
                x = gelu(backward ? aux[at] : x, backward) * (backward ? x : 1);
            }
            d[at] = x;
        }
        if (activation == RELU && mask.bits) {
            const u32 bits = __ballot_sync(WHOLE_WARP, active);
            if (column % WARP == 0) *(u32*)byte = bits;
        }
    });
}

// `sums` gets one row for each matrix: the sum of its rows, in an order that never changes.
template <class T>
__device__ __forceinline__ void sum_rows(T* sums, const T* x, Stack s) {
    __shared__ T parts[WARPS][WARP];
    const int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
    const u64 pieces = (s.columns + WARP - 1) / WARP;
    for (u64 i = blockIdx.x; i < s.count * pieces; i += gridDim.x) {
        const i64 matrix = i / pieces, column = i % pieces * WARP + lane;
        T sum = 0;
        for (i64 row = warp; row < s.rows && column < s.columns; row += WARPS) {
            sum += x[(matrix * s.rows + row) * s.pitch + column];
        }
        parts[warp][lane] = sum;
        __syncthreads();
        if (warp == 0 && column < s.columns) {
            for (int other = 1; other < WARPS; ++other) sum += parts[other][lane];
            sums[matrix * s.pitch + column] = sum;
        }
        __syncthreads();
    }
}

// Magnitudes are in the same order as their bits, with NaN last.
__device__ __forceinline__ u32 magnitude(float x) { return __float_as_uint(x) << 1 >> 1; }
__device__ __forceinline__ u64 magnitude(double x) { return (u64)__double_as_longlong(x) << 1 >> 1; }

// Raises `amax` to the largest magnitude in d. Then scales d, and clamps it to +-`limit`.
template <class T, class Bits>
__device__ __forceinline__ void rescale(T* d, Bits* amax, const T* scale, Stack s, T limit) {
    const T factor = scale ? *scale : 1;
    Bits largest = 0;
    walk(s, [&](u64 row, i64 column) {
        if (column >= s.columns) return;
        T& x = d[row * s.pitch + column];
        largest = max(largest, magnitude(x));
        const T scaled = x * factor;
        x = scaled > limit ? limit : scaled < -limit ? -limit : scaled;
    });
    for (int apart = WARP / 2; apart; apart /= 2) {
        largest = max(largest, __shfl_xor_sync(WHOLE_WARP, largest, apart));
    }
    if (amax && threadIdx.x % WARP == 0) atomicMax(amax, largest);
}

#define KERNELS(NAME, T, Bits)                                                                    \
    extern "C" __global__ void activate_##NAME(T* d, const T* c, const T* bias, T* aux, Mask mask, \
                                               Stack s, Factor<T> alpha, Factor<T> beta,          \
                                               i64 activation) {                                  \
        activate(d, c, bias, aux, mask, s, alpha, beta, activation);                              \
    }                                                                                             \
    extern "C" __global__ void sum_rows_##NAME(T* sums, const T* x, Stack s) {                    \
        sum_rows(sums, x, s);                                                                     \
    }                                                                                             \
    extern "C" __global__ void rescale_##NAME(T* d, Bits* amax, const T* scale, Stack s,          \
                                              double limit) {                                     \
        rescale(d, amax, scale, s, (T)limit);                                                     \
    }

KERNELS(float32, float, u32)
KERNELS(float64, double, u64)
