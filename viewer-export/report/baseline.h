/* How each kernel's and transfer's total time changed since an earlier run. */
#pragma once

#include "viewer-export/report/report.h"

/* Gives a list for the other functions; an empty one when the request has no baseline. */
GArray *baseline_compare(const struct model *model, struct report_request request);

struct table *baseline_table(const GArray *changes);
char *baseline_regressions(const GArray *changes);

/* Texts that say why no regression does not mean that all is well; see report_obstacles. */
GPtrArray *baseline_obstacles(const GArray *changes, const struct model *model,
                              const struct model *baseline);

/* Adds to `warnings` whatever makes the two runs hard to compare. */
void baseline_warn(const GArray *changes, const struct model *model, const struct model *baseline,
                   GPtrArray *warnings);
