#include <cooperative_groups.h>
#include <cuda/barrier>

#include "common.cuh"

namespace cg = cooperative_groups;

#define CLUSTERED(...) KERNEL __cluster_dims__(__VA_ARGS__)

__device__ inline u32 shared_address(const void* p) { return __cvta_generic_to_shared(p); }

CLUSTERED(2, 3, 1) cluster_indices(const int* in, int* out) {
  cg::cluster_group cluster = cg::this_cluster();
  int block = blockIdx.y * gridDim.x + blockIdx.x;
  int* mine = out + 9 * block;
  dim3 within = cluster.block_index(), size = cluster.dim_blocks();
  dim3 which = __clusterIdx(), count = __clusterGridDimInClusters();
  int values[] = {int(within.x), int(within.y), int(which.x), int(which.y),
                  int(10 * size.x + size.y), int(10 * count.x + count.y),
                  int(cluster.block_rank()), int(cluster.num_blocks()),
                  int(__clusterDimIsSpecified())};
  mine[threadIdx.x] = values[threadIdx.x] + in[block];
}

CLUSTERED(4, 1, 1) cluster_rotate(const u32* in, u32* out) {
  __shared__ u32 tile[64], inbox[64];
  cg::cluster_group cluster = cg::this_cluster();
  int t = threadIdx.x, next = (cluster.block_rank() + 1) % 4;
  tile[t] = in[thread_index()];
  cluster.sync();
  u32* theirs = cluster.map_shared_rank(tile, next);
  cluster.map_shared_rank(inbox, next)[t] = theirs[63 - t] ^ tile[t];
  cluster.sync();
  out[thread_index()] = inbox[t] + cluster.query_shared_rank(theirs);
}

CLUSTERED(2, 1, 1) cluster_histogram(const u8* in, u32* out) {
  __shared__ u32 bins[64];
  cg::cluster_group cluster = cg::this_cluster();
  bins[threadIdx.x] = 0;
  cluster.sync();
  int bin = in[thread_index()] % 128;
  atomicAdd(cluster.map_shared_rank(bins, bin / 64) + bin % 64, 1);
  cluster.sync();
  out[thread_index()] = bins[threadIdx.x];
}

// The .shared::cluster state space, and each spelling of the cluster's barrier.
CLUSTERED(2, 1, 1) cluster_window(const u32* in, u32* out) {
  __shared__ u32 tile[64];
  u32 other = cg::this_cluster().block_rank() ^ 1, at, seen, old, rank;
  tile[threadIdx.x] = in[thread_index()];
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  asm volatile("mapa.shared::cluster.u32 %0, %1, %2;"
               : "=r"(at) : "r"(shared_address(tile + threadIdx.x)), "r"(other));
  asm volatile("getctarank.shared::cluster.u32 %0, %1;" : "=r"(rank) : "r"(at));
  asm volatile("ld.shared::cluster.u32 %0, [%1];" : "=r"(seen) : "r"(at) : "memory");
  asm volatile("st.shared::cluster.u32 [%0], %1;" :: "r"(at), "r"(seen * 3) : "memory");
  asm volatile("barrier.cluster.arrive.release.aligned;"
               "barrier.cluster.wait.acquire.aligned;" ::: "memory");
  asm volatile("atom.shared::cluster.add.u32 %0, [%1], 5;" : "=r"(old) : "r"(at) : "memory");
  asm volatile("red.shared::cluster.xor.b32 [%0], 255;" :: "r"(at) : "memory");
  asm volatile("fence.acq_rel.cluster; barrier.cluster.arrive.relaxed;"
               "barrier.cluster.wait;" ::: "memory");
  out[thread_index()] = tile[threadIdx.x] + old + rank;
}

// Each thread arrives at the other block's barrier, and waits at its own.
CLUSTERED(2, 1, 1) remote_arrival(const u32* in, u32* out) {
  __shared__ u32 inbox[64];
  __shared__ u64 barrier;
  cg::cluster_group cluster = cg::this_cluster();
  u32 other = cluster.block_rank() ^ 1, mine = shared_address(&barrier), theirs, done;
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 64;" :: "r"(mine) : "memory");
  cluster.sync();
  cluster.map_shared_rank(inbox, other)[threadIdx.x] = in[thread_index()];
  asm volatile("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(theirs) : "r"(mine), "r"(other));
  asm volatile("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];"
               :: "r"(theirs) : "memory");
  do {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.acquire.cluster.shared.b64 p, [%1], 0;"
                 "selp.u32 %0, 1, 0, p; }" : "=r"(done) : "r"(mine) : "memory");
  } while (!done);
  out[thread_index()] = inbox[63 - threadIdx.x];
  cluster.sync();
}

KERNEL barrier_phases(const u32* in, u32* out) {
  __shared__ u32 tile[64];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (threadIdx.x == 0) init(&barrier, 64);
  __syncthreads();
  u32 x = in[thread_index()];
  for (int round = 0; round < 3; round++) {
    tile[threadIdx.x] = x;
    barrier.arrive_and_wait();
    x += tile[(threadIdx.x + 37) % 64];
    barrier.wait(barrier.arrive());
  }
  out[thread_index()] = x;
}

// Two copies, whose ends arrive at a barrier with and without raising its count first.
KERNEL copies_arrive(const u32* in, u32* out) {
  __shared__ u32 tile[128];
  __shared__ u64 barrier;
  u32 at = shared_address(&barrier), to = shared_address(tile + threadIdx.x), done;
  size_t from = __cvta_generic_to_global(in + 128 * blockIdx.x + threadIdx.x);
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 64;" :: "r"(at) : "memory");
  __syncthreads();
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;"
               "cp.async.mbarrier.arrive.shared.b64 [%2];"
               "cp.async.ca.shared.global [%0 + 256], [%1 + 256], 4;"
               "cp.async.mbarrier.arrive.noinc.shared.b64 [%2];"
               :: "r"(to), "l"(from), "r"(at) : "memory");
  do {
    asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0;"
                 "selp.u32 %0, 1, 0, p; }" : "=r"(done) : "r"(at) : "memory");
  } while (!done);
  out[thread_index()] = tile[127 - threadIdx.x] - tile[63 - threadIdx.x];
}
