/* A route is one way through the layer to one loader. Calls reach the layer by symbols that
 * LD_PRELOAD puts ahead of a loader's (bindings.h), by a table that a loader calls when
 * OPENCL_LAYERS names us (loader_layer.c), and by extension functions. Each way misses some
 * programs, so all are on where they can be; call.h keeps a call from counting twice.
 *
 * Every route has its own set of wrappers, so a call's wrapper says where the call goes. */
#pragma once

#include "layer/dispatch.h"

#include <stdbool.h>

// clang-format off
#define ROUTE_SLOTS(SLOT, ...) \
    SLOT(0, __VA_ARGS__) SLOT(1, __VA_ARGS__) SLOT(2, __VA_ARGS__) SLOT(3, __VA_ARGS__) \
    SLOT(4, __VA_ARGS__) SLOT(5, __VA_ARGS__) SLOT(6, __VA_ARGS__) SLOT(7, __VA_ARGS__) \
    SLOT(8, __VA_ARGS__) SLOT(9, __VA_ARGS__) SLOT(10, __VA_ARGS__) SLOT(11, __VA_ARGS__) \
    SLOT(12, __VA_ARGS__) SLOT(13, __VA_ARGS__) SLOT(14, __VA_ARGS__) SLOT(15, __VA_ARGS__)
// clang-format on
enum { ROUTE_COUNT = 16 };

enum route_kind {
    ROUTE_FREE,
    ROUTE_SYMBOLS,    /* to a loader's exported functions */
    ROUTE_LAYER,      /* to the next table in a loader's chain of layers */
    ROUTE_EXTENSIONS, /* a copy of another route, for a second driver's extension functions */
    ROUTE_RUNTIME,    /* to the built-in runtime, past any loader */
};

struct route {
    struct dispatch functions;
    /* Its own functions, or the built-in runtime's where that steps in. NULL until the first call.
     */
    const struct dispatch *_Atomic target;
    _Atomic enum route_kind kind;
    const void *anchor; /* an address in the loader, or NULL if the route lasts for ever */
    uintptr_t base;     /* of that loader */
    atomic_uint users;
    void *_Atomic pin; /* a handle of the loader's, while the route may have users */
};

LIBRARY_WIDE struct route routes[ROUTE_COUNT];
LIBRARY_WIDE const struct dispatch route_wrappers[ROUTE_COUNT], exported_wrappers;

/* A route's wrapper of a function stores its route here, and jumps to routed_FUNCTION. */
LIBRARY_WIDE THREAD_LOCAL struct route *entered_route;
#define DECLARE_ROUTED(name, type, returns, ...) \
    LIBRARY_WIDE type routed_##name(PARAMETERS(__VA_ARGS__));
ENTRY_POINTS(DECLARE_ROUTED, DECLARE_ROUTED)

static inline struct route *route_of(const struct dispatch *functions)
{
    return (struct route *)functions;
}

static inline void *route_wrapper(const struct route *route, enum function function)
{
    return route_wrappers[route - routes].by_function[function];
}

/* Gives the route to these functions, which is new unless an equal one of ROUTE_SYMBOLS exists.
 * Gives NULL, with a message, if all are taken. `anchor` is as in struct route. */
struct route *route_add(enum route_kind kind, const struct dispatch *functions, const void *anchor);

/* Asks the loader for its platforms, and sets the route's target. */
const struct dispatch *route_choose_target(struct route *route);

/* The functions of the built-in runtime, or NULL if there is none. */
const struct dispatch *routes_runtime(void);

/* The program may close a loader while the layer still has events to ask about and release. A route
 * that is held keeps its loader loaded. Letting go is safe on any thread, and takes effect at the
 * next routes_unpin_idle, which must be called where the program could call dlclose. */
void route_hold(struct route *route);
void route_let_go(struct route *route);
void routes_unpin_idle(void);

/* Frees the routes to loaders that are no longer loaded. */
void routes_retire_closed(void);
