/* Appends events to the calling thread's chunk of the recording, with no lock and no system call
 * until the chunk is full. It keeps errno. */
#pragma once

#include "tracepoints/events.h"

/* Times are in nanoseconds. `stamp` orders the event among those of other threads. An event for
 * which there is no room is counted as lost. */
#define DECLARE_WRITER(provider, name) \
    void recorder_write_##name(uint64_t stamp, const struct name##_event *event);
EVENTS(DECLARE_WRITER)

/* Puts a checksum on what the calling thread has written so far. */
void recorder_seal(void);

/* The child of a fork forgets its parent's chunks. */
void recorder_after_fork(void);
