#include "viewer-export/format/progress.h"

#include <glib.h>
#include <stdio.h>
#include <unistd.h>

enum { FIRST_DELAY_US = 300000, INTERVAL_US = 100000, LINE_COLUMNS = 40 };

static bool turned_off;

void progress_turn_off(void)
{
    turned_off = true;
}

struct progress progress_begin(const char *label)
{
    int64_t first =
        !turned_off && isatty(STDERR_FILENO) ? g_get_monotonic_time() + FIRST_DELAY_US : INT64_MAX;
    return (struct progress){.label = label, .next_us = first};
}

void progress_show(struct progress *progress, double share)
{
    int64_t now = g_get_monotonic_time();
    if (now < progress->next_us)
        return;
    progress->next_us = now + INTERVAL_US;
    progress->shown = true;
    fprintf(stderr, "\rclscope: %s, %3.0f%%", progress->label, 100 * share);
}

void progress_end(const struct progress *progress)
{
    if (progress->shown)
        fprintf(stderr, "\r%*s\r", LINE_COLUMNS, "");
}
