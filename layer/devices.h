#pragma once

#include "layer/device_clock.h"
#include "layer/dispatch.h"
#include "layer/objects.h"
#include "tracepoints/events.h"

struct device {
    struct object object;
    struct device_event description;
    struct device *parent;                     /* of a sub-device */
    struct device *first_child, *next_sibling; /* by index; these are no references */
    _Atomic uint32_t described;
    bool has_callbacks;         /* which came with OpenCL 1.1 */
    pthread_mutex_t clock_lock; /* a leaf */
    struct device_clock clock;
};

LIBRARY_WIDE const struct object_class device_class;

/* Gives a reference for a handle that the driver has accepted, or NULL without memory. If the
 * device is the built-in runtime's, that gets the tracer. */
struct device *device_get(cl_device_id handle);

void device_describe(struct device *device);

/* A loader has been closed, and the next one's devices may bear the same handles. */
void devices_forget_all(void);

/* A sub-device has the lowest index that none of its parent's other living ones has. So these
 * follow the program's references to sub-devices. */
void sub_devices_created(const cl_device_id *handles, size_t count);
void device_retained(cl_device_id handle);
void device_releasing(cl_device_id handle);
