#include "layer/extensions.h"

#include <stdlib.h>

struct dispatch extension_targets[EXTENSION_SLOT_COUNT];

static void *claim_wrapper(enum function function, void *target)
{
    for (size_t slot = 0; slot < EXTENSION_SLOT_COUNT; slot++) {
        void *present = NULL;
        if (__atomic_compare_exchange_n(&extension_targets[slot].by_function[function], &present,
                                        target, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) ||
            present == target)
            return extension_wrappers[slot].by_function[function];
    }
    return target;
}

void *extension_wrap(const char *name, void *function)
{
    enum function known = function && name ? entry_point_named(name) : FUNCTION_COUNT;
    if (known == FUNCTION_COUNT || !extension_wrappers[0].by_function[known])
        return function;
    return claim_wrapper(known, function);
}

struct command_buffer {
    struct object object;
    cl_command_queue queue;
};

static void destroy_command_buffer(struct object *object)
{
    free(object);
}

const struct object_class command_buffer_class = {destroy_command_buffer};

void command_buffer_created(cl_command_buffer_khr handle, cl_command_queue queue)
{
    struct command_buffer *buffer = malloc(sizeof *buffer);
    if (!buffer)
        return;
    buffer->queue = queue;
    object_init(&buffer->object, &command_buffer_class, handle);
    object_drop(buffer);
}

cl_command_queue command_buffer_queue(cl_command_buffer_khr handle)
{
    struct command_buffer *buffer = object_find(&command_buffer_class, handle);
    cl_command_queue queue = buffer ? buffer->queue : NULL;
    object_drop(buffer);
    return queue;
}
