#include "runtime/devices/history.h"

#include "runtime/schedule/plan.h"
#include "support/relaxed.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    /* New arguments may make a kernel loop for far longer, unless they keep failing to. */
    STEADY_LAUNCHES = 8,
    SURPRISE_FACTOR = 4,
    SURPRISE_NS = 20000,
};

struct kernel_history *kernel_history_create(void)
{
    struct kernel_history *history = calloc(1, sizeof *history);
    if (history)
        atomic_init(&history->experience, experience_create());
    return history;
}

void kernel_history_destroy(struct kernel_history *history)
{
    if (history)
        experience_destroy(history->experience);
    free(history);
}

uint64_t launch_shape_hash(const struct kernel_launch *launch)
{
    return XXH3_64bits_withSeed(launch->group_count, sizeof launch->group_count,
                                XXH3_64bits(launch->local_size, sizeof launch->local_size));
}

static double count_items(const struct kernel_launch *launch)
{
    const uint64_t *size = launch->global_size;
    return (double)(size[0] * size[1] * size[2]);
}

struct forecast history_foretell(const struct job *job)
{
    const struct kernel_launch *launch = &job->kernel.launch;
    struct kernel_history *history = job->kernel.history;
    struct forecast forecast = {
        .arguments = XXH3_64bits(launch->arguments, job->kernel.code->info->argument_bytes),
        .ticks = LOAD(history->item_ticks) * count_items(launch),
    };
    forecast.reliable = (forecast.ticks > 0 && forecast.arguments == LOAD(history->arguments)) ||
                        LOAD(history->indifferent) == STEADY_LAUNCHES;
    forecast.steady = forecast.reliable && LOAD(history->steady) == STEADY_LAUNCHES;
    return forecast;
}

void history_learn(const struct job *job, const struct forecast *forecast, uint64_t work_ticks,
                   const struct pool *pool)
{
    struct kernel_history *history = job->kernel.history;
    double ticks = (double)(work_ticks + 1);
    bool held = ticks <= SURPRISE_FACTOR * forecast->ticks + SURPRISE_NS * pool->ticks_per_ns;
    unsigned indifferent =
        LOAD(history->indifferent) + (forecast->arguments != LOAD(history->arguments));
    STORE(history->steady,
          held ? (unsigned)min_u64(LOAD(history->steady) + 1, STEADY_LAUNCHES) : 0);
    STORE(history->indifferent, held ? (unsigned)min_u64(indifferent, STEADY_LAUNCHES) : 0);
    STORE(history->arguments, forecast->arguments);
    STORE(history->item_ticks, (float)(ticks / count_items(&job->kernel.launch)));
}
