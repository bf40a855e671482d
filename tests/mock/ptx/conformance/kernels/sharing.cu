#include "common.cuh"

KERNEL tree_reduce(const int* in, i64* out) {
  extern __shared__ i64 partial[];
  partial[threadIdx.x] = in[thread_index()];
  for (int stride = blockDim.x / 2; stride; stride /= 2) {
    __syncthreads();
    if (threadIdx.x < stride) partial[threadIdx.x] += partial[threadIdx.x + stride];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}

KERNEL shuffle_scan(const u32* in, u32* out) {
  u32 x = in[thread_index()];
  for (int step = 1; step < 32; step *= 2) {
    u32 before = __shfl_up_sync(FULL_WARP, x, step);
    if (threadIdx.x % 32 >= step) x += before;
  }
  out[thread_index()] = x;
}

KERNEL ballot_compact(const int* in, int* out) {
  int x = in[thread_index()], lane = threadIdx.x % 32;
  u32 keep = __ballot_sync(FULL_WARP, x > 0);
  if (x > 0) out[thread_index() - lane + __popc(keep & ((1u << lane) - 1))] = x;
}

KERNEL match_groups(const u8* in, int* out) {
  int x = in[thread_index()];
  out[thread_index()] = __reduce_add_sync(__match_any_sync(FULL_WARP, x % 5), x);
}

KERNEL warp_softmax(const float* in, float* out) {
  float x = in[thread_index()], top = x;
  for (int step = 16; step; step /= 2) top = fmaxf(top, __shfl_xor_sync(FULL_WARP, top, step));
  float weight = __expf(x - top), total = weight;
  for (int step = 16; step; step /= 2) total += __shfl_xor_sync(FULL_WARP, total, step);
  out[thread_index()] = __fdividef(weight, total);
}

KERNEL bitonic_sort(const int* in, int* out) {
  __shared__ int keys[128];
  int i = threadIdx.x;
  keys[i] = in[thread_index()];
  for (int size = 2; size <= 128; size *= 2)
    for (int stride = size / 2; stride; stride /= 2) {
      __syncthreads();
      int other = i ^ stride;
      if (other > i && (keys[i] > keys[other]) == !(i & size)) {
        int held = keys[i];
        keys[i] = keys[other];
        keys[other] = held;
      }
    }
  __syncthreads();
  out[thread_index()] = keys[i];
}

KERNEL barrier_votes(const u8* in, int* out) {
  int x = in[thread_index()];
  int count = __syncthreads_count(x < 100);
  int any = __syncthreads_or(x == 7) != 0, all = __syncthreads_and(x != 9) != 0;
  if (threadIdx.x == 0) out[blockIdx.x] = 4 * count + 2 * any + all;
}

KERNEL named_barrier(const int* in, int* out) {
  __shared__ int mailbox[32];
  if (threadIdx.x < 32) {
    mailbox[threadIdx.x] = in[32 * blockIdx.x + threadIdx.x];
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else if (threadIdx.x < 64) {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    out[32 * blockIdx.x + threadIdx.x - 32] = mailbox[63 - threadIdx.x];
  }
}

KERNEL histogram(const u8* in, u32* out, int n) {
  __shared__ u32 bins[64];
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x) atomicAdd(bins + in[i] / 4, 1);
  __syncthreads();
  atomicAdd(out + threadIdx.x, bins[threadIdx.x]);
}

KERNEL contended_atomics(const int* in, int* out) {
  int x = in[thread_index()];
  atomicAdd(out, x);
  atomicMin(out + 1, x);
  atomicMax(out + 2, x);
  atomicXor(out + 3, x);
  atomicOr(out + 4, x & x >> 7 & 0xff0f);
  atomicInc((u32*)out + 5, 99);
  atomicDec((u32*)out + 6, 99);
}

KERNEL unique_tickets(const int*, int* out) { out[1 + atomicAdd(out, 1)] += 1; }

KERNEL compare_and_swap(const u32* in, u64* out) {
  u64 *slot = out + threadIdx.x % 4, seen = 0, expected;
  do {
    expected = seen;
    seen = atomicCAS(slot, expected, (expected + 1) * (in[thread_index()] | 1) - 1);
  } while (seen != expected);
}

KERNEL spin_lock(const u8* in, int* out) {
  while (atomicCAS(out, 0, 1) != 0) {}
  __threadfence();
  *(volatile int*)(out + 1) += in[thread_index()];
  __threadfence();
  atomicExch(out, 0);
}

KERNEL last_block_sums(const u8* in, u32* out) {
  __shared__ u32 sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads();
  atomicAdd(&sum, in[thread_index()]);
  __syncthreads();
  if (threadIdx.x) return;
  volatile u32* partial = out + 2;
  partial[blockIdx.x] = sum;
  __threadfence();
  if (atomicAdd(out, 1) != gridDim.x - 1) return;
  __threadfence();
  for (int block = 0; block < gridDim.x; block++) out[1] += partial[block];
}
