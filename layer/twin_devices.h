/* Tells apart devices that have the same name, in a way that other processes agree on. */
#pragma once

#include "layer/dispatch.h"
#include "tracepoints/events.h"

/* Sets a root device's `index` and `uuid`, given its name and its platform's. The caller frees the
 * UUID, which may be NULL. */
void twins_tell_apart(cl_device_id handle, struct device_event *description);
