#include "common.cuh"

KERNEL saxpy(const float* in, float* out, float a, int n) {
  for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x)
    out[i] = fmaf(a, in[i], in[n + i]);
}

KERNEL vector_swizzle(const float4* __restrict__ in, float4* __restrict__ out) {
  float4 v = in[thread_index()];
  out[thread_index()] = make_float4(v.w, v.x + v.y, fminf(v.y, v.z), -v.x);
}

KERNEL grey_pixels(const uchar4* in, u8* out) {
  uchar4 p = in[thread_index()];
  out[thread_index()] = (77 * p.x + 150 * p.y + 29 * p.z) >> 8;
}

KERNEL index_3d(const int* in, int* out) {
  int x = thread_index();
  int y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z * blockDim.z + threadIdx.z;
  int nx = gridDim.x * blockDim.x, ny = gridDim.y * blockDim.y, nz = gridDim.z * blockDim.z;
  out[(x * ny + y) * nz + z] = in[(z * ny + y) * nx + x];
}

KERNEL tiled_transpose(const int* in, int* out, int rows, int columns) {
  __shared__ int tile[16][17];
  int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  if (x < columns && y < rows) tile[threadIdx.y][threadIdx.x] = in[y * columns + x];
  __syncthreads();
  x = blockIdx.y * 16 + threadIdx.x, y = blockIdx.x * 16 + threadIdx.y;
  if (x < rows && y < columns) out[y * rows + x] = tile[threadIdx.x][threadIdx.y];
}

KERNEL tiled_matmul(const float* in, float* out, int m, int n, int k) {
  __shared__ float a_tile[16][16], b_tile[16][16];
  const float *a = in, *b = in + m * k;
  int tx = threadIdx.x, ty = threadIdx.y;
  int row = blockIdx.y * 16 + ty, column = blockIdx.x * 16 + tx;
  float sum = 0;
  for (int start = 0; start < k; start += 16) {
    a_tile[ty][tx] = row < m && start + tx < k ? a[row * k + start + tx] : 0;
    b_tile[ty][tx] = column < n && start + ty < k ? b[(start + ty) * n + column] : 0;
    __syncthreads();
    for (int i = 0; i < 16; i++) sum += a_tile[ty][i] * b_tile[i][tx];
    __syncthreads();
  }
  if (row < m && column < n) out[row * n + column] = sum;
}

KERNEL laplace_stencil(const double* in, double* out, int rows, int columns) {
  int x = thread_index(), y = blockIdx.y * blockDim.y + threadIdx.y, i = y * columns + x;
  if (x < 1 || y < 1 || x >= columns - 1 || y >= rows - 1) return;
  out[i] = in[i - 1] + in[i + 1] + in[i - columns] + in[i + columns] - 4 * in[i];
}

__constant__ int taps[5] = {1, -4, 6, -3, 2};

KERNEL constant_filter(const short* in, int* out, int count) {
  int sum = 0;
  for (int j = 0; j < count; j++) sum += taps[j] * in[thread_index() + j];
  out[thread_index()] = sum;
}

__device__ int primes[6] = {2, 3, 5, 7, 11, 13};
__device__ int* prime_windows[2] = {primes, primes + 3};
__device__ const char* greeting = "conformance";

KERNEL initialised_globals(const u32* in, int* out) {
  u32 x = in[thread_index()];
  out[thread_index()] = prime_windows[x & 1][x % 3] * greeting[x % 11];
}

struct Affine {
  signed char shift;
  double scale;
  short offsets[4];
};

KERNEL struct_parameter(const int* in, double* out, Affine f) {
  int i = thread_index();
  out[i] = fma(f.scale, double(in[i] >> f.shift), double(f.offsets[i % 4]));
}

KERNEL local_sort(const int* in, int* out) {
  int row[12];
  for (int i = 0; i < 12; i++) {
    int value = in[12 * thread_index() + i], j = i;
    for (; j > 0 && row[j - 1] > value; j--) row[j] = row[j - 1];
    row[j] = value;
  }
  for (int i = 0; i < 12; i++) out[12 * thread_index() + i] = row[i];
}

KERNEL divide_64(const i64* in, i64* out) {
  int i = thread_index();
  i64 a = in[2 * i], b = in[2 * i + 1] >> (i % 60) | 1;
  i64 results[] = {a / b, a % b, i64(u64(a) / u64(b)), a / 1000003, a % 10};
  for (int j = 0; j < 5; j++) out[5 * i + j] = results[j];
}

KERNEL multiply_128(const u64* in, u64* out) {
  int i = thread_index();
  unsigned __int128 wide = (unsigned __int128)in[3 * i] * in[3 * i + 1] + in[3 * i + 2];
  out[2 * i] = wide >> 61;
  out[2 * i + 1] = wide % (in[3 * i + 2] | 1);
}

KERNEL crc32_rows(const u8* in, u32* out) {
  u32 crc = ~0u;
  for (int i = 0; i < 9; i++) {
    crc ^= in[9 * thread_index() + i];
    for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
  }
  out[thread_index()] = ~crc;
}

KERNEL integer_intrinsics(const u32* in, u32* out) {
  u32 a = in[2 * thread_index()], b = in[2 * thread_index() + 1];
  u32 results[] = {
      u32(__popc(a)), u32(__clz(a >> b % 32)), u32(__ffs(a)), __brev(a), __byte_perm(a, b, b >> 9),
      __umulhi(a, b), u32(__mul24(a, b)), __usad(a, b, 7), __funnelshift_l(a, b, b),
      u32(__hadd(int(a), int(b))), __urhadd(a, b), __dp4a(a, b, 1u), __fns(a, b % 32, 2),
      __vimax3_s16x2(a, b, a ^ b), u32(__viaddmin_s32_relu(a >> 2, b >> 2, b)), a % 1000};
  for (int j = 0; j < 16; j++) out[16 * thread_index() + j] = results[j];
}
