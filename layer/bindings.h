/* Under LD_PRELOAD, the dynamic linker binds every library's OpenCL functions to the layer's. This
 * finds the loader that each would have been bound to otherwise.
 *
 * A loader that the program starts with serves everybody. One that comes with a plug-in, such as a
 * Python module, may serve only that plug-in. The plug-in's imports are then pointed at the
 * wrappers of that loader's route, since a return address does not tell who made a tail call. */
#pragma once

#include "layer/routes.h"
#include "support/macros.h"

/* For bindings_route alone. */
LIBRARY_WIDE struct route *_Atomic program_route;
struct route *bindings_find_route(enum function function, const void *caller);

/* The route for a call of an exported function that is to return to `caller`. */
static inline struct route *bindings_route(enum function function, const void *caller)
{
    struct route *route = atomic_load_explicit(&program_route, memory_order_acquire);
    return LIKELY(route) ? route : bindings_find_route(function, caller);
}
