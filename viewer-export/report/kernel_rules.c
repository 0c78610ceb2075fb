/* Findings about one kernel on the built-in runtime. */
#include "viewer-export/format/units.h"
#include "viewer-export/report/findings.h"

#include <math.h>

/* Below this, sharing a launch out among workers costs about what it saves. */
static const double WORTH_SHARING_NS = 200e3;

static bool matters_for(const struct inquiry *inquiry, const struct kernel *kernel, double stake_ns)
{
    return inquiry_matters(inquiry, stake_ns) && stake_ns >= 0.15 * (double)kernel->time.total;
}

/* Adds up what each shape loses by some measure, and gives the shape that loses most. */
static double sum_losses(const struct kernel *kernel, double (*lost_share)(const struct shape *),
                         const struct shape **worst)
{
    double sum = 0, most = 0;
    *worst = NULL;
    for (unsigned i = 0; i < kernel->shapes->len; i++) {
        const struct shape *shape = kernel->shapes->pdata[i];
        double ns = shape->workers ? lost_share(shape) * (double)shape->time.total : 0;
        sum += ns;
        if (ns > most) {
            most = ns;
            *worst = shape;
        }
    }
    return sum;
}

static double idle_workers(const struct shape *shape)
{
    double groups = (double)size_product(shape->group_count);
    return shape->time.mean < WORTH_SHARING_NS ? 0 : fmax(0, 1 - groups / shape->workers);
}

static void too_few_groups(struct inquiry *inquiry, const struct kernel *kernel)
{
    const struct shape *worst;
    double stake = sum_losses(kernel, idle_workers, &worst);
    if (!worst || !matters_for(inquiry, kernel, stake))
        return;
    inquiry_report(
        inquiry,
        (struct finding){"too_few_groups", "Too few work-groups",
                         "Use a smaller local size or more work-items, so that there "
                         "are several groups for each worker.",
                         kernel, stake, NULL},
        "%s is launched with %s for %u workers, so some have nothing to do.", kernel->label,
        units_of(size_product(worst->group_count), "group", "groups").text, worst->workers);
}

static bool has_costly_place(const struct shape *shape)
{
    unsigned cells = shape->grid->columns * shape->grid->rows;
    double sum = 0, costliest = 0;
    for (unsigned i = 0; i < cells; i++) {
        sum += grid_cell_ns(shape, i);
        costliest = fmax(costliest, grid_cell_ns(shape, i));
    }
    return costliest >= 1.5 * sum / cells;
}

static void uneven_groups(struct inquiry *inquiry, const struct kernel *kernel)
{
    const struct shape *longest = kernel->shapes->pdata[0];
    if (!matters_for(inquiry, kernel, kernel->uneven_ns) ||
        (longest->grid && !has_costly_place(longest)))
        return;
    inquiry_report(inquiry,
                   (struct finding){"uneven_groups", "Uneven work-groups",
                                    "Spread the costly items over more groups: use a smaller local "
                                    "size, or interleave the items.",
                                    kernel, kernel->uneven_ns, NULL},
                   "In %s the median group takes %s, but group %s takes %s. Workers wait for the "
                   "last one, and are busy %s of the time.",
                   kernel->label, units_time(distribution_quantile(&kernel->group_time, 0.5)).text,
                   units_count(kernel->slowest[0].first_group).text,
                   units_time(kernel->slowest[0].ns_each).text,
                   units_share((double)kernel->group_time.total / kernel->worker_ns).text);
}

/* A kernel may run several vectors at once, but falls back to one at the end of a row. Code for a
 * small local size is narrower than the machine, whose vectors have 8 lanes or more. */
static uint64_t vector_lanes(const struct shape *shape)
{
    return CLAMP(shape->vectors.lanes, 8, 16);
}

static double idle_lanes(const struct shape *shape)
{
    const struct vectors *vectors = &shape->vectors;
    uint64_t items = shape->local_as_run[vectors->dimension] * MAX(vectors->rows, 1);
    if (!shape->size.local[0] || items == 0 || vectors->span_groups || vectors->lanes < 2)
        return 0;
    double idle = 1 - (double)items / (double)round_up(items, vector_lanes(shape));
    return idle >= 0.3 ? idle : 0;
}

static void wasted_lanes(struct inquiry *inquiry, const struct kernel *kernel)
{
    const struct shape *worst;
    double stake = sum_losses(kernel, idle_lanes, &worst);
    if (!worst || !matters_for(inquiry, kernel, stake))
        return;
    inquiry_report(inquiry,
                   (struct finding){"wasted_lanes", "The local size wastes vector lanes",
                                    "Make the local size a multiple of the lanes, such as 64, or "
                                    "pass NULL and let the runtime choose.",
                                    kernel, stake, NULL},
                   "%s has a local size of %s, which leaves %s of its %u lanes in dimension %u "
                   "empty.",
                   kernel->label, size_as_text(worst->local_as_run, worst->size.dimensions).text,
                   units_share(idle_lanes(worst)).text, (unsigned)vector_lanes(worst),
                   worst->vectors.dimension);
}

static void left_scalar(struct inquiry *inquiry, const struct hotspots *hotspots)
{
    const struct kernel *kernel = hotspots->kernel;
    double stake = 0.5 * (double)kernel->time.total;
    if (kernel->vectors.lanes > 1 || !hotspots->scalar_reason || hotspots->loop_vectorised ||
        !inquiry_matters(inquiry, stake))
        return;
    inquiry_report(inquiry,
                   (struct finding){"scalar_kernel", "A kernel was not vectorised",
                                    "Remove that cause, or move it into a kernel of its own.",
                                    kernel, stake, NULL},
                   "%s runs one work-item at a time: %s.", kernel->label, hotspots->scalar_reason);
}

static void hot_gather(struct inquiry *inquiry, const struct hotspots *hotspots)
{
    enum { FEWEST_SAMPLES = 20 };
    const struct kernel *kernel = hotspots->kernel;
    const struct hot_line *hottest = NULL;
    double share = 0;
    for (unsigned i = 0; i < hotspots->lines->len; i++) {
        const struct hot_line *line = hotspots->lines->pdata[i];
        if (line->access & (LINE_GATHERS | LINE_SCATTERS)) {
            hottest = hottest ?: line;
            share += line->share;
        }
    }
    double stake = 0.5 * share * (double)kernel->time.total;
    if (!hottest || hottest->samples < FEWEST_SAMPLES || !matters_for(inquiry, kernel, stake))
        return;
    inquiry_report(
        inquiry,
        (struct finding){"hot_gather", "A hot line gathers or scatters",
                         "Lay the data out so that neighbouring work-items use "
                         "neighbouring addresses: swap the indices, or use an array for "
                         "each member of a struct.",
                         kernel, stake, NULL},
        "%s spends %s of its time at %s:%u, which %s each work-item's element on its own.",
        kernel->label, units_share(hottest->share).text, hottest->file, hottest->line,
        hottest->access & LINE_GATHERS ? "loads" : "stores");
}

void apply_kernel_rules(struct inquiry *inquiry, const struct hotspots *hotspots)
{
    too_few_groups(inquiry, hotspots->kernel);
    uneven_groups(inquiry, hotspots->kernel);
    wasted_lanes(inquiry, hotspots->kernel);
    left_scalar(inquiry, hotspots);
    hot_gather(inquiry, hotspots);
}
