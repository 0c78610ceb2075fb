#include "viewer-export/report/charts.h"

#include "viewer-export/format/html.h"

#include <math.h>

enum { WIDTH = 480, HEIGHT = 130, LABEL_HEIGHT = 16, BINS = 40, STRIP_HEIGHT = 40 };

static void print_axis(FILE *out, double y, const char *left, const char *right)
{
    html_printf(
        out, "<text x=0 y=%.0f>%s</text><text x=%d y=%.0f text-anchor=end>%s</text></svg></div>\n",
        y + LABEL_HEIGHT - 3, left, WIDTH, y + LABEL_HEIGHT - 3, right);
}

static void print_histogram(const struct distribution *time, FILE *out)
{
    /* One group that lost its CPU must not squeeze the rest into the first bin. */
    double low = (double)time->min;
    double high = fmin((double)time->max, 2 * distribution_quantile(time, 0.99));
    uint64_t bins[BINS], fullest = 0;
    distribution_histogram(time, low, high, bins, BINS);
    for (size_t i = 0; i < BINS; i++)
        fullest = MAX(fullest, bins[i]);

    fprintf(out,
            "<div><h3>Work-groups by their time</h3><svg class=histogram viewBox='0 0 %d %d'>\n",
            WIDTH, HEIGHT + LABEL_HEIGHT);
    for (int i = 0; i < BINS; i++) {
        double height = fmax(1.5, HEIGHT * (double)bins[i] / (double)fullest);
        if (bins[i] > 0)
            fprintf(out,
                    "<rect x=%d y=%.1f width=%d height=%.1f><title>%s from %s</title></rect>\n",
                    i * (WIDTH / BINS), HEIGHT - height, WIDTH / BINS - 1, height,
                    units_of(bins[i], "group", "groups").text,
                    units_time(low + (high - low) * i / BINS).text);
    }
    g_autofree char *right =
        g_strconcat(units_time(high).text, high < (double)time->max ? " or more" : "", NULL);
    print_axis(out, HEIGHT, units_time(low).text, right);
}

static void print_heat_map(const struct shape *shape, FILE *out)
{
    const struct grid *grid = shape->grid;
    double slowest = 0;
    for (unsigned i = 0; i < grid->columns * grid->rows; i++)
        slowest = fmax(slowest, grid_cell_ns(shape, i));
    double height = grid->rows == 1 ? STRIP_HEIGHT : 2 * HEIGHT;

    fprintf(out,
            "<div><h3>Work-group time by place, in a grid of %s</h3>"
            "<svg class=grid viewBox='0 0 %d %.0f'><g transform='scale(%.4f %.4f)'>\n",
            size_as_text(shape->group_count, shape->size.dimensions).text, WIDTH,
            height + LABEL_HEIGHT, (double)WIDTH / grid->columns, height / grid->rows);
    for (unsigned i = 0; slowest > 0 && i < grid->columns * grid->rows; i++)
        fprintf(out, "<rect x=%u y=%u width=1 height=1 opacity=%.2f><title>%s</title></rect>\n",
                i % grid->columns, i / grid->columns, grid_cell_ns(shape, i) / slowest,
                units_time(grid_cell_ns(shape, i)).text);
    fputs("</g>", out);
    g_autofree char *right = g_strconcat("darkest: ", units_time(slowest).text, " a group", NULL);
    print_axis(out, height, "group 0 is at the top left", right);
}

void charts_print_groups(const struct kernel *kernel, FILE *out)
{
    if (kernel->group_time.count < 2)
        return;
    fputs("<div class=charts>\n", out);
    print_histogram(&kernel->group_time, out);
    const struct shape *longest = kernel->shapes->pdata[0];
    if (longest->grid)
        print_heat_map(longest, out);
    fputs("</div>\n", out);
}

void charts_print_utilisation(const struct model *model, FILE *out)
{
    unsigned count = model->workers->len;
    if (count == 0)
        return;
    g_autofree struct html_bar *bars = g_new(struct html_bar, count);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    for (unsigned i = 0; i < count; i++) {
        const struct worker_total *worker = model->workers->pdata[i];
        double share = fmax(0, worker_utilisation(worker));
        g_autofree char *label = g_strdup_printf("worker %u, %s", worker->id, worker->kind);
        bars[i] = (struct html_bar){.label = g_string_chunk_insert(texts, label),
                                    .value = share,
                                    .text = g_string_chunk_insert(texts, units_share(share).text)};
    }
    fputs("<h3>Worker utilisation while kernels ran</h3>\n", out);
    html_bars(out, bars, count, 1, 0);
}
