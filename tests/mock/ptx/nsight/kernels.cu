// Whole kernels whose counts are compared with Nsight Compute's. `at` holds random numbers below 1024.
#define KERNEL(name) extern "C" __global__ void name(const float* x, float* y, const int* at, int n)
#define T threadIdx.x
#define I (blockIdx.x * blockDim.x + threadIdx.x)

__device__ inline unsigned shared_address(const void* p) { return __cvta_generic_to_shared(p); }

KERNEL(copy) {
    if (I < n)
        y[I] = x[I];
}

KERNEL(strided) {
    float a = x[2 * I];
    float b = x[3 * I + 4096];
    float c = x[33 * I];
    y[8 * I] = a + b + c;
}

KERNEL(misaligned) {
    float a = x[I + 1];
    y[I + 7] = a;
}

KERNEL(gathered) {
    int j = at[I];
    float a = x[j];
    y[I] = a;
}

KERNEL(widths) {
    unsigned char a = ((const unsigned char*)x)[I];
    unsigned short b = ((const unsigned short*)x)[I + 1025];
    double c = ((const double*)x)[I + 2048];
    float4 d = ((const float4*)x)[I + 4096];
    ((unsigned char*)y)[3 * I] = a + b;
    ((double*)y)[2 * I + 2048] = c;
    ((float4*)y)[I + 4097] = d;
}

KERNEL(broadcast) {
    float a = x[blockIdx.x];
    float b = x[1024 + I / 4];
    float c = x[2048 + I / 16 * 64];
    y[I] = a + b + c;
}

struct Point { float a, b, c; };

KERNEL(structs) {
    Point p = ((const Point*)x)[I];
    y[I] = p.a * p.b + p.c;
}

KERNEL(rows) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    y[row * n + column] = x[row * n + column];
}

KERNEL(transpose_naive) {
    int column = blockIdx.x * 32 + T, row = blockIdx.y * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += 8)
        y[column * n + row + j] = x[(row + j) * n + column];
}

template <int Pitch, bool Swizzle> __device__ void transpose(const float* x, float* y, int n) {
    __shared__ float tile[32][Pitch];
    for (int j = threadIdx.y; j < 32; j += 8)
        tile[j][Swizzle ? T ^ j : T] = x[(blockIdx.y * 32 + j) * n + blockIdx.x * 32 + T];
    __syncthreads();
    for (int j = threadIdx.y; j < 32; j += 8)
        y[(blockIdx.x * 32 + j) * n + blockIdx.y * 32 + T] = tile[T][Swizzle ? T ^ j : j];
}

KERNEL(transpose_tiled) { transpose<32, false>(x, y, n); }
KERNEL(transpose_padded) { transpose<33, false>(x, y, n); }
KERNEL(transpose_swizzled) { transpose<32, true>(x, y, n); }

KERNEL(shared_widths) {
    __shared__ unsigned char a[4096];
    __shared__ double b[512];
    __shared__ float4 c[512];
    a[T * 8] = x[I];
    b[2 * T] = x[I + 512];
    c[2 * T] = ((const float4*)x)[I + 512];
    __syncthreads();
    float sum = a[(T ^ 1) * 8];
    sum += b[T / 2 * 2];
    float4 v = c[T % 8 * 2];
    y[I] = sum + v.x * v.y + v.z * v.w;
}

KERNEL(shared_gathered) {
    __shared__ float s[1024];
    for (int j = T; j < 1024; j += blockDim.x)
        s[j] = x[j];
    __syncthreads();
    y[I] = s[at[I]];
}

// ptxas joins the accesses of these four where it can prove their alignment.
KERNEL(shared_neighbours) {
    __shared__ float s[1024];
    float v = x[I], sum = 0;
    for (int j = 0; j < 8; ++j)
        s[8 * T + j] = v + j;
    __syncthreads();
    for (int j = 0; j < 4; ++j)
        sum += s[4 * (T ^ 1) + j];
    for (int j = 0; j < 2; ++j)
        sum += s[2 * (T ^ 2) + j];
    for (int j = 0; j < 3; ++j)
        sum += s[3 * T + j];
    y[I] = sum;
}

KERNEL(shared_neighbours_unproved) {
    __shared__ float s[1024];
    for (int j = T; j < 1024; j += blockDim.x)
        s[j] = x[j];
    __syncthreads();
    float sum = 0;
    for (int j = 0; j < 4; ++j)
        sum += s[n * T + j];
    for (int j = 1; j < 7; ++j)
        sum += s[8 * T + j];
    y[I] = sum;
}

KERNEL(product_tiled) {
    __shared__ float a[16][16], b[16][16];
    int row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + T;
    float sum = 0;
    for (int k = 0; k < n; k += 16) {
        a[threadIdx.y][T] = x[row * n + k + T];
        b[threadIdx.y][T] = x[(k + threadIdx.y) * n + column];
        __syncthreads();
        for (int j = 0; j < 16; ++j)
            sum += a[threadIdx.y][j] * b[j][T];
        __syncthreads();
    }
    y[row * n + column] = sum;
}

KERNEL(shared_dynamic) {
    extern __shared__ float d[];
    d[2 * T] = x[I];
    d[2 * T + 1] = 1;
    __syncthreads();
    float sum = 0;
    for (int j = 0; j < 4; ++j)
        sum += d[T / 2 * 4 + j];
    y[I] = sum;
}

KERNEL(reduce_interleaved) {
    __shared__ float s[256];
    s[T] = x[I];
    __syncthreads();
    for (unsigned step = 1; step < blockDim.x; step *= 2) {
        if (T % (2 * step) == 0)
            s[T] += s[T + step];
        __syncthreads();
    }
    if (T == 0)
        y[blockIdx.x] = s[0];
}

KERNEL(reduce_strided) {
    __shared__ float s[256];
    s[T] = x[I];
    __syncthreads();
    for (unsigned step = 1; step < blockDim.x; step *= 2) {
        unsigned j = 2 * step * T;
        if (j < blockDim.x)
            s[j] += s[j + step];
        __syncthreads();
    }
    if (T == 0)
        y[blockIdx.x] = s[0];
}

KERNEL(atomics_global) {
    atomicAdd(y + I, 1.0f);
    atomicAdd(y + 4096 + at[I], 1.0f);
    atomicAdd(y + 8192, x[I]);
    atomicMax((int*)y + 9000 + T % 4 * 8, at[I]);
}

KERNEL(atomics_shared) {
    __shared__ int bins[256];
    bins[T] = 0;
    __syncthreads();
    atomicAdd(bins + at[I] % 256, n);
    atomicAdd(bins + at[I + 512] % 256, 1);
    atomicAdd(bins + T % 2 * 32, at[I]);
    __syncthreads();
    y[I] = bins[T];
}

KERNEL(copy_async) {
    __shared__ float4 s[512];
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(s + T)), "l"(x + 4 * I));
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(shared_address(s + 128 + T)), "l"(x + 2 * I));
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(s + 256 + 2 * T)), "l"(x + 4 * I), "r"(T % 32 < 20 ? 16 : 0));
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    y[I] = s[T].x;
}

template <int Pitch> __device__ void matrices(const float* x, float* y) {
    __shared__ float4 s[16 * Pitch];
    for (int j = T; j < 16 * Pitch; j += blockDim.x)
        s[j] = ((const float4*)x)[j];
    __syncthreads();
    unsigned a, b, c, d, row = shared_address(s + T % 16 * Pitch + T % 32 / 16);
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];" : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(row));
    y[I] = a ^ b ^ c ^ d;
}

KERNEL(matrices_plain) { matrices<8>(x, y); }
KERNEL(matrices_padded) { matrices<9>(x, y); }

KERNEL(branches) {
    float v = x[I];
    if (T % 2) {
        for (int j = 0; j < n; ++j)
            v = v * v + x[j];
    } else {
        y[I + 4096] = sqrtf(v + 2);
    }
    if (T / 32 % 2)
        y[I + 8192] = v;
    y[I] = v;
}

KERNEL(short_branch) {
    if (at[I] % 2)
        y[I + 4096] = 1;
    y[I] = 2;
}

KERNEL(loops) {
    float sum = 0;
    int turns = at[I] % 8;
#pragma unroll 1
    for (int j = 0; j < turns; ++j)
        sum += x[j * 1024 + I];
    y[I] = sum;
}

KERNEL(grid_stride) {
#pragma unroll 1
    for (int j = I; j < n; j += gridDim.x * blockDim.x)
        y[j] = 2 * x[j];
}

KERNEL(local_array) {
    float a[32];
#pragma unroll 1
    for (int j = 0; j < n; ++j)
        a[j] = x[I] + j;
    y[I] = a[at[I] % n];
}

KERNEL(local_zeroed) {
    int a[16] = {};
    a[at[I] % 16] = n;
    y[I] = a[T % 16];
}

__device__ __noinline__ float fetch(const float* p, int j) {
    return p[j];
}

KERNEL(generic) {
    __shared__ float s[512];
    s[2 * T] = T;
    __syncthreads();
    float a = fetch(s, 2 * T);
    y[I] = a + fetch(x, 2 * I);
}

extern "C" __global__ void __launch_bounds__(1024, 2) spills(const float* x, float* y, const int* at, int n) {
    float a[48];
#pragma unroll
    for (int j = 0; j < 48; ++j)
        a[j] = x[I + 128 * j];
#pragma unroll 1
    for (int turn = 0; turn < n; ++turn) {
#pragma unroll
        for (int j = 0; j < 48; ++j)
            a[j] = a[j] * a[(j + 7) % 48] + 1;
    }
#pragma unroll
    for (int j = 0; j < 48; ++j)
        y[I + 128 * j] = a[j];
}
