/* perf's software events stand in for hardware counters, which virtual machines seldom have. */
#include "runtime/devices/sampling/counters.h"

#include <linux/perf_event.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_of_the_time_between_two_reads),
        cmocka_unit_test(a_descriptor_that_the_program_has_reused_is_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
