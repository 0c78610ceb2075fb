/* The devices that contexts were created with. Some drivers answer a query with their parents. */
#pragma once

#include "layer/devices.h"

struct context {
    struct object object;
    size_t count;
    cl_device_id *handles;
    /* Each is a reference or NULL. A sub-device stays known after the program has released it. */
    struct device *devices[];
};

LIBRARY_WIDE const struct object_class context_class;

void context_created(cl_context handle, cl_uint count, const cl_device_id *devices);

/* Gives a reference for a handle that the driver has accepted, or NULL without memory. */
struct context *context_get(cl_context handle);
