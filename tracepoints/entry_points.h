/* What a `call` event's function and arguments mean. */
#pragma once

#include "tracepoints/entry_point_table.h"

#include <stdint.h>

#define DECLARE_FUNCTION(name, ...) FUNCTION_##name,
enum function { ENTRY_POINTS(DECLARE_FUNCTION, DECLARE_FUNCTION) FUNCTION_COUNT };

enum argument_kind {
    ARGUMENT_HANDLE,
    ARGUMENT_CREATED, /* a handle that the program now holds, unless 0 */
    ARGUMENT_RETAINED,
    ARGUMENT_RELEASED,
    ARGUMENT_POINTER,
    ARGUMENT_NUMBER,
    ARGUMENT_SIGNED,
    ARGUMENT_SIZE, /* in bytes */
    ARGUMENT_BOOLEAN,
    ARGUMENT_CONSTANT, /* such as CL_DEVICE_NAME */
    ARGUMENT_BITS,
    ARGUMENT_MEMORY_FLAGS,
    ARGUMENT_MAP_FLAGS,
    ARGUMENT_QUEUE_FLAGS,
    ARGUMENT_DEVICE_TYPE,
};

struct argument {
    const char *name;
    enum argument_kind kind;
    const char *object; /* for the four kinds of handle: "context", "queue", "memory", ... */
};

/* A call's words are one for each of `arguments`, then one for each item of `list`. What lies
 * behind a pointer is read only if the call succeeded: otherwise it is 0, and the list is empty. */
struct entry_point {
    const char *name;
    const struct argument *arguments;
    uint32_t argument_count;
    const struct argument *list; /* such as the wait list, or NULL */
};

/* Gives FUNCTION_COUNT for a name that is not in the table. */
enum function entry_point_named(const char *name);

/* Both give NULL past the table's end. */
const struct entry_point *entry_point_find(uint16_t function);
const char *entry_point_name(uint16_t function);
