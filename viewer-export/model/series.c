#include "viewer-export/model/series.h"

#include <glib.h>

enum { MOST_BATCHES = 64 };

static void merge_batches(struct series *series)
{
    series->length /= 2;
    series->shift++;
    for (size_t i = 0; i < series->length; i++)
        series->batches[i] = series->batches[2 * i] + series->batches[2 * i + 1];
}

void series_add(struct series *series, uint64_t ns)
{
    if (series->count == (uint64_t)MOST_BATCHES << series->shift)
        merge_batches(series);
    if (series->count++ >> series->shift == series->length) {
        series->batches = g_renew(double, series->batches, series->length + 1);
        series->batches[series->length++] = 0;
    }
    series->batches[series->length - 1] += (double)ns;
}

void series_clear(struct series *series)
{
    g_clear_pointer(&series->batches, g_free);
}
