#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

#include "common.cuh"

KERNEL cub_reduce(const double* in, double* out) {
  using Reduce = cub::BlockReduce<double, 96>;
  __shared__ Reduce::TempStorage storage;
  double sum = Reduce(storage).Sum(in[thread_index()]);
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

KERNEL cub_scan(const u32* in, u32* out) {
  using Load = cub::BlockLoad<u32, 64, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Scan = cub::BlockScan<u32, 64>;
  using Store = cub::BlockStore<u32, 64, 4, cub::BLOCK_STORE_TRANSPOSE>;
  __shared__ union {
    Load::TempStorage load;
    Scan::TempStorage scan;
    Store::TempStorage store;
  } storage;
  u32 items[4];
  Load(storage.load).Load(in + 256 * blockIdx.x, items);
  __syncthreads();
  Scan(storage.scan).ExclusiveSum(items, items);
  __syncthreads();
  Store(storage.store).Store(out + 256 * blockIdx.x, items);
}

KERNEL cub_radix_sort(const float* in, float* out) {
  using Sort = cub::BlockRadixSort<float, 64, 3>;
  __shared__ Sort::TempStorage storage;
  float keys[3];
  cub::LoadDirectBlocked(thread_index(), in, keys);
  Sort(storage).Sort(keys);
  cub::StoreDirectBlocked(thread_index(), out, keys);
}

KERNEL cub_histogram(const u8* in, u32* out) {
  using Histogram = cub::BlockHistogram<u8, 64, 4, 256, cub::BLOCK_HISTO_ATOMIC>;
  __shared__ Histogram::TempStorage storage;
  u8 items[4];
  cub::LoadDirectBlocked(thread_index(), in, items);
  Histogram(storage).Histogram(items, out + 256 * blockIdx.x);
}
