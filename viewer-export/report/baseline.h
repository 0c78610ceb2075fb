/* How each kernel's and transfer's total time changed since an earlier run. */
#pragma once

#include "viewer-export/format/table.h"
#include "viewer-export/model/model.h"

/* Gives a list for the other functions; an empty one when `baseline` is NULL. With a `kernel`, it
 * covers only the kernels of that name or label. */
GArray *baseline_compare(const struct model *model, const struct model *baseline,
                         const char *kernel);

struct table *baseline_table(const GArray *changes);
char *baseline_regressions(const GArray *changes, double share);

/* Adds to `warnings` whatever makes the two runs hard to compare. */
void baseline_warn(const struct model *model, const struct model *baseline, GPtrArray *warnings);
