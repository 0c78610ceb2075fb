#include "runtime/devices/describe.h"

#include "runtime/devices/history.h"
#include "runtime/devices/sampling/sampler.h"

#include <stdlib.h>
#include <string.h>

/* The tracer's generation in which each serial was last described. */
struct described {
    uint32_t *generations;
    size_t capacity;
};

const struct tracer *_Atomic runtime_tracer;

/* Held while describing, so that no launch overtakes the events that it refers to. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct described objects, kernels;

void describe_after_fork(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    objects = kernels = (struct described){0};
}

/* When memory is short, a serial is described again. */
static bool is_new(struct described *set, uint64_t serial, uint32_t generation)
{
    if (serial >= set->capacity) {
        size_t capacity = 2 * serial + 16;
        uint32_t *grown = reallocarray(set->generations, capacity, sizeof *grown);
        if (!grown)
            return true;
        memset(grown + set->capacity, 0, (capacity - set->capacity) * sizeof *grown);
        *set = (struct described){grown, capacity};
    }
    bool fresh = set->generations[serial] != generation;
    set->generations[serial] = generation;
    return fresh;
}

static void describe_pool(const struct tracer *tracer, const struct pool *pool)
{
    char scheduler[SCHEDULER_NAME_BYTES];
    scheduler_format(pool->scheduler, scheduler);
    TRACER_EMIT(tracer, pool, .emulated = pool->emulated, .driver = pool->driver_name,
                .scheduler = scheduler, .topology = pool->topology_xml);
    for (unsigned i = 0; i < pool->worker_count; i++) {
        const struct core *core = &pool->workers[i].core;
        TRACER_EMIT(tracer, worker, .worker = pool->first_worker_id + i, .cpu = core->cpu,
                    .speed_permille = (uint32_t)(core->speed * 1000 + 0.5),
                    .kind = core_kind_name(core->kind));
    }
    sampler_describe(tracer);
}

static void describe_code(const struct tracer *tracer, const struct kernel_code *code,
                          uint32_t generation)
{
    const struct loaded_code *loaded = code->loaded;
    const struct kernel_info *info = code->info;
    if (is_new(&objects, loaded->serial, generation))
        TRACER_EMIT(tracer, code, .code = (uint32_t)loaded->serial,
                    .load_address = loaded->load_address,
                    .object = {loaded->object, (uint32_t)loaded->size});
    if (is_new(&kernels, code->serial, generation))
        TRACER_EMIT(tracer, kernel_code, .kernel_code = (uint32_t)code->serial,
                    .code = (uint32_t)loaded->serial, .lanes = info->lanes, .rows = info->rows,
                    .merges_groups = info->merges_groups,
                    .vector_dimension = (uint8_t)info->vector_dimension, .ordered = info->ordered,
                    .name = info->name, .remarks = info->remarks ? info->remarks : "");
}

void describe_launch(const struct tracer *tracer, struct pool *pool, const struct job *job)
{
    const struct kernel_code *code = job->kernel.code;
    struct kernel_history *history = job->kernel.history;
    uint32_t generation = tracer->generation();
    uint64_t stamp = (uint64_t)generation << 32 | (uint32_t)code->serial;
    if (UNLIKELY(atomic_load(&history->described) != stamp)) {
        pthread_mutex_lock(&lock);
        if (pool->described_in != generation)
            describe_pool(tracer, pool);
        pool->described_in = generation;
        describe_code(tracer, code, generation);
        pthread_mutex_unlock(&lock);
        atomic_store(&history->described, stamp);
    }
    const struct kernel_launch *launch = &job->kernel.launch;
    TRACER_EMIT(tracer, launch, .command = job->command, .kernel_code = (uint32_t)code->serial,
                .first_worker = pool->first_worker_id, .workers = pool->worker_count,
                .local_size = {launch->local_size, launch->dimensions},
                .group_count = {launch->group_count, launch->dimensions});
}
