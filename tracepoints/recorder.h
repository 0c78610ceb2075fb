/* Appends events to the calling thread's chunk of the recording, with no lock and no system call
 * until the chunk is full or its lease is over. It keeps errno. */
#pragma once

#include "tracepoints/events.h"

#include <stdbool.h>

/* Times are in nanoseconds. `stamp` is the present time, which orders the event among those of
 * other threads. An event for which there is no room is counted as lost. */
#define DECLARE_WRITER(provider, name) \
    void recorder_write_##name(uint64_t stamp, const struct name##_event *event);
EVENTS(DECLARE_WRITER)

/* Where a repeated_calls event lies in the calling thread's chunk. */
struct record_place {
    uint8_t *fields; /* NULL if the event was lost */
    uint64_t stamp;
    uint64_t seals; /* how often the thread's chunks had been sealed by then */
};

/* Writes an event whose totals can be changed later. */
struct record_place recorder_write_repeats(uint64_t stamp,
                                           const struct repeated_calls_event *event);

/* Stores the event's end, count and times over the old ones. Returns false if the record can no
 * longer change. */
bool recorder_update_repeats(const struct record_place *place,
                             const struct repeated_calls_event *event);

/* Puts a checksum on what every thread has written, and from now on on each further event. It may
 * be called in a signal handler, and returns false if that has interrupted the recorder. */
bool recorder_close(void);

/* Undoes recorder_close, as after an exec that failed. */
void recorder_reopen(void);

/* The child of a fork forgets its parent's chunks. */
void recorder_after_fork(void);
