/* Decides where a job runs: at once on the calling thread, or shared among the workers. */
#include "runtime/devices/submit.h"

#include "runtime/build/print.h"
#include "runtime/devices/float_mode.h"
#include "runtime/devices/history.h"
#include "runtime/devices/runs.h"
#include "runtime/devices/shift.h"
#include "runtime/devices/this_thread.h"
#include "runtime/schedule/plan.h"

enum {
    /* Waking the workers takes about this long. */
    SHORT_WHILE_ASLEEP_NS = 20000,
    SHORT_COPY_BYTES = 128 * 1024,
    /* A launch that outlasts its forecast by this much goes to the workers after all. */
    OVERRUN_NS = 10000,
    PIECE_GROWTH = 16,
    /* The jobs that one call of the program's may be kept for. */
    LONGEST_CHAIN = 256,
};

/* A job's end, which has yet to be told to its submitter. */
struct ending {
    struct job *job; /* NULL when the job is with the workers */
    cl_int status;
};

static struct worker *hold_any_worker(struct pool *pool)
{
    struct worker *local = this_thread.own && this_thread.own->pool == pool
                               ? this_thread.own
                               : pool_local_worker(pool);
    if (local)
        return worker_hold(local) ? local : NULL;
    for (unsigned i = 0; i < pool->worker_count; i++)
        if (pool->workers[i].used && worker_hold(&pool->workers[i]))
            return &pool->workers[i];
    return NULL;
}

static bool is_short(struct pool *pool, const struct forecast *forecast, uint64_t groups)
{
    if (!forecast->reliable || forecast->ticks > SHORT_WHILE_ASLEEP_NS * pool->ticks_per_ns)
        return false;
    if (forecast->ticks < SHORTEST_SHARED_NS * pool->ticks_per_ns || groups == 1 ||
        pool->used_count == 1)
        return true;
    /* The first of a burst stays here, and the second wakes the workers for the rest. */
    uint64_t now = clock_ticks();
    uint64_t seen_at = atomic_exchange_explicit(&pool->seen_at, now, memory_order_relaxed);
    return (int64_t)(now - seen_at) > (int64_t)pool_ticks(pool, SPIN_NS);
}

/* Runs growing pieces while the launch keeps to its forecast, and advances job->first_left. */
static cl_int run_here(struct worker *worker, struct job *job, const struct forecast *forecast)
{
    struct pool *pool = worker->pool;
    struct shift shift;
    job_announce(pool, job);
    uint64_t groups = job_size(job), begin = clock_ticks(), now = begin;
    if (!shift_begin(&shift, worker, job, forecast, begin))
        return CL_OUT_OF_RESOURCES;
    uint64_t deadline = begin + (uint64_t)forecast->ticks + pool_ticks(pool, OVERRUN_NS);
    for (uint64_t piece = job_grain(pool, job); job->first_left < groups && now <= deadline;
         piece *= PIECE_GROWTH) {
        piece = min_u64(piece, groups - job->first_left);
        now = shift_run(&shift, job->first_left, piece, now);
        job->first_left += piece;
    }
    shift_end(&shift);
    if (job->first_left == groups)
        history_learn(job, forecast, now - begin, pool);
    return CL_SUCCESS;
}

static struct ending start_kernel(struct pool *pool, struct job *job, bool may_stay, bool waits)
{
    struct forecast forecast = history_foretell(job);
    uint64_t groups = job_size(job);
    bool stays = may_stay && ((waits && groups == 1) || is_short(pool, &forecast, groups));
    struct worker *worker = stays && kernel_stack_fits() ? hold_any_worker(pool) : NULL;
    if (worker) {
        cl_int status = run_here(worker, job, &forecast);
        worker_release(worker);
        if (status != CL_SUCCESS || job->first_left == groups)
            return (struct ending){job, status};
        forecast.reliable = forecast.steady = false;
    }
    return runs_open(pool, job, &forecast) ? (struct ending){0}
                                           : (struct ending){job, CL_OUT_OF_RESOURCES};
}

/* A copy that its caller waits for must not queue behind another queue's kernel. */
static bool copies_alone(struct pool *pool, const struct job *job, bool waits)
{
    return job->memory.bytes <= SHORT_COPY_BYTES ||
           (waits &&
            (job->memory.parts == 1 || pool->used_count == 1 || atomic_load(&pool->open_slots)));
}

static struct ending start(struct pool *pool, struct job *job, bool may_stay, bool waits)
{
    uint64_t size = job_size(job);
    job->first_left = 0;
    if (!size || (may_stay && job->kind == JOB_MEMORY && copies_alone(pool, job, waits))) {
        job_announce(pool, job);
        if (size)
            job->memory.run(job, 0, size);
        return (struct ending){job, CL_SUCCESS};
    }
    struct float_mode program = float_mode_enter();
    struct ending ending = {0};
    if (job->kind == JOB_KERNEL)
        ending = start_kernel(pool, job, may_stay, waits);
    else if (!runs_open(pool, job, &(struct forecast){0}))
        ending = (struct ending){job, CL_OUT_OF_RESOURCES};
    float_mode_leave(program);
    return ending;
}

void job_finish(struct job *job, cl_int status)
{
    struct this_thread *self = &this_thread;
    struct ending ending = {job, status};
    bool nested = self->finishing;
    for (unsigned chain = 0; ending.job; chain++) {
        if (ending.job->kind == JOB_KERNEL && ending.job->kernel.code->info->prints)
            kernel_print_flush();
        self->finishing = true;
        ending.job->finished(ending.job, ending.status);
        self->finishing = nested;

        struct job *next = self->deferred;
        if (!next)
            return;
        self->deferred = NULL;
        ending = start(self->deferred_pool, next, self->own || chain < LONGEST_CHAIN, false);
    }
}

static void submit(struct pool *pool, struct job *job, bool may_stay, bool waits)
{
    struct ending ending = start(pool, job, may_stay, waits);
    if (ending.job)
        job_finish(ending.job, ending.status);
}

void submit_deferred(void)
{
    struct job *job = this_thread.deferred;
    this_thread.deferred = NULL;
    if (job)
        submit(this_thread.deferred_pool, job, false, false);
}

void pool_submit(struct pool *pool, struct job *job, bool caller_waits)
{
    struct this_thread *self = &this_thread;
    if (self->finishing && !self->deferred) {
        self->deferred = job;
        self->deferred_pool = pool;
    } else {
        submit(pool, job, !self->finishing, caller_waits);
    }
}
