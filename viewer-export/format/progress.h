/* A line on stderr that shows how far a long job has come, if stderr is a terminal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress {
    const char *label;
    int64_t next_us;
    bool shown;
};

/* For a command whose own output would get in the way, or that was asked to be quiet. */
void progress_turn_off(void);

struct progress progress_begin(const char *label);
void progress_show(struct progress *progress, double share);
void progress_end(const struct progress *progress);
