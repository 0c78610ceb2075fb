/* One self-contained page, which loads nothing. Its style sheet is page.css. */
#pragma once

#include "support/macros.h"
#include "viewer-export/format/table.h"

/* Opens the page, up to its first heading, and closes it. */
void html_begin(FILE *out, const char *title);
void html_end(FILE *out);

/* Like fprintf, but every argument stays text. */
PRINTF_LIKE(2) void html_printf(FILE *out, const char *format, ...);

/* A heading of that level and a sortable table; nothing when there are no rows. */
void html_table(FILE *out, const struct table *table, int level);

struct html_bar {
    const char *label;
    double value;
    const char *text; /* the value as people read it */
    bool stands_out;
};

/* Labelled horizontal bars. `full` is the value of a full bar, or 0 for the largest; a line is
 * drawn across them at `mark`, unless that is 0. */
void html_bars(FILE *out, const struct html_bar *bars, size_t count, double full, double mark);
