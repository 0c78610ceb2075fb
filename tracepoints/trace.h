/* The process's one stream of events, which goes to the recording and to LTTng. Times are in
 * nanoseconds, from timebase.h. Everything here keeps errno. */
#pragma once

#include "tracepoints/lttng_sink.h"
#include "tracepoints/recorder.h"
#include "tracepoints/repeats.h"
#include "tracepoints/timebase.h"

/* See `generation` in tracer.h. */
LIBRARY_WIDE _Atomic uint32_t trace_generation;

/* For the functions below, and repeats.c. */
LIBRARY_WIDE THREAD_LOCAL uint32_t trace_thread_generation;
LIBRARY_WIDE const struct lttng_sink *_Atomic trace_lttng;
LIBRARY_WIDE THREAD_LOCAL struct event_writer trace_lttng_writer;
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
        if (repeats_take(EVENT_##name, event))                                              \
            return;                                                                         \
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

/* Makes the recording incomplete, for work that goes unseen. It counts as one lost event. */
void trace_count_loss(void);

/* Says where to record, as early as possible and before the first trace_prepare. It also reads the
 * size limit. The path must last. */
void trace_set_directory(const char *directory, bool announce);

/* Tells LTTng that the process ends, which must be done before LTTng-UST's destructors run. */
void trace_end_lttng(void);

/* Marks the recording as whole. Returns whether this process was the last one that added to it. */
bool trace_end(void);

/* Marks both sinks as whole just before _exit or exec, and may be called in a signal handler.
 * trace_go_on takes that back, after an exec that failed. */
void trace_end_abruptly(void);
void trace_go_on(void);
