/* What the tests of the runtime's API share. */
#pragma once

#include "examples/session.h"
#include "support/macros.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>

#include <cmocka.h>

/* Open between the set-up and the tear-down of a group. */
extern struct session session;
int fixture_open(void **state);
int fixture_close(void **state);

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_ok(call) assert_int_equal(call, CL_SUCCESS)

/* Both take a call whose last argument is &status. */
extern cl_int status;
#define assert_refused(call, error) (assert_null(call), assert_int_equal(status, error))
#define MADE(call)               \
    ({                           \
        __auto_type made = call; \
        assert_ok(status);       \
        made;                    \
    })

/* The answer of a clGet*Info function, given all but its last three arguments. */
#define INFO(type, function, ...)                                               \
    ({                                                                          \
        type answer;                                                            \
        size_t answer_size;                                                     \
        assert_ok(function(__VA_ARGS__, sizeof answer, &answer, &answer_size)); \
        assert_int_equal(answer_size, sizeof answer);                           \
        answer;                                                                 \
    })
#define assert_text(expected, function, ...)                           \
    do {                                                               \
        char answer[256];                                              \
        assert_ok(function(__VA_ARGS__, sizeof answer, answer, NULL)); \
        assert_string_equal(answer, expected);                         \
    } while (0)

#define SIZES(...) ((const size_t[]){__VA_ARGS__})
#define NO_EVENTS 0, NULL, NULL

cl_int event_status(cl_event event);
cl_command_queue queue_with(cl_command_queue_properties properties);

/* The kernel called "k" in `source`, which holds the only reference to its program. */
cl_kernel kernel_from(const char *source, const char *options);

/* From one seeded sequence. */
size_t random_below(size_t limit);
unsigned char *random_bytes(size_t size);

void assert_buffer_holds(cl_mem buffer, const void *expected, size_t size);
