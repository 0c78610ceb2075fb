#include "layer/control.h"

#include "tracepoints/trace.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum reason { BY_KERNELS, BY_EVENTS, BY_DELAY, BY_DURATION, BY_PAUSE, REASON_COUNT };

static const char *const variables[] = {"CLSCOPE_KERNELS", "CLSCOPE_EVENTS", "CLSCOPE_DELAY",
                                        "CLSCOPE_DURATION"};

atomic_bool control_restricted;

static char *values[ARRAY_LENGTH(variables)];
static unsigned kinds = ALL_KINDS;
static uint64_t window_begin, window_end = UINT64_MAX;
static atomic_bool is_paused;

void control_start(void)
{
    for (size_t i = 0; i < ARRAY_LENGTH(variables); i++) {
        const char *value = getenv(variables[i]);
        values[i] = value && value[0] ? strdup(value) : NULL;
    }
    uint64_t now = clock_monotonic_ns(), delay = 0, duration = UINT64_MAX;
    filter_parse_kinds(variables[BY_EVENTS], values[BY_EVENTS], &kinds);
    filter_parse_seconds(variables[BY_DELAY], values[BY_DELAY], &delay);
    filter_parse_seconds(variables[BY_DURATION], values[BY_DURATION], &duration);
    if (delay)
        window_begin = now + delay;
    if (duration != UINT64_MAX)
        window_end = now + delay + duration;
    control_restricted = kinds != ALL_KINDS || delay || duration != UINT64_MAX;
}

static bool refuse(enum reason reason, bool calls)
{
    static _Atomic uint32_t noted_generation[REASON_COUNT];
    if (atomic_load_explicit(&noted_generation[reason], memory_order_relaxed) == trace_generation)
        return false;
    noted_generation[reason] = trace_generation;
    char text[256] = "clscope_pause()";
    if (reason != BY_PAUSE)
        snprintf(text, sizeof text, "%s=%s", variables[reason], values[reason]);
    trace_prepare();
    TRACE(omitted, .calls = calls, .reason = text);
    return false;
}

bool control_allows_kind(enum event_kind kind)
{
    return kinds & 1U << kind || refuse(BY_EVENTS, !(kinds & 1U << KIND_CALLS));
}

bool control_allows_slowly(enum event_kind kind, uint64_t at)
{
    if (is_paused)
        return refuse(BY_PAUSE, true);
    if (at < window_begin || at >= window_end)
        return refuse(at < window_begin ? BY_DELAY : BY_DURATION, true);
    return control_allows_kind(kind);
}

bool control_allows_kernel(const char *name)
{
    return !values[BY_KERNELS] || filter_matches(values[BY_KERNELS], name) ||
           refuse(BY_KERNELS, false);
}

void control_set_paused(bool paused)
{
    is_paused = paused;
    if (paused)
        control_restricted = true;
}
