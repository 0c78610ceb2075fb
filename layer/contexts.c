#include "layer/contexts.h"

#include "layer/call.h"

#include <stdlib.h>

static void destroy_context(struct object *object)
{
    struct context *context = (struct context *)object;
    for (size_t i = 0; i < context->count; i++)
        object_drop(context->devices[i]);
    free(context);
}

const struct object_class context_class = {destroy_context};

static struct context *create_context(cl_context handle, size_t count, const cl_device_id *devices)
{
    struct context *context =
        malloc(sizeof *context + count * (sizeof(struct device *) + sizeof(cl_device_id)));
    if (!context)
        return NULL;
    context->count = count;
    context->handles = (cl_device_id *)&context->devices[count];
    for (size_t i = 0; i < count; i++) {
        context->handles[i] = devices[i];
        context->devices[i] = object_find(&device_class, devices[i]);
    }
    object_init(&context->object, &context_class, handle);
    /* Programs keep it past its release, when another context may get its handle. */
    object_note_unretained(&context->object);
    return context;
}

void context_created(cl_context handle, cl_uint count, const cl_device_id *devices)
{
    object_drop(create_context(handle, count, devices));
}

struct context *context_get(cl_context handle)
{
    struct context *context = object_find(&context_class, handle);
    if (context)
        return context;
    size_t count;
    cl_device_id *devices =
        QUERY_LIST(count, cl_device_id, clGetContextInfo, handle, CL_CONTEXT_DEVICES);
    context = create_context(NULL, count, devices);
    free(devices);
    return context;
}
