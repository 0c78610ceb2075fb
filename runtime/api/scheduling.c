#include "runtime/api/scheduling.h"

#include <errno.h>
#include <sys/resource.h>

void scheduling_read(struct scheduling *scheduling)
{
    int saved_errno = errno;
    cpu_mask_of_thread(0, &scheduling->cpus);
    scheduling->policy = sched_getscheduler(0);
    scheduling->parameters = (struct sched_param){0};
    if (scheduling->policy != SCHED_OTHER)
        sched_getparam(0, &scheduling->parameters);
    scheduling->nice = getpriority(PRIO_PROCESS, 0);
    errno = saved_errno;
}

bool scheduling_same_priority(const struct scheduling *a, const struct scheduling *b)
{
    return a->policy == b->policy && a->parameters.sched_priority == b->parameters.sched_priority &&
           a->nice == b->nice;
}

bool scheduling_equal(const struct scheduling *a, const struct scheduling *b)
{
    return scheduling_same_priority(a, b) && cpu_mask_equal(&a->cpus, &b->cpus);
}

void scheduling_change(const struct scheduling *from, const struct scheduling *to)
{
    int saved_errno = errno;
    if (!cpu_mask_equal(&from->cpus, &to->cpus))
        sched_setaffinity(0, sizeof to->cpus, to->cpus.sets);
    if (!scheduling_same_priority(from, to)) {
        sched_setscheduler(0, to->policy, &to->parameters);
        setpriority(PRIO_PROCESS, 0, to->nice);
    }
    errno = saved_errno;
}
