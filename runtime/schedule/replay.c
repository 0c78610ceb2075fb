#include "runtime/schedule/replay.h"

#include "runtime/schedule/policy.h"

#include <math.h>

struct imagined_worker {
    double free_at_ns; /* infinite once it has nothing more to do */
    double unreported_ns;
};

static unsigned first_free(const struct imagined_worker *workers, unsigned count)
{
    unsigned first = 0;
    for (unsigned i = 1; i < count; i++)
        if (workers[i].free_at_ns < workers[first].free_at_ns)
            first = i;
    return first;
}

double replay_launch(const struct replay *replay, struct plan *plan,
                     const struct plan_request *request)
{
    struct imagined_worker workers[MAX_WORKERS];
    unsigned count = replay->cores->count;
    workers[0] = (struct imagined_worker){0};
    for (unsigned i = 1; i < count; i++)
        workers[i] = workers[0];
    double end_ns = 0, line_free_at_ns = 0;
    plan_begin(plan, request);
    for (unsigned index; isfinite(workers[index = first_free(workers, count)].free_at_ns);) {
        struct imagined_worker *worker = &workers[index];
        double now_ns = worker->free_at_ns;
        if (worker->unreported_ns > 0)
            plan_report(plan, index, worker->unreported_ns);
        struct assignment next = plan_next(plan, index, now_ns);
        if (next.answer != ASSIGNED_GROUPS) {
            *worker = (struct imagined_worker){
                .free_at_ns = next.answer == ASSIGNED_LATER ? next.ask_again_ns : INFINITY};
            continue;
        }
        struct replayed_range range = {index, next.first_group, next.groups, 0, 0};
        range.begin_ns = greater(now_ns, line_free_at_ns) + REPLAY_RANGE_NS;
        line_free_at_ns = greater(now_ns, line_free_at_ns) + REPLAY_EXCLUSIVE_NS;
        range.end_ns =
            range.begin_ns + replay->cost(replay->context, next.first_group, next.groups) /
                                 replay->cores->cores[index].speed;
        *worker = (struct imagined_worker){range.end_ns, range.end_ns - now_ns};
        end_ns = greater(end_ns, range.end_ns);
        if (replay->ran)
            replay->ran(replay->context, &range);
    }
    plan_end(plan);
    return end_ns;
}
