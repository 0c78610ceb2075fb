/* Launches of one size may differ in cost by design, and that spread is no noise. So the noise is
 * estimated in up to three ways, each of which can only overstate it, and the least is taken. */
#include "viewer-export/report/noise.h"

#include "support/macros.h"

#include <math.h>

/* Durations of different classes are this many times apart, with none between. */
static const double CLASS_GAP = 1.5;
static const double FEWEST_LAUNCHES = 2.5;

static double student_t(uint64_t degrees)
{
    static const double first[] = {12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23};
    return degrees <= ARRAY_LENGTH(first) ? first[degrees - 1] : 1.96 + 2.6 / (double)degrees;
}

double noise_ns(const struct noise *noise)
{
    return noise->degrees_of_freedom ? student_t(noise->degrees_of_freedom) * sqrt(noise->variance)
                                     : NAN;
}

static double variance_of_total(const struct distribution *time)
{
    return time->count > 1 ? (double)time->count * pow(distribution_deviation(time), 2) : 0;
}

/* Welch's: all launches are taken to be alike. */
static struct noise unpaired(const struct distribution *before, const struct distribution *after)
{
    uint64_t fewer = min_u64(before->count, after->count);
    return (struct noise){variance_of_total(before) + variance_of_total(after),
                          fewer ? fewer - 1 : 0};
}

/* One or two launches that make most of the total set its change, and so cannot confirm it. They
 * are taken to be as steady, in proportion, as all the others. */
static struct noise paired_by_ratio(const struct series *before, const struct series *after)
{
    double sum = 0, squares = 0, weight = 0, count = before->length;
    for (unsigned i = 0; i < before->length; i++) {
        double ratio = after->batches[i] / fmax(before->batches[i], 1);
        sum += ratio;
        squares += ratio * ratio;
        weight += pow(before->batches[i], 2);
    }
    return (struct noise){fmax(0, squares - sum * sum / count) / (count - 1) * weight,
                          before->length - 1};
}

/* The n-th launch of one run is like the n-th of the other. The noise is what remains when the
 * earlier is scaled by the change of the total. */
static struct noise paired_in_order(const struct distribution *before,
                                    const struct distribution *after)
{
    unsigned length = before->in_order.length;
    if (length < 2 || length != after->in_order.length || before->total == 0)
        return (struct noise){0};
    double ratio = (double)after->total / (double)before->total, squares = 0;
    double shares_squared = 0;
    for (unsigned i = 0; i < length; i++) {
        squares += pow(after->in_order.batches[i] - ratio * before->in_order.batches[i], 2);
        shares_squared += pow(before->in_order.batches[i] / (double)before->total, 2);
    }
    double launches = 1 / shares_squared; /* as if they were all of one cost */
    if (launches < FEWEST_LAUNCHES)
        return paired_by_ratio(&before->in_order, &after->in_order);
    return (struct noise){squares * launches / (launches - 1), (uint64_t)lround(launches) - 1};
}

/* Walks through durations in rising order. */
struct cursor {
    const struct weighted *at, *end;
    uint64_t taken;
    double mean, squared_deviations; /* of the class so far */
    uint64_t count;
};

/* Takes durations into the class, up to the next gap. */
static void advance_to_gap(struct cursor *cursor)
{
    do {
        const struct weighted *entry = cursor->at++;
        double offset = entry->value - cursor->mean;
        cursor->taken += entry->weight;
        cursor->count += entry->weight;
        cursor->mean += offset * (double)entry->weight / (double)cursor->count;
        cursor->squared_deviations +=
            (double)entry->weight * offset * (entry->value - cursor->mean);
    } while (cursor->at < cursor->end &&
             (cursor->count < 2 || cursor->at->value < CLASS_GAP * cursor->at[-1].value));
}

static double close_class(struct cursor *cursor)
{
    double count = (double)cursor->count,
           variance = cursor->squared_deviations * count / (count - 1);
    *cursor = (struct cursor){cursor->at, cursor->end, .taken = cursor->taken};
    return variance;
}

static struct cursor cursor_on(const GArray *values)
{
    const struct weighted *first = &g_array_index(values, struct weighted, 0);
    return (struct cursor){.at = first, .end = first + values->len};
}

/* For launches whose order varies, as among threads or ranks: both runs fall into the same classes
 * of cost, with as many launches in each, and at least two. */
static struct noise paired_by_class(const struct distribution *before,
                                    const struct distribution *after)
{
    g_autoptr(GArray) old_values = distribution_sorted(before);
    g_autoptr(GArray) new_values = distribution_sorted(after);
    struct cursor old = cursor_on(old_values), new = cursor_on(new_values);
    struct noise noise = {0};
    while (old.at < old.end || new.at < new.end) {
        advance_to_gap(old.taken <= new.taken ? &old : &new);
        uint64_t left = before->count - old.taken;
        if (old.taken != new.taken || left == 1)
            continue;
        /* The dearest class, which comes last, decides how far the variance can be trusted. */
        noise.degrees_of_freedom = old.count - 1;
        noise.variance += close_class(&old) + close_class(&new);
    }
    return noise;
}

static struct noise lesser(struct noise known, struct noise other)
{
    return noise_ns(&other) < noise_ns(&known) ? other : known;
}

void noise_add(struct noise *noise, const struct distribution *before,
               const struct distribution *after)
{
    static const struct distribution none;
    before = before ?: &none;
    after = after ?: &none;
    struct noise part = unpaired(before, after);
    if (before->count == after->count && before->count > 1)
        part = lesser(lesser(part, paired_in_order(before, after)), paired_by_class(before, after));
    /* A size that only one run has still shows how steady that run was. */
    if (!before->count || !after->count)
        part.degrees_of_freedom = max_u64(before->count + after->count, 1) - 1;
    noise->variance += part.variance;
    noise->degrees_of_freedom += part.degrees_of_freedom;
}
