#pragma once

#include "tracepoints/lttng_sink.h"

#include <stdint.h>

struct provided_event {
    void (*fire)(const struct event_writer *writer, const void *fields);
    /* 0 while no session records the event. It changes as sessions start and stop. */
    uintptr_t (*listeners)(void);
};

#define DECLARE_TRACEPOINT_FUNCTIONS(provider, name) \
    extern const struct provided_event provided_##name;
EVENTS(DECLARE_TRACEPOINT_FUNCTIONS)
