#include "runtime/schedule/replay.h"

#include "runtime/schedule/policy.h"

/* The workers form a heap, with the one that is free first on top. */
struct imagined_worker {
    double free_at_ns;
    double unreported_ns;
    unsigned index;
};

static bool comes_before(const struct imagined_worker *a, const struct imagined_worker *b)
{
    return a->free_at_ns < b->free_at_ns || (a->free_at_ns == b->free_at_ns && a->index < b->index);
}

static void replace_top(struct imagined_worker *heap, unsigned count, struct imagined_worker worker)
{
    unsigned place = 0;
    for (unsigned child = 1; child < count; place = child, child = 2 * place + 1) {
        child += child + 1 < count && comes_before(&heap[child + 1], &heap[child]);
        if (!comes_before(&heap[child], &worker))
            break;
        heap[place] = heap[child];
    }
    heap[place] = worker;
}

double replay_launch(const struct replay *replay, struct plan *plan,
                     const struct plan_request *request)
{
    struct imagined_worker heap[MAX_WORKERS];
    unsigned count = replay->cores->count;
    for (unsigned i = 0; i < count; i++)
        heap[i] = (struct imagined_worker){.index = i};
    double end_ns = 0, line_free_at_ns = 0;
    plan_begin(plan, request);
    while (count) {
        unsigned index = heap[0].index;
        double now_ns = heap[0].free_at_ns;
        if (heap[0].unreported_ns > 0)
            plan_report(plan, index, heap[0].unreported_ns);
        struct assignment next = plan_next(plan, index, now_ns);
        if (next.answer == ASSIGNED_NOTHING) {
            count--;
            replace_top(heap, count, heap[count]);
            continue;
        }
        if (next.answer == ASSIGNED_LATER) {
            replace_top(heap, count, (struct imagined_worker){next.ask_again_ns, 0, index});
            continue;
        }
        double turn_ns = greater(now_ns, line_free_at_ns), begin_ns = turn_ns + REPLAY_RANGE_NS;
        double cost = replay->cost(replay->context, next.first_group, next.groups);
        struct replayed_range range = {index, next.first_group, next.groups, begin_ns,
                                       begin_ns + cost / replay->cores->cores[index].speed};
        line_free_at_ns = turn_ns + REPLAY_EXCLUSIVE_NS;
        end_ns = greater(end_ns, range.end_ns);
        replace_top(heap, count,
                    (struct imagined_worker){range.end_ns, range.end_ns - now_ns, index});
        if (replay->ran)
            replay->ran(replay->context, &range);
    }
    plan_end(plan);
    return end_ns;
}
