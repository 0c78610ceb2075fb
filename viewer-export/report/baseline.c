#include "viewer-export/report/baseline.h"

#include "support/macros.h"

#include <math.h>

/* Two runs differ by about this much for reasons that no one run shows, such as clock speed and
 * where memory lies. A user who tolerates less knows the machine to be steadier. */
static const double RUN_TO_RUN_NOISE = 0.05;

/* One side of a comparison. */
struct measure {
    uint64_t count, total_ns;
    double variance; /* of the total */
    uint64_t degrees_of_freedom;
};

struct change {
    const char *kind, *name, *label;
    struct measure before, after;
    double tolerance;
};

/* Launches of different sizes differ by design, so noise is measured within each size. */
static void add_to_measure(struct measure *measure, const struct distribution *time)
{
    measure->count += time->count;
    measure->total_ns += time->total;
    if (time->count > 1) {
        measure->variance += (double)time->count * pow(distribution_deviation(time), 2);
        measure->degrees_of_freedom += time->count - 1;
    }
}

static struct measure add_kernel_to(struct measure measure, const struct kernel *kernel)
{
    for (unsigned i = 0; kernel && i < kernel->shapes->len; i++)
        add_to_measure(&measure, &((struct shape *)kernel->shapes->pdata[i])->time);
    return measure;
}

static struct measure measure_all_kernels(const struct model *model)
{
    struct measure measure = {0};
    for (unsigned i = 0; i < model->kernels->len; i++)
        measure = add_kernel_to(measure, model->kernels->pdata[i]);
    return measure;
}

static struct measure measure_transfers(const struct transfer_total *total)
{
    struct measure measure = {0};
    for (size_t i = 0; i < TRANSFER_SIZE_CLASSES; i++)
        add_to_measure(&measure, &total->time_by_size[i]);
    return measure;
}

static int compare_order(const void *left, const void *right)
{
    const struct kernel *a = *(void *const *)left, *b = *(void *const *)right;
    return (a->order > b->order) - (a->order < b->order);
}

static GPtrArray *in_launch_order(const struct model *model)
{
    GPtrArray *kernels = g_ptr_array_new();
    g_ptr_array_extend(kernels, model->kernels, NULL, NULL);
    g_ptr_array_sort(kernels, compare_order);
    return kernels;
}

/* The point of a baseline is that the source changed, so ever less is asked of a match. */
enum likeness { SAME_PROGRAM, SAME_OPTIONS, SAME_NAME, LIKENESS_COUNT };

static char *match_key(const struct kernel *kernel, enum likeness likeness)
{
    return g_strdup_printf("%" G_GINT64_MODIFIER "x %s %s",
                           likeness == SAME_PROGRAM ? kernel->program_hash : 0, kernel->name,
                           likeness == SAME_NAME ? "" : kernel->options);
}

/* Fills in the gaps in `matches`, and takes what it uses out of `old`. */
static void match_kernels(const GPtrArray *new, GPtrArray *old, enum likeness likeness,
                          const struct kernel **matches)
{
    g_autoptr(GHashTable) waiting =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    for (unsigned i = 0; i < old->len; i++) {
        if (!old->pdata[i])
            continue;
        g_autofree char *key = match_key(old->pdata[i], likeness);
        if (!g_hash_table_contains(waiting, key))
            g_hash_table_insert(waiting, g_strdup(key), g_queue_new());
        g_queue_push_tail(g_hash_table_lookup(waiting, key), &old->pdata[i]);
    }
    for (unsigned i = 0; i < new->len; i++) {
        g_autofree char *key = match_key(new->pdata[i], likeness);
        GQueue *alike = matches[i] ? NULL : g_hash_table_lookup(waiting, key);
        void **slot = alike ? g_queue_pop_head(alike) : NULL;
        if (slot)
            matches[i] = g_steal_pointer(slot);
    }
}

static void add_kernel(GArray *changes, const struct kernel *before, const struct kernel *after,
                       double tolerance)
{
    const struct kernel *named = after ?: before;
    struct change change = {"kernel",
                            named->name,
                            named->label,
                            add_kernel_to((struct measure){0}, before),
                            add_kernel_to((struct measure){0}, after),
                            tolerance};
    g_array_append_val(changes, change);
}

/* All are matched before any is picked, since a label may stand for another kernel in each run. */
static void add_kernels(GArray *changes, const struct model *model, struct report_request request)
{
    g_autoptr(GPtrArray) new = in_launch_order(model);
    g_autoptr(GPtrArray) old = in_launch_order(request.baseline);
    g_autofree const struct kernel **matches = g_new0(const struct kernel *, new->len);
    for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++)
        match_kernels(new, old, likeness, matches);
    for (unsigned i = 0; i < new->len; i++)
        if (!request.kernel || kernel_answers_to(new->pdata[i], request.kernel))
            add_kernel(changes, matches[i], new->pdata[i], request.tolerance);
    for (unsigned i = 0; i < old->len; i++) {
        const struct kernel *gone = old->pdata[i];
        if (gone && (!request.kernel || g_str_equal(gone->name, request.kernel)))
            add_kernel(changes, gone, NULL, request.tolerance);
    }
}

GArray *baseline_compare(const struct model *model, struct report_request request)
{
    GArray *changes = g_array_new(false, false, sizeof(struct change));
    const struct model *baseline = request.baseline;
    if (!baseline)
        return changes;
    add_kernels(changes, model, request);
    if (request.kernel)
        return changes;

    if (changes->len > 1) {
        struct change total = {"total",
                               "all_kernels",
                               "all kernels",
                               measure_all_kernels(baseline),
                               measure_all_kernels(model),
                               request.tolerance};
        g_array_prepend_val(changes, total);
    }
    for (enum transfer_direction each = 0; each < TRANSFER_DIRECTION_COUNT; each++) {
        struct change change = {"transfer",
                                transfer_key(each),
                                transfer_label(each),
                                measure_transfers(&baseline->transfers[each]),
                                measure_transfers(&model->transfers[each]),
                                request.tolerance};
        if (change.before.count || change.after.count)
            g_array_append_val(changes, change);
    }
    return changes;
}

static double relative_change(const struct change *change)
{
    if (!change->before.count || !change->after.count)
        return NAN;
    return (double)change->after.total_ns / (double)change->before.total_ns - 1;
}

static double least_noise(const struct change *change)
{
    return fmin(RUN_TO_RUN_NOISE, change->tolerance);
}

/* The half-width of Welch's 95% interval, as a share of the baseline. NaN without repeats. */
static double relative_noise(const struct change *change)
{
    static const double student_t[] = {12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23};
    uint64_t degrees = min_u64(change->before.degrees_of_freedom, change->after.degrees_of_freedom);
    if (degrees == 0)
        return NAN;
    double t =
        degrees <= ARRAY_LENGTH(student_t) ? student_t[degrees - 1] : 1.96 + 2.6 / (double)degrees;
    double noise_ns = t * sqrt(change->before.variance + change->after.variance);
    return fmax(least_noise(change), noise_ns / (double)change->before.total_ns);
}

static bool within_noise(const struct change *change)
{
    return fabs(relative_change(change)) <= fmax(least_noise(change), relative_noise(change));
}

static const char *verdict(const struct change *change)
{
    if (!change->before.count || !change->after.count)
        return change->after.count ? "new" : "gone";
    if (within_noise(change))
        return "within noise";
    if (isnan(relative_noise(change)))
        return "no repeats";
    return relative_change(change) > 0 ? "slower" : "faster";
}

struct table *baseline_table(const GArray *changes)
{
    static const struct column columns[] = {
        {"kind", NULL, COLUMN_TEXT},
        {"name", NULL, COLUMN_TEXT},
        {"label", "kernel or transfer", COLUMN_TEXT},
        {"baseline_count", NULL, COLUMN_COUNT},
        {"count", NULL, COLUMN_COUNT},
        {"baseline_ns", "before", COLUMN_TIME},
        {"total_ns", "now", COLUMN_TIME},
        {"change", "change", COLUMN_CHANGE},
        {"noise", "noise", COLUMN_SHARE},
        {"verdict", "verdict", COLUMN_TEXT},
        {"difference_ns", NULL, COLUMN_TIME},
        {0},
    };
    struct table *table = table_new("baseline", "Total time against the baseline", columns);
    table->text_rows = 30;
    for (unsigned i = 0; i < changes->len; i++) {
        const struct change *change = &g_array_index(changes, struct change, i);
        uint64_t before = change->before.total_ns, after = change->after.total_ns;
        TABLE_ADD(table, CELL_TEXT(change->kind), CELL_TEXT(change->name), CELL_TEXT(change->label),
                  CELL_INTEGER(change->before.count), CELL_INTEGER(change->after.count),
                  change->before.count ? CELL_INTEGER(before) : CELL_NONE,
                  change->after.count ? CELL_INTEGER(after) : CELL_NONE,
                  CELL_REAL(relative_change(change)), CELL_REAL(relative_noise(change)),
                  CELL_TEXT(verdict(change)),
                  CELL_INTEGER(max_u64(before, after) - min_u64(before, after)));
    }
    table_sort_falling(table, "difference_ns");
    return table;
}

char *baseline_regressions(const GArray *changes)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < changes->len; i++) {
        const struct change *change = &g_array_index(changes, struct change, i);
        if (!g_str_equal(change->kind, "total") && relative_change(change) > change->tolerance &&
            !within_noise(change))
            g_string_append_printf(text, "%s%s (%s)", text->len ? ", " : "", change->label,
                                   units_change(relative_change(change)).text);
    }
    return g_string_free(text, text->len == 0);
}

void baseline_warn(const struct model *model, const struct model *baseline, GPtrArray *warnings)
{
    if (!baseline->complete || baseline->omissions->len > 0)
        g_ptr_array_add(warnings,
                        g_strdup("The baseline lacks events, so its totals are too low."));
    if (baseline->emulated)
        g_ptr_array_add(warnings, g_strdup("The baseline ran on emulated cores."));
    if (model->kernels->len == 0 || baseline->kernels->len == 0)
        return;
    const char *before = ((struct kernel *)baseline->kernels->pdata[0])->device->name;
    for (unsigned i = 0; i < model->devices->len; i++)
        if (g_str_equal(before, ((struct device *)model->devices->pdata[i])->name))
            return;
    g_ptr_array_add(warnings, g_strdup_printf("The baseline ran on another device: %s.", before));
}
