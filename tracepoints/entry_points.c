#include "tracepoints/entry_points.h"

#include "support/macros.h"
#include "tracepoints/for_each.h"

#include <CL/cl.h>
#include <string.h>

// clang-format off
#define OBJECT_NAME(type) _Generic((type)0, \
    cl_platform_id: "platform", cl_device_id: "device", cl_context: "context", \
    cl_command_queue: "queue", cl_mem: "memory", cl_sampler: "sampler", cl_program: "program", \
    cl_kernel: "kernel", cl_event: "event", cl_command_buffer_khr: "command buffer", \
    void *: "allocation")
#define POINTED_TO(type) __typeof__((void)0, *(type)0)

#define PLAIN(name, kind) {#name, ARGUMENT_##kind, NULL},
#define OBJECT(type, name, kind) {#name, ARGUMENT_##kind, OBJECT_NAME(type)},

/* Each role gives a pair: its fixed argument, and its list. */
#define ROLE_UNSEEN(type, name) (), ()
#define ROLE_HANDLE(type, name) (OBJECT(type, name, HANDLE)), ()
#define ROLE_RETAINED(type, name) (OBJECT(type, name, RETAINED)), ()
#define ROLE_RELEASED(type, name) (OBJECT(type, name, RELEASED)), ()
#define ROLE_NEW_EVENT(type, name) (OBJECT(cl_event, name, CREATED)), ()
#define ROLE_POINTER(type, name) (PLAIN(name, POINTER)), ()
#define ROLE_NUMBER(type, name) (PLAIN(name, NUMBER)), ()
#define ROLE_SIGNED(type, name) (PLAIN(name, SIGNED)), ()
#define ROLE_SIZE(type, name) (PLAIN(name, SIZE)), ()
#define ROLE_BOOLEAN(type, name) (PLAIN(name, BOOLEAN)), ()
#define ROLE_CONSTANT(type, name) (PLAIN(name, CONSTANT)), ()
#define ROLE_BITS(type, name) (PLAIN(name, BITS)), ()
#define ROLE_VALUE ROLE_BITS
#define ROLE_MEMORY_FLAGS(type, name) (PLAIN(name, MEMORY_FLAGS)), ()
#define ROLE_MAP_FLAGS(type, name) (PLAIN(name, MAP_FLAGS)), ()
#define ROLE_QUEUE_FLAGS(type, name) (PLAIN(name, QUEUE_FLAGS)), ()
#define ROLE_QUEUE_PROPERTIES ROLE_QUEUE_FLAGS
#define ROLE_DEVICE_TYPE(type, name) (PLAIN(name, DEVICE_TYPE)), ()
#define ROLE_LIST(type, name) (), (OBJECT(POINTED_TO(type), name, HANDLE))
#define ROLE_CREATED_LIST(type, name) (), (OBJECT(POINTED_TO(type), name, CREATED))
#define ROLE_RELEASED_LIST(type, name) (), (OBJECT(POINTED_TO(type), name, RELEASED))

#define RETURNS_STATUS(type)
#define RETURNS_VOID(type)
#define RETURNS_CREATED(type) OBJECT(type, returned, CREATED)
#define RETURNS_ALLOCATED RETURNS_CREATED
#define RETURNS_MAPPED(type) PLAIN(returned, POINTER)
#define RETURNS_ADDRESS RETURNS_MAPPED
// clang-format on

#define FIRST(first, second) UNWRAP first
#define SECOND(first, second) UNWRAP second
#define APPLY(macro, ...) macro(__VA_ARGS__)
#define FIXED_ARGUMENT(type, name, role) APPLY(FIRST, ROLE_##role(type, name))
#define LIST_ARGUMENT(type, name, role) APPLY(SECOND, ROLE_##role(type, name))

/* Both arrays end with a blank, since C has no empty ones. */
#define DEFINE_ARGUMENTS(name, type, returns, ...)                                   \
    static const struct argument name##_arguments[] = {                              \
        RETURNS_##returns(type) FOR_EACH (FIXED_ARGUMENT, NOTHING, __VA_ARGS__){0}}; \
    static const struct argument name##_list[] = {                                   \
        FOR_EACH (LIST_ARGUMENT, NOTHING, __VA_ARGS__){0}};
ENTRY_POINTS(DEFINE_ARGUMENTS, DEFINE_ARGUMENTS)

#define DEFINE_ROW(name, ...)                                     \
    {#name, name##_arguments, ARRAY_LENGTH(name##_arguments) - 1, \
     ARRAY_LENGTH(name##_list) > 1 ? name##_list : NULL},
static const struct entry_point entry_points[] = {ENTRY_POINTS(DEFINE_ROW, DEFINE_ROW)};

const struct entry_point *entry_point_find(uint16_t function)
{
    return function < FUNCTION_COUNT ? &entry_points[function] : NULL;
}

const char *entry_point_name(uint16_t function)
{
    return function < FUNCTION_COUNT ? entry_points[function].name : NULL;
}

enum function entry_point_named(const char *name)
{
    enum function function = 0;
    while (function < FUNCTION_COUNT && strcmp(entry_points[function].name, name) != 0)
        function++;
    return function;
}
