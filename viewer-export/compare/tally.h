/* What launches took, and where their workers' time went. */
#pragma once

#include "viewer-export/compare/launches.h"

struct tally {
    uint64_t launches;
    double ns;
    double ideal_ns; /* with the work spread perfectly, but no group split */
    double idle_ns;  /* of the average worker */
    double tail_ns;  /* for which the average fast worker was done while a slower one worked */
    double work[CORE_KIND_COUNT]; /* in nanoseconds at a speed of 1 */
};

struct tally tally_launch(const struct timed_launch *launch);
void tally_add(struct tally *sum, const struct tally *part);

/* Calls `visit` for each fast worker that was done before the last slower one. On cores of one kind
 * every worker is both fast and slow. */
typedef void tail_visitor(void *data, uint32_t worker, uint64_t begin_ns, uint64_t end_ns);
void launch_visit_tails(const struct timed_launch *launch, tail_visitor *visit, void *data);
