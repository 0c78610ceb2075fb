/* The process's one stream of events, which goes to the recording and to LTTng. Times are in
 * nanoseconds, from timebase.h. Everything here keeps errno. */
#pragma once

#include "tracepoints/lttng_sink.h"
#include "tracepoints/recorder.h"
#include "tracepoints/timebase.h"

/* See `generation` in tracer.h. */
LIBRARY_WIDE _Atomic uint32_t trace_generation;

/* For the functions below alone. */
LIBRARY_WIDE THREAD_LOCAL uint32_t trace_thread_generation;
LIBRARY_WIDE const struct lttng_sink *_Atomic trace_lttng;
void trace_catch_up(void);
void trace_write_lttng(enum event_type type, const void *fields);

/* Comes before a thread's writes. The process's first one starts the recording. */
static inline void trace_prepare(void)
{
    if (UNLIKELY(trace_thread_generation !=
                     atomic_load_explicit(&trace_generation, memory_order_relaxed) ||
                 atomic_load_explicit(&trace_lttng, memory_order_relaxed)))
        trace_catch_up();
}

#define DEFINE_TRACE_WRITE(provider, name)                                                  \
    static inline void trace_write_##name(uint64_t stamp, const struct name##_event *event) \
    {                                                                                       \
        recorder_write_##name(stamp, event);                                                \
        if (UNLIKELY(atomic_load_explicit(&trace_lttng, memory_order_relaxed)))             \
            trace_write_lttng(EVENT_##name, event);                                         \
    }
EVENTS(DEFINE_TRACE_WRITE)

#define TRACE_AT(stamp, name, ...) \
    trace_write_##name(stamp, &(const struct name##_event){__VA_ARGS__})
#define TRACE(name, ...) TRACE_AT(timebase_now(), name, __VA_ARGS__)

/* Prepares, and writes an event whose times are in ticks. */
void trace_write_ticks(enum event_type type, const void *fields);

/* Says where to record, before the first trace_prepare. The path must last. */
void trace_set_directory(const char *directory, bool announce);

/* Tells LTTng that the process ends, which must be done before LTTng-UST's destructors run. */
void trace_end_lttng(void);

/* Marks the recording as whole. Returns whether this process was the last one that added to it. */
bool trace_end(void);
