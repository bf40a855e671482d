// What lies between cuSOLVER's conventions and NumPy's. These ship as PTX: run kernels/generate.py
// after a change. Launch them on a 1-D grid of any size, in whole warps. Every parameter has 64
// bits, and strides count elements.

typedef unsigned long long u64;
typedef long long i64;

// A real or complex number, whose parts are of type R.
template <class R, bool Complex>
struct Number;

template <class R>
struct Number<R, false> {
    typedef R Real;
    R re;
    __device__ static Number of(R re, R = 0) { return {re}; }
    __device__ R imag() const { return 0; }
    __device__ Number operator*(Number y) const { return {re * y.re}; }
};

template <class R>
struct alignas(2 * sizeof(R)) Number<R, true> {
    typedef R Real;
    R re, im;
    __device__ static Number of(R re, R im = 0) { return {re, im}; }
    __device__ R imag() const { return im; }
    __device__ Number operator*(Number y) const {
        return {re * y.re - im * y.im, re * y.im + im * y.re};
    }
};

template <class T>
__device__ T conj(T x) { return T::of(x.re, -x.imag()); }

template <class T>
__device__ T plus(T x, T y) { return T::of(x.re + y.re, x.imag() + y.imag()); }

template <class T>
__device__ T minus(T x, T y) { return T::of(x.re - y.re, x.imag() - y.imag()); }

template <class T>
__device__ T over(T x, typename T::Real y) { return T::of(x.re / y, x.imag() / y); }

// Calls visit(i) for this thread's share of the numbers below `count`.
template <class Visit>
__device__ __forceinline__ void each(u64 count, Visit visit) {
    const u64 step = (u64)gridDim.x * blockDim.x;
#pragma unroll 1
    for (u64 i = (u64)blockIdx.x * blockDim.x + threadIdx.x; i < count; i += step) visit(i);
}

// Sets info[member] to the first i below n that is faulty(member, i), counted from 1, or to 0.
// A warp takes each member.
template <class Test>
__device__ __forceinline__ void find_first(int* info, i64 count, i64 n, Test faulty) {
    each(32 * count, [=](u64 thread) {
        const i64 member = thread / 32, lane = thread % 32;
        int first = n;
#pragma unroll 4
        for (i64 i = lane; i < n; i += 32) {
            if (faulty(member, i)) first = min(first, (int)i);
        }
        for (int d = 16; d; d /= 2) first = min(first, __shfl_xor_sync(~0u, first, d));
        if (!lane) info[member] = first < n ? first + 1 : 0;
    });
}

enum Change { ZERO_ABOVE = 1, ZERO_BELOW = 2, CONJUGATE = 4, REAL_DIAGONAL = 8 };

// A thread takes this many elements of a row, so that even a transposing copy uses whole sectors.
constexpr int RUN = 8;

// Copies matrices into column-major ones that lie `dst_step` apart. A null `src` stands for the
// identity. If there is an `info`, it becomes 1 for a matrix that gets an infinity or a NaN.
template <class T>
__device__ void arrange(T* dst, i64 dst_step, const T* src, i64 down, i64 across, i64 step,
                        u64 rows, u64 columns, u64 count, i64 changes, int* info) {
    const u64 runs = (columns + RUN - 1) / RUN;
    each(count * runs * rows, [=](u64 thread) {
        const u64 run = thread / rows, member = run / runs;
        const i64 i = thread - run * rows, first = (run - member * runs) * RUN;
        const int length = min((i64)RUN, (i64)columns - first);
        const int diagonal = min(max(i - first, -1LL), (i64)RUN);
        const int low = changes & ZERO_BELOW ? diagonal : 0;
        const int high = changes & ZERO_ABOVE ? diagonal : RUN;
        const T* from = src + member * step + i * down + first * across;
        T* to = dst + member * dst_step + i + first * rows;
        bool finite = true;
#pragma unroll 1
        for (int j = 0; j < length; ++j, from += across, to += rows) {
            T x = T::of(!src && j == diagonal);
            if (src && low <= j && j <= high) x = *from;
            if (changes & CONJUGATE) x = conj(x);
            if (changes & REAL_DIAGONAL && j == diagonal) x = T::of(x.re);
            finite &= isfinite(x.re) & isfinite(x.imag());
            *to = x;
        }
        if (info && !finite) atomicOr(info + member, 1);
    });
}

// Multiplies a column by I - t v v*, where v is 0 above row r and 1 in it.
template <class T>
__device__ __forceinline__ void apply(const T* v, T t, int r, int m, T* column, int stride) {
    T sum = column[r * stride];
#pragma unroll 1
    for (int i = r + 1; i < m; ++i) sum = plus(sum, conj(v[i]) * column[i * stride]);
    sum = t * sum;
    column[r * stride] = minus(column[r * stride], sum);
#pragma unroll 1
    for (int i = r + 1; i < m; ++i) column[i * stride] = minus(column[i * stride], v[i] * sum);
}

template <class T>
__device__ void find_zero(int* info, const T* diagonal, i64 stride, i64 step, i64 n, i64 count) {
    find_first(info, count, n, [=](i64 member, i64 i) {
        const T x = diagonal[member * step + i * stride];
        return x.re == 0 && x.imag() == 0;
    });
}

template <class T>
__device__ typename T::Real size_of(T x) { return fabs(x.re) + fabs(x.imag()); }

// A pivot that is far smaller than the numbers it came from has lost digits to cancellation. Below
// `margin` times those it counts as a failure, so that the caller tries a higher precision.
//
// This sets zeroed statuses for column-major LU factors, where a pivot came from the column above.
template <class T>
__device__ void doubt_lu(int* info, const T* lu, u64 n, u64 count, typename T::Real margin) {
    each(32 * count * n, [=](u64 thread) {
        const u64 column = thread / 32, member = column / n, j = column - member * n;
        const auto pivot = size_of(lu[column * n + j]);
        bool lost = false;
#pragma unroll 4
        for (u64 i = thread % 32; i < j; i += 32) lost |= pivot < margin * size_of(lu[column * n + i]);
        if (lost) atomicOr(info + member, 1);
    });
}

// The same for a Cholesky factor, whose pivots came from the diagonal of `a`.
template <class T>
__device__ void doubt_cholesky(int* info, const T* factor, const T* a, i64 stride, i64 step, u64 n,
                               u64 count, typename T::Real margin) {
    each(count * n, [=](u64 thread) {
        const i64 member = thread / n, j = thread - member * n;
        const auto root = factor[thread * n + j].re;
        if (root * root < margin * a[member * step + j * stride].re) atomicOr(info + member, 1);
    });
}

constexpr int WARPS = 4;

// The lower Cholesky factor of matrices of order up to 32, a warp for each and a lane for each row.
// `info` is LAPACK's, or with a `margin`, that of doubt_cholesky too. Launch it in blocks of at most WARPS warps.
template <class T>
__device__ void cholesky(T* dst, i64 dst_down, i64 dst_across, const T* src, i64 down, i64 across,
                         i64 step, int n, i64 count, int* info, typename T::Real margin) {
    // Packed rows start at the triangular numbers, which fall in different banks.
    __shared__ T triangles[WARPS][32 * 33 / 2];
    each(32 * count, [=](u64 thread) {
        const i64 member = thread / 32;
        const int lane = thread % 32;
        const auto row = [](int i) { return triangles[threadIdx.x / 32] + i * (i + 1) / 2; };
        // To copy, the warp covers as many whole rows at once as it can.
        const int rows = 32 / n, column = lane % n, first = lane / n < rows ? lane / n : n;
#pragma unroll 4
        for (int i = first; i < n; i += rows) {
            if (column <= i) row(i)[column] = src[member * step + i * down + column * across];
        }
        __syncwarp();
        T* const mine = row(lane);
        const auto least = lane < n ? margin * mine[lane].re : 0;
        int failed = 0;
#pragma unroll 1
        for (int j = 0; j < n; ++j) {
            const bool below = j <= lane && lane < n;
            T x = T::of(1);
            if (below) {
                x = mine[j];
#pragma unroll 4
                for (int k = 0; k < j; ++k) x = minus(x, mine[k] * conj(row(j)[k]));
            }
            const auto pivot = __shfl_sync(~0u, x.re, j), root = sqrt(pivot);
            if (!failed && !(pivot > 0)) failed = j + 1;
            if (below) mine[j] = lane == j ? T::of(root) : over(x, root);
            __syncwarp();
        }
        if (__any_sync(~0u, lane < n && mine[lane].re * mine[lane].re < least) && !failed) failed = 1;
#pragma unroll 1
        for (int i = first; i < n; i += rows) {
            const i64 at = member * n * n + i * dst_down + column * dst_across;
            dst[at] = column <= i ? row(i)[column] : T::of(0);
        }
        if (!lane) info[member] = failed;
        __syncwarp();
    });
}

// A complex divisor is scaled first, so that its square can neither overflow nor underflow.
template <class R>
__device__ Number<R, false> quotient(Number<R, false> x, Number<R, false> y) {
    return over(x, y.re);
}

template <class R>
__device__ Number<R, true> quotient(Number<R, true> x, Number<R, true> y) {
    const R scale = fmax(fabs(y.re), fabs(y.im));
    y = over(y, scale);
    return over(x, scale) * over(conj(y), (conj(y) * y).re);
}

// Takes a multiple of one row from another. Saying that they differ lets the loads overlap.
template <class T>
__device__ __forceinline__ void subtract(T* __restrict__ row, const T* __restrict__ other, T factor,
                                         int first, int end) {
#pragma unroll 4
    for (int k = first; k < end; ++k) row[k] = minus(row[k], factor * other[k]);
}

extern __shared__ double2 systems[];

// Solves a x = b by elimination with partial pivoting, for orders up to 32: a warp for each system
// and a lane for each row. Rows stay where they are, and a lane remembers when its row was the
// pivot. `x` is row-major. `info` is LAPACK's, or with a `margin`, that of doubt_lu too. Each warp
// needs shared memory for n rows of (n + columns | 1) numbers: an odd length puts the rows in
// different banks.
template <class T>
__device__ void solve(T* x, const T* a, i64 down, i64 across, i64 step, const T* b, i64 b_down,
                      i64 b_across, i64 b_step, int n, int columns, i64 count, int* info,
                      typename T::Real margin) {
    typedef typename T::Real R;
    each(32 * count, [=](u64 thread) {
        const i64 member = thread / 32;
        const int lane = thread % 32, end = n + columns, pitch = end | 1;
        const auto row = [=](int i) { return (T*)systems + (threadIdx.x / 32 * n + i) * pitch; };
        const int rows = 32 / n, column = lane % n, first = lane / n < rows ? lane / n : n;
#pragma unroll 4
        for (int i = first; i < n; i += rows) {
            row(i)[column] = a[member * step + i * down + column * across];
        }
        T* const mine = row(lane);
#pragma unroll 1
        for (int k = 0; k < (lane < n ? columns : 0); ++k) {
            mine[n + k] = b[member * b_step + lane * b_down + k * b_across];
        }
        __syncwarp();
        int turn = n, failed = 0;
        bool lost = false;
#pragma unroll 1
        for (int j = 0; j < n; ++j) {
            const bool waiting = lane < n && turn == n;
            const R own = lane < n ? size_of(mine[j]) : 0;
            R size = waiting ? own : -1;
            // A NaN is taken as the pivot, and so spreads.
            if (isnan(size)) size = __int_as_float(0x7f800000);
            R most = size;
            for (int d = 16; d; d /= 2) most = fmax(most, __shfl_xor_sync(~0u, most, d));
            const int pivot = __ffs(__ballot_sync(~0u, size == most)) - 1;
            if (!failed && most == 0) failed = j + 1;
            lost |= most < margin * own;
            if (lane == pivot) turn = j;
            else if (waiting) subtract(mine, row(pivot), quotient(mine[j], row(pivot)[j]), j + 1, end);
            __syncwarp();
        }
        if (__any_sync(~0u, lost) && !failed) failed = 1;
#pragma unroll 1
        for (int k = 0; k < columns; ++k) {
            T rest = lane < n ? mine[n + k] : T::of(0);
#pragma unroll 1
            for (int j = n - 1; j >= 0; --j) {
                if (turn == j) rest = quotient(rest, mine[j]);
                const int from = __ffs(__ballot_sync(~0u, turn == j)) - 1;
                const T known = T::of(__shfl_sync(~0u, rest.re, from), __shfl_sync(~0u, rest.imag(), from));
                if (turn < j) rest = minus(rest, mine[j] * known);
            }
            if (lane < n) x[(member * n + turn) * columns + k] = rest;
        }
        if (!lane) info[member] = failed;
        __syncwarp();
    });
}

// LAPACK's geqrf on column-major matrices, a warp for each. cuBLAS has a batched one, but that
// gives wrong answers if the squares of the elements overflow or underflow.
template <class T>
__device__ void reflect(T* factors, i64 step, T* tau, int m, int n, i64 count) {
    typedef typename T::Real R;
    each(32 * count, [=](u64 thread) {
        const int lane = thread % 32, k = min(m, n);
        T* a = factors + thread / 32 * step;
#pragma unroll 1
        for (int r = 0; r < k; ++r) {
            T* v = a + r * m;
            const T alpha = v[r];
            R scale = fabs(alpha.imag()), sum = 0;
#pragma unroll 1
            for (int i = r + 1 + lane; i < m; i += 32) {
                scale = fmax(scale, fmax(fabs(v[i].re), fabs(v[i].imag())));
            }
            for (int d = 16; d; d /= 2) scale = fmax(scale, __shfl_xor_sync(~0u, scale, d));
            if (scale == 0) {
                if (!lane) tau[thread / 32 * k + r] = T::of(0);
                continue;
            }
            scale = fmax(scale, fabs(alpha.re));
#pragma unroll 1
            for (int i = r + lane; i < m; i += 32) {
                const T x = over(v[i], scale);
                sum += (conj(x) * x).re;
            }
            for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
            const R beta = -copysign(scale * sqrt(sum), alpha.re);
            const T t = minus(T::of(1), over(alpha, beta));
            // Dividing by alpha - beta is dividing by -beta, and then by t, which is near 1.
            const T inverse = over(conj(t), (conj(t) * t).re);
            __syncwarp();
#pragma unroll 1
            for (int i = r + 1 + lane; i < m; i += 32) v[i] = over(v[i], -beta) * inverse;
            if (!lane) v[r] = T::of(beta), tau[thread / 32 * k + r] = t;
            __syncwarp();
#pragma unroll 1
            for (int j = r + 1 + lane; j < n; j += 32) apply(v, conj(t), r, m, a + j * m, 1);
            __syncwarp();
        }
    });
}

// Writes the first columns of Q, row-major, from k reflectors as geqrf leaves them. A thread takes
// a column, which suits many small matrices.
template <class T>
__device__ void form_q(T* q, const T* factors, i64 step, const T* tau, i64 m, i64 columns, i64 k,
                       i64 count) {
    each(count * columns, [=](u64 thread) {
        const i64 member = thread / columns, j = thread - member * columns;
        T* column = q + member * m * columns + j;
#pragma unroll 1
        for (i64 i = 0; i < m; ++i) column[i * columns] = T::of(i == j);
#pragma unroll 1
        for (i64 r = k - 1; r >= 0; --r) {
            const T* v = factors + member * step + r * m;
            if (r <= j) apply(v, tau[member * k + r], r, m, column, columns);
        }
    });
}

// `c` holds right-hand sides in the basis of the left singular vectors. Where a singular value is
// at most `rcond` times the largest, its row of `c` and of `scaled` becomes 0. Elsewhere `scaled`
// becomes c / s. `rank`, which starts at 0, counts those others.
template <class T>
__device__ void divide_rows(T* scaled, T* c, const typename T::Real* s, int* rank, double rcond,
                            u64 k, u64 columns, u64 count) {
    // One column more, so that the rank is found even if there are no right-hand sides.
    each(count * (columns + 1) * k, [=](u64 thread) {
        const u64 line = thread / k, member = line / (columns + 1);
        const u64 i = thread - line * k, j = line - member * (columns + 1);
        const auto value = s[member * k + i];
        const bool dropped = value <= rcond * s[member * k];
        const u64 at = (member * columns + j) * k + i;
        if (j == columns) {
            if (!dropped) atomicAdd(rank + member, 1);
        } else if (dropped) {
            scaled[at] = c[at] = T::of(0);
        } else {
            scaled[at] = over(c[at], value);
        }
    });
}

#define KERNELS(X, R, Complex)                                                                     \
    typedef Number<R, Complex> X;                                                                  \
    extern "C" __global__ void arrange_##X(X* dst, i64 dst_step, const X* src, i64 down,           \
                                           i64 across, i64 step, i64 rows, i64 columns, i64 count, \
                                           i64 changes, int* info) {                               \
        arrange(dst, dst_step, src, down, across, step, rows, columns, count, changes, info);      \
    }                                                                                              \
    extern "C" __global__ void find_zero_##X(int* info, const X* diagonal, i64 stride, i64 step,   \
                                             i64 n, i64 count) {                                   \
        find_zero(info, diagonal, stride, step, n, count);                                         \
    }                                                                                              \
    extern "C" __global__ void cholesky_##X(X* dst, i64 dst_down, i64 dst_across, const X* src,    \
                                            i64 down, i64 across, i64 step, i64 n, i64 count,      \
                                            int* info, double margin) {                            \
        cholesky(dst, dst_down, dst_across, src, down, across, step, n, count, info, margin);      \
    }                                                                                              \
    extern "C" __global__ void solve_##X(X* x, const X* a, i64 down, i64 across, i64 step,         \
                                         const X* b, i64 b_down, i64 b_across, i64 b_step, i64 n,  \
                                         i64 columns, i64 count, int* info, double margin) {       \
        solve(x, a, down, across, step, b, b_down, b_across, b_step, n, columns, count, info,      \
              margin);                                                                             \
    }                                                                                              \
    extern "C" __global__ void reflect_##X(X* factors, i64 step, X* tau, i64 m, i64 n,             \
                                           i64 count) {                                            \
        reflect(factors, step, tau, m, n, count);                                                  \
    }                                                                                              \
    extern "C" __global__ void form_q_##X(X* q, const X* factors, i64 step, const X* tau, i64 m,   \
                                          i64 columns, i64 k, i64 count) {                         \
        form_q(q, factors, step, tau, m, columns, k, count);                                       \
    }                                                                                              \
    extern "C" __global__ void divide_rows_##X(X* scaled, X* c, const R* s, int* rank,             \
                                               double rcond, i64 k, i64 columns, i64 count) {      \
        divide_rows(scaled, c, s, rank, rcond, k, columns, count);                                 \
    }

KERNELS(S, float, false)
KERNELS(D, double, false)
KERNELS(C, float, true)
KERNELS(Z, double, true)

#define DOUBTS(X)                                                                                  \
    extern "C" __global__ void doubt_lu_##X(int* info, const X* lu, i64 n, i64 count,              \
                                            double margin) {                                       \
        doubt_lu(info, lu, n, count, margin);                                                      \
    }                                                                                              \
    extern "C" __global__ void doubt_cholesky_##X(int* info, const X* factor, const X* a,          \
                                                  i64 stride, i64 step, i64 n, i64 count,          \
                                                  double margin) {                                 \
        doubt_cholesky(info, factor, a, stride, step, n, count, margin);                           \
    }

DOUBTS(S)
DOUBTS(C)

// The batched routines take a table of their matrices' addresses.
extern "C" __global__ void addresses(u64* table, u64 first, i64 step_in_bytes, i64 count) {
    each(count, [=](u64 i) { table[i] = first + i * step_in_bytes; });
}

// LAPACK counts rows from 1, and SciPy from 0.
extern "C" __global__ void export_pivots(int* pivots, i64 count) {
    each(count, [=](u64 i) { --pivots[i]; });
}

// The other way. A pivot that is no row is reported, and swaps nothing: it would cause a fault.
template <class Index>
__device__ void import_pivots(int* dst, const Index* src, i64 stride, i64 step, i64 n, i64 count,
                              int* info) {
    find_first(info, count, n, [=](i64 member, i64 i) {
        const i64 row = src[member * step + i * stride];
        const bool valid = 0 <= row && row < n;
        dst[member * n + i] = (valid ? row : i) + 1;
        return !valid;
    });
}

#define PIVOTS(BYTES, Index)                                                                       \
    extern "C" __global__ void import_pivots_##BYTES(int* dst, const Index* src, i64 stride,       \
                                                     i64 step, i64 n, i64 count, int* info) {      \
        import_pivots(dst, src, stride, step, n, count, info);                                     \
    }

PIVOTS(4, int)
PIVOTS(8, i64)
