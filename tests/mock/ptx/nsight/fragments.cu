// wmma's loads and stores, which ptxas makes of several instructions each. `n` is the pitch.
#include <mma.h>
using namespace nvcuda::wmma;

template <class Order, class Sum> __device__ void product(const half* x, Sum* y, int n, layout_t order) {
    fragment<matrix_a, 16, 16, 16, half, Order> a;
    fragment<matrix_b, 16, 16, 16, half, Order> b;
    fragment<accumulator, 16, 16, 16, Sum> c;
    load_matrix_sync(a, x, n);
    load_matrix_sync(b, x + 16 * n, n);
    load_matrix_sync(c, y, n, order);
    mma_sync(c, a, b, c);
    store_matrix_sync(y, c, n, order);
}

template <class Order, class Sum> __device__ void staged(float* y, int n, layout_t order) {
    __shared__ __align__(32) half factors[32 * 64];
    __shared__ __align__(32) Sum sums[16 * 64];
    for (int j = threadIdx.x; j < 32 * 64; j += 32)
        factors[j] = sums[j / 2] = 0;
    __syncthreads();
    product<Order>(factors, sums, n, order);
    __syncthreads();
    y[threadIdx.x] = sums[threadIdx.x];
}

#define KERNEL(name) extern "C" __global__ void name(const float* x, float* y, const int* at, int n)

KERNEL(wmma_global_rows) { product<row_major>((const half*)x, y, n, mem_row_major); }
KERNEL(wmma_global_columns) { product<col_major>((const half*)x, y, n, mem_col_major); }
KERNEL(wmma_global_halves) { product<row_major>((const half*)x, (half*)y, n, mem_row_major); }
KERNEL(wmma_shared_rows) { staged<row_major, float>(y, n, mem_row_major); }
KERNEL(wmma_shared_columns) { staged<col_major, float>(y, n, mem_col_major); }
KERNEL(wmma_shared_halves) { staged<row_major, half>(y, n, mem_row_major); }
