/* The parts of a kernel's source that a report shows. */
#pragma once

#include "viewer-export/report/hotspots.h"

struct source_file {
    const char *name;
    struct lines *lines;
    GHashTable *hot_lines; /* by line number */
};

/* The files that hold the lines; without any, the kernel's program. They point into `hotspots`. */
GPtrArray *hotspots_sources(const struct hotspots *hotspots);

/* Marks the lines worth showing, by number: the kernel and the functions with hot lines. Of one
 * that is longer than `whole_up_to`, only those lines' neighbours. The caller frees it. */
bool *source_choose_lines(const struct source_file *file, const struct kernel *kernel,
                          unsigned whole_up_to);
