#include "runtime/schedule/cgroup.h"

#include "support/files.h"
#include "support/macros.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef uint64_t limit_reader(const char *directory);

/* The number at `position` in a file, or 0 for "max", -1 or a missing file. */
static uint64_t read_number(const char *directory, const char *name, unsigned position)
{
    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    char *text = read_file(path, NULL), *rest = text;
    long long number = 0;
    for (unsigned i = 0; text && i <= position; i++)
        number = strtoll(rest, &rest, 10);
    free(text);
    return number > 0 ? (uint64_t)number : 0;
}

static uint64_t read_quota(const char *directory)
{
    uint64_t quota = read_number(directory, "cpu.max", 0), period = 0;
    if (quota)
        period = read_number(directory, "cpu.max", 1);
    else
        quota = read_number(directory, "cpu.cfs_quota_us", 0);
    if (quota && !period)
        period = read_number(directory, "cpu.cfs_period_us", 0);
    return period ? divide_up(quota, period) : 0;
}

static uint64_t read_memory(const char *directory)
{
    uint64_t limit = read_number(directory, "memory.max", 0);
    return limit ? limit : read_number(directory, "memory.limit_in_bytes", 0);
}

static bool lists(char *controllers, const char *wanted)
{
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, wanted) == 0)
            return true;
    return false;
}

static uint64_t tighter(uint64_t a, uint64_t b)
{
    return a && b ? min_u64(a, b) : a | b;
}

/* A container may see its own group at the mount's top, under the host's name for it. Going up
 * through folders that do not exist finds it all the same. */
static uint64_t tightest_upwards(const char *root, const char *mount, char *group,
                                 limit_reader *read_limit)
{
    uint64_t limit = 0;
    for (char *slash = group + strlen(group); slash; slash = strrchr(group, '/')) {
        *slash = '\0';
        char directory[PATH_MAX];
        snprintf(directory, sizeof directory, "%s/sys/fs/cgroup/%s%s", root, mount, group);
        limit = tighter(limit, read_limit(directory));
    }
    return limit;
}

static uint64_t tightest(const char *root, const char *controller, limit_reader *read_limit)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/proc/self/cgroup", root);
    char *text = read_file(path, NULL), *rest = text;
    uint64_t limit = 0;
    for (char *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (!line)
            continue;
        bool unified = !controllers[0];
        if (unified || lists(controllers, controller))
            limit =
                tighter(limit, tightest_upwards(root, unified ? "" : controller, line, read_limit));
    }
    free(text);
    return limit;
}

unsigned cgroup_cpu_quota(const char *root)
{
    return (unsigned)min_u64(tightest(root, "cpu", read_quota), UINT_MAX);
}

uint64_t cgroup_memory_limit(const char *root)
{
    return tightest(root, "memory", read_memory);
}
