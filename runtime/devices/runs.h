/* Jobs that are shared among the workers. */
#pragma once

#include "runtime/devices/pool.h"

/* Opens a job from job->first_left on, or queues it when every slot is in use. Fails only when the
 * pool's threads cannot be started. */
bool runs_open(struct pool *pool, struct job *job, const struct forecast *forecast);

/* What a waiting thread waits for. */
struct goal {
    atomic_int *word;
    int target;
};

static inline bool goal_reached(const struct goal *goal)
{
    return atomic_load(goal->word) <= goal->target;
}

struct service {
    bool entered;
    bool worked;       /* and should look for more at once */
    uint64_t retry_at; /* unless 0, there may be work at this time, with no news of it */
};

/* Works on the oldest run that has groups for this worker. A stand-in gives its goal, and stops
 * early when that is reached or it has moved to another CPU. */
struct service runs_serve(struct worker *worker, const struct goal *goal);
