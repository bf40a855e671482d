// The second kernel of a reduction whose blocks left partial totals. It follows reduce.cuh.

extern "C" __global__ void __launch_bounds__(THREADS) finish(const Arguments a) {
    const Team team(a);
    const bool wanted = team.task < a.kept.count * RESULTS;
    Totals totals;
    totals.start();
#pragma unroll 4
    for (u32 split = team.lane; split < (wanted ? a.splits : 0); split += team.lanes) {
        totals.merge(partial(a, team.task, split));
    }
    team.combine(totals);
    if (wanted && !team.lane) store(a, team.task, totals);
}
