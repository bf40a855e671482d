// c = a @ b for square row-major matrices whose side is a multiple of every tile's.
// A block computes BM by BN elements, BK terms at a time, and each thread TM by TN of them.

#define THREADS ((BM / TM) * (BN / TN))

extern "C" __global__ void __launch_bounds__(THREADS)
    gemm(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int n) {
    __shared__ float left[BK][BM + PAD], right[BK][BN];
    const int thread = threadIdx.y * (BN / TN) + threadIdx.x;
    const int top = blockIdx.y * BM, side = blockIdx.x * BN;
    float sums[TM][TN] = {};
    for (int start = 0; start < n; start += BK) {
#pragma unroll
        for (int i = thread; i < BM * BK; i += THREADS)
            left[i % BK][i / BK] = a[(top + i / BK) * n + start + i % BK];
#pragma unroll
        for (int i = thread; i < BK * BN; i += THREADS)
            right[i / BN][i % BN] = b[(start + i / BN) * n + side + i % BN];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < BK; k++)
#pragma unroll
            for (int y = 0; y < TM; y++)
#pragma unroll
                for (int x = 0; x < TN; x++)
                    sums[y][x] += left[k][threadIdx.y * TM + y] * right[k][threadIdx.x * TN + x];
        __syncthreads();
    }
#pragma unroll
    for (int y = 0; y < TM; y++)
#pragma unroll
        for (int x = 0; x < TN; x++)
            c[(top + threadIdx.y * TM + y) * n + side + threadIdx.x * TN + x] = sums[y][x];
}
