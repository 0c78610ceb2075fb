/* Says where a run's time went, in any format. */
#pragma once

#include "viewer-export/format/table.h"
#include "viewer-export/model/model.h"

struct report;

/* `kernel` picks the kernels of that name or label to show in detail, and `baseline` is a run to
 * compare with. Either may be NULL. The models must outlive the report. */
struct report *report_new(const struct model *model, const char *kernel,
                          const struct model *baseline, GError **error);
void report_free(struct report *report);

void report_print(const struct report *report, enum output_format format, FILE *out);

/* Names the kernels and transfers that are slower than the baseline by more than this share, and
 * not within the noise; NULL for none. The caller frees it. */
char *report_regressions(const struct report *report, double share);
