#include "viewer-export/format/units.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void rounding_up_moves_to_the_next_unit(void **state)
{
    (void)state;
    assert_string_equal(units_time(0).text, "0 ns");
    assert_string_equal(units_time(999).text, "999 ns");
    assert_string_equal(units_time(9996).text, "10.0 us");
    assert_string_equal(units_time(999600).text, "1.00 ms");
    assert_string_equal(units_time(3600e9).text, "60.0 min");
    assert_string_equal(units_bytes(16 << 20).text, "16.0 MiB");
    assert_string_equal(units_count(999).text, "999");
    assert_string_equal(units_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
}

static void times_are_read_with_their_unit(void **state)
{
    (void)state;
    uint64_t ns;
    assert_true(units_parse_time("1.5", &ns));
    assert_int_equal(ns, 1500000000);
    assert_true(units_parse_time("20us", &ns));
    assert_int_equal(ns, 20000);
    const char *const bad[] = {"", "ms", "-1s", "1 parsec", "nan", "1e30"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_false(units_parse_time(bad[i], &ns));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rounding_up_moves_to_the_next_unit),
        cmocka_unit_test(times_are_read_with_their_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
