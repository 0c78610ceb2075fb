#pragma once

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Opens an event on one thread's user-mode code, which is all that an ordinary user may watch. */
static inline int perf_event_open(struct perf_event_attr attributes, pid_t tid, int group)
{
    attributes.size = sizeof attributes;
    attributes.exclude_kernel = attributes.exclude_hv = 1;
    return (int)syscall(SYS_perf_event_open, &attributes, tid, -1, group, PERF_FLAG_FD_CLOEXEC);
}
