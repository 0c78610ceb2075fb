#include "viewer-export/report/baseline.h"

#include "support/macros.h"
#include "viewer-export/format/text.h"
#include "viewer-export/report/noise.h"

#include <math.h>

/* Two runs differ by about this much for reasons that no one run shows, such as clock speed and
 * where memory lies. A user who tolerates less knows the machine to be steadier. */
static const double RUN_TO_RUN_NOISE = 0.05;

enum { NAMED_AT_MOST = 5 };

/* One side of a comparison. */
struct measure {
    uint64_t count, total_ns;
    uint64_t untimed; /* launches that failed or never finished */
    double amount;    /* work-items or bytes */
};

struct change {
    const char *kind, *name, *label;
    const struct kernel *kernel; /* or NULL */
    const struct model *model;   /* that has the kernel */
    struct measure before, after;
    struct noise noise;
    double tolerance;
    bool incomplete; /* either run */
};

static void add_to_measure(struct measure *measure, const struct kernel *kernel)
{
    if (!kernel)
        return;
    measure->count += kernel->time.count;
    measure->total_ns += kernel->time.total;
    measure->untimed += kernel->launches - min_u64(kernel->launches, kernel->time.count);
    measure->amount += kernel->items_enqueued;
}

/* Launches of different sizes differ by design, so noise is measured within each size. */
static void add_kernel_pair(struct change *change, const struct kernel *before,
                            const struct kernel *after)
{
    add_to_measure(&change->before, before);
    add_to_measure(&change->after, after);
    for (unsigned i = 0; after && i < after->shapes->len; i++) {
        const struct shape *shape = after->shapes->pdata[i];
        const struct shape *like = before ? kernel_shape_of_size(before, &shape->size) : NULL;
        noise_add(&change->noise, like ? &like->time : NULL, &shape->time);
    }
    for (unsigned i = 0; before && i < before->shapes->len; i++) {
        const struct shape *shape = before->shapes->pdata[i];
        if (!after || !kernel_shape_of_size(after, &shape->size))
            noise_add(&change->noise, &shape->time, NULL);
    }
}

static struct measure measure_transfers(const struct transfer_total *total)
{
    return (struct measure){total->time.count, total->time.total, .amount = (double)total->bytes};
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
enum likeness { SAME_PROGRAM, SAME_OPTIONS, SAME_NAME };
static const struct match {
    enum likeness likeness;
    bool same_device;
} matches_in_turn[] = {{SAME_PROGRAM, true},  {SAME_OPTIONS, true}, {SAME_PROGRAM, false},
                       {SAME_OPTIONS, false}, {SAME_NAME, true},    {SAME_NAME, false}};

static char *match_key(const struct kernel *kernel, struct match match)
{
    return g_strdup_printf("%" G_GINT64_MODIFIER "x %s %s\n%s",
                           match.likeness == SAME_PROGRAM ? kernel->program_hash : 0, kernel->name,
                           match.likeness == SAME_NAME ? "" : kernel->options,
                           match.same_device ? kernel->device->name : "");
}

/* Fills in the gaps in `matches`, and takes what it uses out of `old`. */
static void match_kernels(const GPtrArray *new, GPtrArray *old, struct match match,
                          const struct kernel **matches)
{
    g_autoptr(GHashTable) waiting =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    for (unsigned i = 0; i < old->len; i++) {
        if (!old->pdata[i])
            continue;
        g_autofree char *key = match_key(old->pdata[i], match);
        if (!g_hash_table_contains(waiting, key))
            g_hash_table_insert(waiting, g_strdup(key), g_queue_new());
        g_queue_push_tail(g_hash_table_lookup(waiting, key), &old->pdata[i]);
    }
    for (unsigned i = 0; i < new->len; i++) {
        g_autofree char *key = match_key(new->pdata[i], match);
        GQueue *alike = matches[i] ? NULL : g_hash_table_lookup(waiting, key);
        void **slot = alike ? g_queue_pop_head(alike) : NULL;
        if (slot)
            matches[i] = g_steal_pointer(slot);
    }
}

static void add_kernel(GArray *changes, struct change *total, const struct model *model,
                       const struct kernel *before, const struct kernel *after)
{
    const struct kernel *named = after ?: before;
    struct change change = {"kernel",
                            named->name,
                            named->label,
                            named,
                            model,
                            .tolerance = total->tolerance,
                            .incomplete = total->incomplete};
    add_kernel_pair(&change, before, after);
    add_kernel_pair(total, before, after);
    g_array_append_val(changes, change);
}

/* All are matched before any is picked, since a label may stand for another kernel in each run. */
static void add_kernels(GArray *changes, struct change *total, const struct model *model,
                        struct report_request request)
{
    g_autoptr(GPtrArray) new = in_launch_order(model);
    g_autoptr(GPtrArray) old = in_launch_order(request.baseline);
    g_autofree const struct kernel **matches = g_new0(const struct kernel *, new->len);
    for (size_t i = 0; i < ARRAY_LENGTH(matches_in_turn); i++)
        match_kernels(new, old, matches_in_turn[i], matches);
    for (unsigned i = 0; i < new->len; i++)
        if (!request.kernel || kernel_answers_to(new->pdata[i], request.kernel))
            add_kernel(changes, total, model, matches[i], new->pdata[i]);
    for (unsigned i = 0; i < old->len; i++) {
        const struct kernel *gone = old->pdata[i];
        if (gone && (!request.kernel || kernel_is_named(gone, request.kernel)))
            add_kernel(changes, total, request.baseline, gone, NULL);
    }
}

static void add_command_buffers(GArray *changes, const struct change *total,
                                const struct distribution *before, const struct distribution *after)
{
    struct change change = {"command_buffer",
                            "command_buffers",
                            "command buffers",
                            .before = {.count = before->count, .total_ns = before->total},
                            .after = {.count = after->count, .total_ns = after->total},
                            .tolerance = total->tolerance,
                            .incomplete = total->incomplete};
    noise_add(&change.noise, before, after);
    if (before->count || after->count)
        g_array_append_val(changes, change);
}

GArray *baseline_compare(const struct model *model, struct report_request request)
{
    GArray *changes = g_array_new(false, false, sizeof(struct change));
    const struct model *baseline = request.baseline;
    if (!baseline)
        return changes;
    struct change total = {"total", "all_kernels", "all kernels", .tolerance = request.tolerance,
                           .incomplete = !model->complete || !baseline->complete};
    add_kernels(changes, &total, model, request);
    if (request.kernel)
        return changes;

    if (changes->len > 1)
        g_array_prepend_val(changes, total);
    add_command_buffers(changes, &total, &baseline->command_buffers.time,
                        &model->command_buffers.time);
    for (enum transfer_direction each = 0; each < TRANSFER_DIRECTION_COUNT; each++) {
        const struct transfer_total *before = &baseline->transfers[each],
                                    *after = &model->transfers[each];
        struct change change = {"transfer",
                                transfer_key(each),
                                transfer_label(each),
                                .before = measure_transfers(before),
                                .after = measure_transfers(after),
                                .tolerance = request.tolerance,
                                .incomplete = total.incomplete};
        for (size_t size = 0; size < TRANSFER_SIZE_CLASSES; size++)
            noise_add(&change.noise, &before->time_by_size[size], &after->time_by_size[size]);
        if (change.before.count || change.after.count)
            g_array_append_val(changes, change);
    }
    return changes;
}

static bool is_same_work(const struct change *change)
{
    return change->before.count == change->after.count &&
           fabs(change->before.amount - change->after.amount) <= 0.01 * change->before.amount;
}

static bool did_other_work(const struct change *change)
{
    return change->before.count && change->after.count && !is_same_work(change);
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

/* As a share of the baseline. NaN without repeats. */
static double relative_noise(const struct change *change)
{
    double ns = noise_ns(&change->noise);
    if (isnan(ns) || change->before.count < 2 || change->after.count < 2)
        return NAN;
    return fmax(least_noise(change), ns / (double)change->before.total_ns);
}

static bool within_noise(const struct change *change)
{
    return fabs(relative_change(change)) <= fmax(least_noise(change), relative_noise(change));
}

static const char *verdict(const struct change *change)
{
    if (!change->before.count || !change->after.count)
        return change->after.count ? "new" : "gone";
    if (change->incomplete)
        return "incomplete";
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
        {"same_work", NULL, COLUMN_FLAG},
        {NULL, "work", COLUMN_TEXT},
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
                  CELL_TEXT(verdict(change)), CELL_INTEGER(is_same_work(change)),
                  CELL_TEXT(did_other_work(change) ? "differs" : NULL),
                  CELL_INTEGER(max_u64(before, after) - min_u64(before, after)));
    }
    table_sort_falling(table, "difference_ns");
    return table;
}

/* Gives what to say of a change in a list, or NULL to leave it out. */
typedef char *change_describer(const struct change *change);

/* "blur (+12.0%), scan (+30.1%)", or NULL for none. */
static char *list_changes(const GArray *changes, change_describer *describe, unsigned most)
{
    GString *text = g_string_new(NULL);
    unsigned count = 0;
    for (unsigned i = 0; i < changes->len; i++) {
        const struct change *change = &g_array_index(changes, struct change, i);
        g_autofree char *detail = g_str_equal(change->kind, "total") ? NULL : describe(change);
        if (!detail || count++ >= most)
            continue;
        g_autofree char *label = change->kernel
                                     ? kernel_brief_label(change->kernel, change->model->kernels)
                                     : g_strdup(change->label);
        g_autofree char *shown = text_printable(label);
        g_string_append_printf(text, "%s%s (%s)", count > 1 ? ", " : "", shown, detail);
    }
    if (count > most)
        g_string_append_printf(text, " and %s more", units_count(count - most).text);
    return g_string_free(text, count == 0);
}

static char *describe_regression(const struct change *change)
{
    bool slower = relative_change(change) > change->tolerance && !within_noise(change);
    return slower ? g_strdup(units_change(relative_change(change)).text) : NULL;
}

char *baseline_regressions(const GArray *changes)
{
    return list_changes(changes, describe_regression, UINT_MAX);
}

static char *describe_lack(const struct change *change)
{
    const struct measure *before = &change->before, *after = &change->after;
    if (!change->kernel)
        return NULL;
    if (before->untimed != after->untimed)
        return g_strdup_printf("%s failed or did not finish in this run, and %s in the baseline",
                               units_of(after->untimed, "launch", "launches").text,
                               units_count(before->untimed).text);
    if (!before->count == !after->count)
        return NULL;
    return g_strdup(after->count ? "not in the baseline" : "not in this run");
}

static bool is_empty(const struct model *model)
{
    uint64_t commands = model->command_buffers.time.count;
    for (unsigned i = 0; i < model->kernels->len; i++)
        commands += ((struct kernel *)model->kernels->pdata[i])->time.count;
    for (size_t i = 0; i < TRANSFER_DIRECTION_COUNT; i++)
        commands += model->transfers[i].time.count;
    return commands == 0;
}

static void add_run_obstacles(GPtrArray *causes, const char *run, const struct model *model,
                              const struct model *other)
{
    if (!model->complete) {
        g_autofree char *flaws = model_flaws(model);
        for (unsigned i = 0; !flaws && i < model->processes->len; i++)
            flaws = process_flaws(model->processes->pdata[i]);
        g_autofree char *shown = text_printable(flaws ?: "Its own report says why.");
        g_ptr_array_add(causes, g_strdup_printf("%s is incomplete. %s", run, shown));
    }
    if (is_empty(model))
        g_ptr_array_add(
            causes,
            g_strdup_printf("%s is empty: it has no kernel or transfer that finished", run));
    for (unsigned i = 0; i < model->omissions->len; i++) {
        g_autofree char *reason = text_printable(model->omissions->pdata[i]);
        if (!g_ptr_array_find_with_equal_func(other->omissions, model->omissions->pdata[i],
                                              g_str_equal, NULL))
            g_ptr_array_add(causes, g_strdup_printf("only %s leaves events out (%s)", run, reason));
    }
}

GPtrArray *baseline_obstacles(const GArray *changes, const struct model *model,
                              const struct model *baseline)
{
    GPtrArray *causes = g_ptr_array_new_with_free_func(g_free);
    add_run_obstacles(causes, "this run", model, baseline);
    add_run_obstacles(causes, "the baseline", baseline, model);
    g_autofree char *lacking = list_changes(changes, describe_lack, NAMED_AT_MOST);
    if (lacking && !is_empty(model) && !is_empty(baseline))
        g_ptr_array_add(causes, g_strconcat("a run lacks a kernel or its times: ", lacking, NULL));
    return causes;
}

static char *describe_work(const struct change *change)
{
    const struct measure *before = &change->before, *after = &change->after;
    if (!did_other_work(change))
        return NULL;
    if (before->count != after->count)
        return g_strdup_printf("%s %s before, %s now", units_count(before->count).text,
                               change->kernel                          ? "launches"
                               : g_str_equal(change->kind, "transfer") ? "transfers"
                                                                       : "runs",
                               units_count(after->count).text);
    return g_strdup_printf("%s %s", units_change(after->amount / before->amount - 1).text,
                           change->kernel ? "work-items" : "bytes");
}

static void warn_of_other_device(const struct model *model, const struct model *baseline,
                                 GPtrArray *warnings)
{
    if (model->kernels->len == 0 || baseline->kernels->len == 0)
        return;
    const char *before = ((struct kernel *)baseline->kernels->pdata[0])->device->name;
    for (unsigned i = 0; i < model->devices->len; i++)
        if (g_str_equal(before, ((struct device *)model->devices->pdata[i])->name))
            return;
    g_ptr_array_add(warnings, g_strdup_printf("The baseline ran on another device: %s.", before));
}

void baseline_warn(const GArray *changes, const struct model *model, const struct model *baseline,
                   GPtrArray *warnings)
{
    if (!baseline->complete || baseline->omissions->len > 0)
        g_ptr_array_add(warnings,
                        g_strdup("The baseline lacks events, so its totals are too low."));
    if (baseline->emulated)
        g_ptr_array_add(warnings, g_strdup("The baseline ran on emulated cores."));
    if (model_off_cpu_share(baseline) > 0)
        g_ptr_array_add(warnings,
                        g_strdup_printf("The baseline's workers were off their CPUs for %s of "
                                        "their time, so its kernels' times are too long.",
                                        units_share(model_off_cpu_share(baseline)).text));
    g_autofree char *other_work = list_changes(changes, describe_work, NAMED_AT_MOST);
    if (other_work)
        g_ptr_array_add(warnings, g_strdup_printf("The two runs did different work, so a change of "
                                                  "total time is not one of speed: %s.",
                                                  other_work));
    warn_of_other_device(model, baseline, warnings);
}
