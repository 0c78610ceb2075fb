/* perf's software events stand in for hardware counters, which virtual machines seldom have. */
#include "runtime/devices/sampling/counters.h"
#include "support/files.h"

#include <fcntl.h>
#include <ftw.h>
#include <linux/perf_event.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

enum { PAGES = 100 };

static void open_or_skip(struct counters *counters)
{
    static const struct counter_choice choices[COUNTER_COUNT] = {
        {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
        {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN},
        {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY},
    };
    if (!counters_open(counters, gettid(), choices))
        skip();
    usleep(1); /* a group's later members join when its thread is next scheduled */
}

static void counts_are_of_the_time_between_two_reads(void **state)
{
    (void)state;
    struct counters counters;
    struct counts counts;
    size_t page = (size_t)getpagesize();
    open_or_skip(&counters);
    volatile char *memory =
        mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, PAGES * page, MADV_NOHUGEPAGE);
    assert_true(counters_read(&counters, &counts));
    for (size_t i = 0; i < PAGES; i++)
        memory[i * page] = 1;
    assert_true(counters_read_change(&counters, &counts));
    assert_in_range(counts.values[0], PAGES, 2 * PAGES);
    assert_in_range(counts.values[1], PAGES, 2 * PAGES);
    assert_int_equal(counts.values[2], 0);
    counters_close(&counters);
}

static void a_descriptor_that_the_program_has_reused_is_left_alone(void **state)
{
    (void)state;
    struct counters counters;
    struct counts counts;
    open_or_skip(&counters);
    int reused = dup2(STDOUT_FILENO, counters.leader);
    assert_false(counters_read(&counters, &counts));
    counters_close(&counters);
    assert_int_equal(close(reused), 0);
}

static void write_pmu_file(const char *root, const char *pmu, const char *name, const char *text)
{
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/sys/bus/event_source/devices/%s", root, pmu);
    assert_true(make_directories(path));
    snprintf(path + length, sizeof path - (size_t)length, "/%s", name);
    int file = creat(path, 0600);
    assert_true(dprintf(file, "%s\n", text) > 0);
    close(file);
}

static void add_pmu(const char *root, const char *pmu, const char *type, const char *list_name,
                    const char *list)
{
    write_pmu_file(root, pmu, "type", type);
    write_pmu_file(root, pmu, list_name, list);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void each_kind_of_core_gets_its_own_pmu(void **state)
{
    (void)state;
    char root[] = "/tmp/clscope-pmus-XXXXXX";
    assert_non_null(mkdtemp(root));
    assert_int_equal(core_pmu_of(root, 0), 0);
    add_pmu(root, "uncore_imc_0", "17", "cpumask", "0-31");
    add_pmu(root, "cpu_core", "4", "cpus", "0,5-11");
    assert_int_equal(core_pmu_of(root, 0), 0);

    add_pmu(root, "cpu_atom", "10", "cpus", "1-4,12,14-19");
    add_pmu(root, "cpu_lowpower", "11", "cpus", "20-21");
    add_pmu(root, "offline_cluster", "12", "cpus", "");
    static const uint32_t expected[][2] = {{0, 4},  {1, 10},  {4, 10},  {5, 4},   {11, 4},
                                           {13, 0}, {12, 10}, {19, 10}, {21, 11}, {22, 0}};
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
        assert_int_equal(core_pmu_of(root, (int)expected[i][0]), expected[i][1]);
    assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);

    struct counter_choice choices[COUNTER_COUNT];
    choose_hardware_counters(10, choices);
    assert_int_equal(choices[COUNT_INSTRUCTIONS].type, PERF_TYPE_HARDWARE);
    assert_int_equal(choices[COUNT_INSTRUCTIONS].config, 0xa00000001);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_of_the_time_between_two_reads),
        cmocka_unit_test(each_kind_of_core_gets_its_own_pmu),
        cmocka_unit_test(a_descriptor_that_the_program_has_reused_is_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
