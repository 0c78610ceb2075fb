/* The functions that the layer passes calls on to. */
#pragma once

#include "tracepoints/entry_points.h"
#include "tracepoints/for_each.h"
#include "tracepoints/injected.h"

#include <CL/cl_icd.h>
#include <stdatomic.h>

/* The table's names for the program's callbacks. */
typedef void error_callback(const char *, const void *, size_t, void *);
typedef void context_callback(cl_context, void *);
typedef void memory_callback(cl_mem, void *);
typedef void program_callback(cl_program, void *);
typedef void event_callback(cl_event, cl_int, void *);
typedef void free_callback(cl_command_queue, cl_uint, void **, void *);
typedef void native_kernel(void *);

#define AS_PARAMETER(type, name, role) type name
#define AS_ARGUMENT(type, name, role) name
#define PARAMETERS(...) FOR_EACH (AS_PARAMETER, COMMA, __VA_ARGS__)
#define ARGUMENTS(...) FOR_EACH (AS_ARGUMENT, COMMA, __VA_ARGS__)
#define SKIP_ROW(...)

#define DECLARE_POINTER(name, type, returns, ...) type (*name)(PARAMETERS(__VA_ARGS__));
struct dispatch {
    union {
        struct {
            ENTRY_POINTS(DECLARE_POINTER, DECLARE_POINTER)
        };
        void *by_function[FUNCTION_COUNT];
    };
};

/* For the layer's own calls, which must be made inside one of the program's: see call.h. */
LIBRARY_WIDE const struct dispatch *_Atomic driver;

/* Makes every core function fail, until it is replaced. */
void dispatch_fill_with_failures(struct dispatch *dispatch);

/* Takes the functions that a loader's or a driver's table of `entries` has. */
void dispatch_fill_from_icd(struct dispatch *dispatch, const cl_icd_dispatch *icd, size_t entries);

/* Gives the text that one of the clGet*Info functions answers, to be freed, or NULL. The arguments
 * are those before the size. */
#define QUERY_TEXT(function, ...)                                                     \
    ({                                                                                \
        size_t text_size = 0;                                                         \
        char *text = driver->function(__VA_ARGS__, 0, NULL, &text_size) == CL_SUCCESS \
                         ? calloc(1, text_size + 1)                                   \
                         : NULL;                                                      \
        if (text && text_size)                                                        \
            driver->function(__VA_ARGS__, text_size, text, NULL);                     \
        text;                                                                         \
    })

/* Stores a fixed-size answer in `variable`, and says whether there was one. */
#define QUERY_VALUE(variable, function, ...) \
    (driver->function(__VA_ARGS__, sizeof(variable), &(variable), NULL) == CL_SUCCESS)

/* Answers a query on the driver's behalf. */
cl_int query_answer(const void *answer, size_t answer_size, size_t size, void *value,
                    size_t *size_ret);
