#include "runtime/compiler/protocol/bundle.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { SEEDS = 200, RECORDS = 12, TAGS = 3, LONGEST = 40, HEADER_BYTES = 32 };

struct sample {
    struct bundle bundle;
    uint32_t tags[RECORDS];
    size_t sizes[RECORDS];
    char contents[RECORDS][LONGEST];
};

static void make_sample(struct sample *sample, unsigned *seed)
{
    sample->bundle = (struct bundle){0};
    for (int i = 0; i < RECORDS; i++) {
        sample->tags[i] = (uint32_t)rand_r(seed) % TAGS;
        sample->sizes[i] = (size_t)rand_r(seed) % LONGEST;
        for (size_t at = 0; at < sample->sizes[i]; at++)
            sample->contents[i][at] = (char)rand_r(seed);
        bundle_add(&sample->bundle, sample->tags[i], sample->contents[i], sample->sizes[i]);
    }
    assert_true(bundle_seal(&sample->bundle));
}

static void gives_back_each_tags_records_in_order(void **state)
{
    (void)state;
    for (unsigned round = 0, seed = 1; round < SEEDS; round++) {
        struct sample sample;
        make_sample(&sample, &seed);
        assert_true(bundle_check(&sample.bundle));
        struct record cursors[TAGS] = {0};
        for (int i = 0; i < RECORDS; i++) {
            struct record *record = &cursors[sample.tags[i]];
            assert_true(bundle_next(&sample.bundle, sample.tags[i], record));
            assert_int_equal(record->size, sample.sizes[i]);
            assert_memory_equal(record->data, sample.contents[i], record->size);
            assert_int_equal(record->data[record->size], '\0');
        }
        for (uint32_t tag = 0; tag < TAGS; tag++)
            assert_false(bundle_next(&sample.bundle, tag, &cursors[tag]));
        bundle_free(&sample.bundle);
    }
}

static void refuses_every_cut_and_every_changed_byte(void **state)
{
    (void)state;
    struct sample sample;
    make_sample(&sample, &(unsigned){2});
    for (size_t at = 0; at < sample.bundle.size; at++) {
        assert_false(bundle_check(&(struct bundle){.data = sample.bundle.data, .size = at}));
        sample.bundle.data[at] ^= 4;
        assert_false(bundle_check(&sample.bundle));
        sample.bundle.data[at] ^= 4;
    }
    bundle_free(&sample.bundle);
}

static void keeps_records_in_bounds_whatever_was_sealed(void **state)
{
    (void)state;
    for (unsigned round = 0, seed = 3; round < 10 * SEEDS; round++) {
        struct sample sample;
        make_sample(&sample, &seed);
        struct bundle *bundle = &sample.bundle;
        size_t at = HEADER_BYTES + (size_t)rand_r(&seed) % (bundle->size - HEADER_BYTES);
        bundle->data[at] = (char)rand_r(&seed);
        assert_true(bundle_seal(bundle));
        for (struct record record = {0}; bundle_check(bundle) && bundle_next(bundle, 0, &record);)
            assert_true(record.data + record.size < bundle->data + bundle->size);
        bundle_free(bundle);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_back_each_tags_records_in_order),
        cmocka_unit_test(refuses_every_cut_and_every_changed_byte),
        cmocka_unit_test(keeps_records_in_bounds_whatever_was_sealed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
