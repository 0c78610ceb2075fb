#include "runtime/build/launch_shape.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

static const struct kernel_info tiled = {.lanes = 64, .rows = 4, .merges_groups = true};

static struct kernel_launch shaped(const struct kernel_info *kernel, uint64_t width,
                                   uint64_t height, uint64_t depth, unsigned workers)
{
    struct kernel_launch launch = {.global_size = {width, height, depth}};
    launch_choose_local_size(&launch, kernel, workers);
    for (unsigned d = 0; d < 3; d++)
        launch.group_count[d] = launch.global_size[d] / launch.local_size[d];
    return launch;
}

static void local_sizes_divide_any_global_size(void **state)
{
    (void)state;
    unsigned seed = 1;
    for (int i = 0; i < 20000; i++) {
        struct kernel_info kernel = {.rows = 1U << rand_r(&seed) % 5,
                                     .vector_dimension = (uint32_t)rand_r(&seed) % 2,
                                     .has_barriers = rand_r(&seed) % 2,
                                     .loop_depth = (uint32_t)rand_r(&seed) % 4,
                                     .private_bytes = UINT64_C(1) << rand_r(&seed) % 24};
        kernel.lanes = kernel.rows << rand_r(&seed) % 5;
        uint64_t sizes[3];
        for (unsigned d = 0; d < 3; d++)
            sizes[d] = (uint64_t)(rand_r(&seed) % 40 + 1) << rand_r(&seed) % 9;
        struct kernel_launch launch =
            shaped(&kernel, sizes[0], sizes[1], sizes[2], 1 + (unsigned)i % 64);
        const uint64_t *local = launch.local_size;
        assert_in_range(local[0] * local[1] * local[2], 1, KERNEL_MAX_LOCAL_SIZE);
        for (unsigned d = 0; d < 3; d++)
            assert_int_equal(sizes[d] % local[d], 0);
    }
}

static void groups_hold_whole_tiles_and_keep_all_workers_busy(void **state)
{
    (void)state;
    struct kernel_launch launch = shaped(&tiled, 1920, 1080, 1, 16);
    assert_int_equal(launch.local_size[0] % 16, 0);
    assert_int_equal(launch.local_size[1] % 4, 0);
    assert_true(launch.group_count[0] * launch.group_count[1] >= 128);
    assert_false(launch_wants_specialised(&launch, &tiled));
}

static void a_few_slow_work_items_are_shared_out(void **state)
{
    (void)state;
    const struct kernel_info kernel = {.lanes = 64, .rows = 1, .loop_depth = 1};
    assert_int_equal(shaped(&kernel, 256, 1, 1, 16).group_count[0], 16);
}

static void only_large_launches_of_whole_groups_are_specialised(void **state)
{
    (void)state;
    const struct kernel_info kernel = {.lanes = 16, .rows = 1, .has_barriers = true};
    struct kernel_launch small = shaped(&kernel, 256, 1, 1, 2),
                         large = shaped(&kernel, 65536, 1, 1, 2);
    assert_false(launch_wants_specialised(&small, &kernel));
    assert_true(launch_wants_specialised(&large, &kernel));
    large.global_size[0]--;
    assert_false(launch_wants_specialised(&large, &kernel));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(local_sizes_divide_any_global_size),
        cmocka_unit_test(groups_hold_whole_tiles_and_keep_all_workers_busy),
        cmocka_unit_test(a_few_slow_work_items_are_shared_out),
        cmocka_unit_test(only_large_launches_of_whole_groups_are_specialised),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
