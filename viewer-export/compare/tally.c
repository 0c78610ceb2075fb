#include "viewer-export/compare/tally.h"

#include "support/macros.h"

#include <math.h>
#include <string.h>

/* Cores are listed with the fastest kind first. */
static uint32_t count_fast(const struct core_list *cores)
{
    uint32_t count = 1;
    while (count < cores->count && cores->cores[count].kind == cores->cores[0].kind)
        count++;
    return count;
}

void launch_visit_tails(const struct timed_launch *launch, tail_visitor *visit, void *data)
{
    uint32_t fast = count_fast(launch->cores);
    uint64_t ends[MAX_WORKERS], slow_end = 0;
    memset(ends, 0, max_u64(launch->cores->count, fast) * sizeof *ends);
    for (unsigned i = 0; i < launch->slices->len; i++) {
        const struct timed_groups *slice = &g_array_index(launch->slices, struct timed_groups, i);
        ends[slice->worker] = max_u64(ends[slice->worker], slice->end_ns);
        if (slice->worker >= fast || fast == launch->cores->count)
            slow_end = max_u64(slow_end, slice->end_ns);
    }
    for (uint32_t worker = 0; worker < fast; worker++)
        if (ends[worker] < slow_end)
            visit(data, worker, ends[worker], slow_end);
}

static void add_tail(void *sum, uint32_t worker, uint64_t begin_ns, uint64_t end_ns)
{
    (void)worker;
    *(double *)sum += (double)(end_ns - begin_ns);
}

struct tally tally_launch(const struct timed_launch *launch)
{
    struct tally tally = {.launches = 1, .ns = (double)launch->duration_ns};
    double busy_ns = 0, all_work = 0, costliest_group = 0, all_speed = 0, top_speed = 0;
    for (unsigned i = 0; i < launch->slices->len; i++) {
        const struct timed_groups *slice = &g_array_index(launch->slices, struct timed_groups, i);
        double ns = (double)(slice->end_ns - slice->begin_ns);
        double work = ns * launch_worker_speed(launch, slice->worker);
        busy_ns += ns;
        all_work += work;
        tally.work[launch->cores->cores[slice->worker].kind] += work;
        costliest_group = fmax(costliest_group, work / (double)slice->groups);
    }
    for (uint32_t worker = 0; worker < launch->cores->count; worker++) {
        all_speed += launch_worker_speed(launch, worker);
        top_speed = fmax(top_speed, launch_worker_speed(launch, worker));
    }
    tally.ideal_ns = fmax(all_work / all_speed, costliest_group / top_speed);
    tally.idle_ns = fmax(0, tally.ns - busy_ns / launch->cores->count);
    launch_visit_tails(launch, add_tail, &tally.tail_ns);
    tally.tail_ns /= count_fast(launch->cores);
    return tally;
}

void tally_add(struct tally *sum, const struct tally *part)
{
    sum->launches += part->launches;
    sum->ns += part->ns;
    sum->ideal_ns += part->ideal_ns;
    sum->idle_ns += part->idle_ns;
    sum->tail_ns += part->tail_ns;
    for (int kind = 0; kind < CORE_KIND_COUNT; kind++)
        sum->work[kind] += part->work[kind];
}
