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

/* Makes every core function fail, until it is replaced. */
void dispatch_fill_with_failures(struct dispatch *dispatch);

/* Takes the functions that a loader's or a driver's table of `entries` has. */
void dispatch_fill_from_icd(struct dispatch *dispatch, const cl_icd_dispatch *icd, size_t entries);

/* Puts the core functions into a table for a loader. */
void dispatch_fill_icd(cl_icd_dispatch *icd, const struct dispatch *dispatch);

/* Answers a query on the driver's behalf. */
cl_int query_answer(const void *answer, size_t answer_size, size_t size, void *value,
                    size_t *size_ret);
