/* The LTTng-UST providers lie in a library of their own, so that a process pays for loading
 * LTTng-UST only where a session daemon runs. */
#pragma once

#include "tracepoints/events.h"

#include <stdbool.h>

#define LTTNG_SINK_PATH "lib/clscope/libclscope-lttng.so"
#define LTTNG_SINK_SYMBOL "clscope_lttng_sink"

/* Every LTTng event ends with these as writer_NAME, so that a session needs no added contexts.
 * `image` tells apart the processes of one pid, after exec or on other hosts. `run` is the same for
 * all that share an output directory. */
#define WRITER_FIELDS(FIELD) FIELD(pid) FIELD(tid) FIELD(image) FIELD(run)

#define DECLARE_WRITER_FIELD(name) uint32_t name;
struct event_writer {
    WRITER_FIELDS(DECLARE_WRITER_FIELD)
};

uint32_t lttng_run_of(const char *directory);

struct lttng_sink {
    /* Times are in nanoseconds. */
    void (*emit)(const struct event_writer *writer, enum event_type type, const void *fields);
    /* Whether, since it last said so, a session has started or may have overwritten its oldest
     * events. */
    bool (*needs_descriptions)(void);
    /* The handlers for pthread_atfork. */
    void (*before_fork)(void);
    void (*after_fork_in_parent)(void);
    void (*after_fork_in_child)(void);
};

/* Gives NULL if there is no session daemon to reach, or no LTTng-UST. */
const struct lttng_sink *lttng_sink_load(void);
