#include "support/affinity.h"

#include "support/files.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void cpu_mask_of_thread(pid_t thread, struct cpu_mask *mask)
{
    if (sched_getaffinity(thread, sizeof *mask, mask->sets) != 0)
        *mask = (struct cpu_mask){0};
}

static bool is_our_thread(pid_t thread)
{
    static const char prefix[] = "clscope/";
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/comm", thread);
    char *name = read_file(path, NULL);
    bool ours = name && strncmp(name, prefix, strlen(prefix)) == 0;
    free(name);
    return ours;
}

/* A thread whose mask covers the main thread's is not bound. It may only have been started before
 * the process confined itself, as a library's idle threads are. */
static bool is_bound_apart(const struct cpu_mask *thread, const struct cpu_mask *main_thread)
{
    struct cpu_mask common;
    CPU_AND_S(sizeof common, common.sets, thread->sets, main_thread->sets);
    return !cpu_mask_equal(&common, main_thread);
}

void cpu_mask_of_process(struct cpu_mask *mask)
{
    int saved_errno = errno;
    struct cpu_mask main_thread, other;
    cpu_mask_of_thread(getpid(), &main_thread);
    cpu_mask_of_thread(0, mask);
    CPU_OR_S(sizeof *mask, mask->sets, mask->sets, main_thread.sets);

    DIR *threads = opendir("/proc/self/task");
    for (const struct dirent *entry; threads && (entry = readdir(threads));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        cpu_mask_of_thread(thread, &other);
        if (thread && is_bound_apart(&other, &main_thread) && !is_our_thread(thread))
            CPU_OR_S(sizeof *mask, mask->sets, mask->sets, other.sets);
    }
    if (threads)
        closedir(threads);
    errno = saved_errno;
}
