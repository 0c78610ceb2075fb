#include "layer/extensions.h"

#include "layer/call.h"

#include <stdlib.h>

static bool claim(struct route *route, enum function function, void *target)
{
    void *present = NULL;
    return __atomic_compare_exchange_n(&route->functions.by_function[function], &present, target,
                                       false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) ||
           present == target;
}

/* Each driver has its own function of one name, and each of those needs a route to itself. */
static struct route *find_route(struct route *asked, enum function function, void *target)
{
    if (claim(asked, function, target))
        return asked;
    for (struct route *route = routes; route < routes + ROUTE_COUNT; route++)
        if (route->kind == ROUTE_EXTENSIONS &&
            route->functions.clGetPlatformIDs == asked->functions.clGetPlatformIDs &&
            claim(route, function, target))
            return route;
    struct dispatch functions = {0};
    for (enum function i = 0; i < FUNCTION_COUNT; i++)
        if (exported_wrappers.by_function[i])
            functions.by_function[i] = asked->functions.by_function[i];
    functions.by_function[function] = target;
    return route_add(ROUTE_EXTENSIONS, &functions, NULL);
}

void *extension_wrap(const char *name, void *function)
{
    enum function known = function && name ? entry_point_named(name) : FUNCTION_COUNT;
    if (known == FUNCTION_COUNT || exported_wrappers.by_function[known])
        return function;
    /* The program may call the function after it has closed the loader, which the wrapper needs. */
    route_hold(route_of(DRIVER));
    struct route *route = find_route(route_of(DRIVER), known, function);
    return route ? route_wrapper(route, known) : function;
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
