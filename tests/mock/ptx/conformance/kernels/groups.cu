#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "common.cuh"

namespace cg = cooperative_groups;

KERNEL tile_reduce(const int* in, int* out) {
  auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  out[thread_index()] = cg::reduce(tile, in[thread_index()], cg::greater<int>());
}

KERNEL tile_scan(const u64* in, u64* out) {
  auto tile = cg::tiled_partition<16>(cg::this_thread_block());
  out[thread_index()] = cg::inclusive_scan(tile, in[thread_index()]);
}

KERNEL partition_ranks(const u8* in, int* out) {
  auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  auto group = cg::labeled_partition(warp, in[thread_index()] % 3);
  out[thread_index()] = 100 * group.size() + group.thread_rank();
}

KERNEL grid_sync(const u32* in, u32* out) {
  cg::grid_group grid = cg::this_grid();
  int i = grid.thread_rank(), n = grid.size();
  u32 x = in[i];
  for (int round = 0; round < 3; round++) {
    out[i] = x;
    grid.sync();
    x += out[(i + 77) % n];
    grid.sync();
  }
  out[i] = x;
}
