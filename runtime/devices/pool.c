#include "runtime/devices/pool.h"

#include "runtime/devices/float_mode.h"
#include "runtime/schedule/plan.h"
#include "support/cache_lines.h"

static void destroy_unused(struct pool *pool)
{
    for (unsigned slot = 0; slot < RUN_SLOTS; slot++)
        plan_destroy(pool->runs[slot].plan);
    free(pool->worker_on_cpu);
    free(pool->workers);
    free(pool);
}

static bool allocate_parts(struct pool *pool, const struct core_list *cores)
{
    for (unsigned i = 0; i < cores->count; i++)
        if (cores->cores[i].cpu >= (int)pool->cpu_limit)
            pool->cpu_limit = (unsigned)cores->cores[i].cpu + 1;
    for (unsigned slot = 0; slot < RUN_SLOTS; slot++) {
        pool->runs[slot].plan = plan_create(cores);
        if (!pool->runs[slot].plan)
            return false;
    }
    pool->workers = allocate_cache_lines(cores->count * sizeof *pool->workers);
    pool->worker_on_cpu = calloc(pool->cpu_limit + 1, sizeof *pool->worker_on_cpu);
    return pool->workers && pool->worker_on_cpu;
}

struct pool *pool_create(const char *driver_name, const struct pool_settings *settings,
                         const char *topology_xml, uint32_t first_worker_id)
{
    struct pool *pool = allocate_cache_lines(sizeof *pool);
    if (!pool)
        return NULL;
    if (!allocate_parts(pool, &settings->cores)) {
        destroy_unused(pool);
        return NULL;
    }
    pool->driver_name = driver_name;
    pool->topology_xml = topology_xml;
    pool->scheduler = settings->scheduler;
    pool->emulated = settings->emulated;
    pool->allowed = settings->allowed;
    struct float_mode program = float_mode_enter();
    pool->ticks_per_ns = clock_ticks_per_ns();
    pool->ticks_per_65536_ns = (uint64_t)(pool->ticks_per_ns * 65536);
    float_mode_leave(program);
    pool->first_worker_id = first_worker_id;
    pool->worker_count = settings->cores.count;
    pool->backlog_end = &pool->backlog;
    pool->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    for (unsigned i = 0; i < pool->worker_count; i++) {
        struct worker *worker = &pool->workers[i];
        worker->pool = pool;
        worker->core = settings->cores.cores[i];
        worker->index = i;
        worker->used = policy_uses_kind(pool->scheduler.policy, worker->core.kind);
        pool->used_count += worker->used;
        if (worker->used && !pool->first_used)
            pool->first_used = worker;
        if (worker->used && worker->core.cpu >= 0)
            pool->worker_on_cpu[worker->core.cpu] = worker;
    }
    return pool;
}
