/* Compiled once for each provider. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tracepoints/lttng/provider.h"

#include "tracepoints/lttng/tracepoints.h"

/* LTTng-UST replaces a tracepoint's array of probes whenever one is added or removed. */
#define DEFINE_FUNCTIONS(provider, name)                                                           \
    static void fire_##name(const struct event_writer *writer, const void *fields)                 \
    {                                                                                              \
        lttng_ust_tracepoint(provider, name, writer, fields);                                      \
    }                                                                                              \
    static uintptr_t listeners_##name(void)                                                        \
    {                                                                                              \
        return lttng_ust_tracepoint_enabled(provider, name)                                        \
                   ? (uintptr_t)CMM_LOAD_SHARED(lttng_ust_tracepoint_##provider##___##name.probes) \
                   : 0;                                                                            \
    }                                                                                              \
    const struct provided_event provided_##name = {fire_##name, listeners_##name};
#define DEFINE_FUNCTIONS_IF_OURS(provider, name) IF_OURS(provider, DEFINE_FUNCTIONS)(provider, name)
EVENTS(DEFINE_FUNCTIONS_IF_OURS)
