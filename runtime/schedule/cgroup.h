/* The tightest limits of this process's control groups and their ancestors, of version 1 or 2.
 * Each is 0 where there is none. `root` goes before /proc and /sys, and is "" outside tests. */
#pragma once

#include <stdint.h>

/* In CPUs, rounded up. */
unsigned cgroup_cpu_quota(const char *root);
uint64_t cgroup_memory_limit(const char *root);
