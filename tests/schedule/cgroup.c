#include "runtime/schedule/cgroup.h"
#include "support/files.h"

#include <ftw.h>
#include <libgen.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static char root[64];

static int make_root(void **state)
{
    (void)state;
    snprintf(root, sizeof root, "/tmp/clscope-cgroup-XXXXXX");
    return !mkdtemp(root);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static int remove_root(void **state)
{
    (void)state;
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *name, const char *text)
{
    char path[PATH_MAX], folder[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    assert_true(make_directories(dirname(memcpy(folder, path, sizeof path))));
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    if (file) {
        fputs(text, file);
        fclose(file);
    }
}

static void version_2_takes_the_tightest_ancestor(void **state)
{
    (void)state;
    assert_int_equal(cgroup_cpu_quota(root), 0);
    put("proc/self/cgroup", "0::/jobs/one\n");
    put("sys/fs/cgroup/jobs/one/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/jobs/one/memory.max", "4096\n");
    assert_int_equal(cgroup_cpu_quota(root), 0);
    put("sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
    put("sys/fs/cgroup/jobs/memory.max", "max\n");
    put("sys/fs/cgroup/cpu.max", "800000 100000\n");
    assert_int_equal(cgroup_cpu_quota(root), 3);
    assert_int_equal(cgroup_memory_limit(root), 4096);
}

static void version_1_is_found_from_inside_a_container(void **state)
{
    (void)state;
    put("proc/self/cgroup", "3:cpuset:/other\n2:cpuacct,cpu:/docker/abc\n1:memory:/docker/abc\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "8192\n");
    assert_int_equal(cgroup_cpu_quota(root), 0);
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
    assert_int_equal(cgroup_cpu_quota(root), 1);
    assert_int_equal(cgroup_memory_limit(root), 8192);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(version_2_takes_the_tightest_ancestor, make_root,
                                        remove_root),
        cmocka_unit_test_setup_teardown(version_1_is_found_from_inside_a_container, make_root,
                                        remove_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
