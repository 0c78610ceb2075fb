/* Reads a recording or an LTTng trace as one stream of events, in bounded memory. */
#pragma once

#include "tracepoints/schema.h"

#include <glib.h>
#include <stdbool.h>

/* Pointers in an event last until the next one is read. */
struct event {
    enum event_type type;
    uint32_t process; /* counts from 0; a pid that calls exec becomes a new process */
    uint32_t thread;  /* the writer's tid */
    union {
        EVENTS(DECLARE_UNION_MEMBER)
    };
};

struct reader;

struct reader *reader_open(const char *directory, GError **error);
void reader_close(struct reader *reader);

/* Gives the next event, or NULL at the end or, with `error` set, on failure. A process's events
 * come in the order in which its threads wrote them, starting with process_start; processes may
 * interleave. Events that were dropped or damaged show as `lost`, or as a missing process_end,
 * which otherwise comes last. Each description comes once, and all hosts' times are on one clock.
 *
 * A call's function and number of arguments, and a transfer's direction, have been checked. Ids,
 * sizes and times are as the file has them. */
const struct event *reader_next(struct reader *reader, GError **error);

/* The share that has been read, from 0 to 1. */
double reader_progress(const struct reader *reader);

/* What makes a run incomplete, beyond what its processes' events tell. */
struct run_flaws {
    uint64_t unrecorded_processes;
    uint64_t lost_events;  /* of those */
    uint32_t fatal_signal; /* that ended the program of `clscope run`, or 0 */
};

struct run_flaws reader_flaws(const struct reader *reader);
