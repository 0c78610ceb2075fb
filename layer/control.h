/* What is recorded, and when: the filters, the delay and duration, and pausing. */
#pragma once

#include "support/macros.h"
#include "tracepoints/filter.h"
#include "tracepoints/injected.h"

#include <stdatomic.h>

/* Reads the settings. The delay counts from here. */
void control_start(void);

/* For control_allows alone. */
LIBRARY_WIDE atomic_bool control_restricted;
bool control_allows_slowly(enum event_kind kind, uint64_t at);

/* Whether something of this kind that began at this time is recorded. The first refusal for each
 * reason is noted in the recording. */
static inline bool control_allows(enum event_kind kind, uint64_t at)
{
    return LIKELY(!atomic_load_explicit(&control_restricted, memory_order_relaxed)) ||
           control_allows_slowly(kind, at);
}

/* The same without regard to the time, for the parts of a command that is being recorded. */
bool control_allows_kind(enum event_kind kind);

bool control_allows_kernel(const char *name);
void control_set_paused(bool paused);
