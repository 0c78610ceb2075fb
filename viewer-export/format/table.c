#include "viewer-export/format/table.h"

#include <math.h>
#include <stdlib.h>

const char *const format_choices[] = {"text", "json", "csv", "html", NULL};

struct table *table_new(const char *key, const char *title, const struct column *columns)
{
    struct table *table = g_new(struct table, 1);
    *table = (struct table){.key = key,
                            .title = g_strdup(title),
                            .columns = columns,
                            .cells = g_array_new(false, false, sizeof(struct cell)),
                            .strings = g_string_chunk_new(256)};
    while (columns[table->column_count].key || columns[table->column_count].heading)
        table->column_count++;
    return table;
}

void table_free(struct table *table)
{
    if (!table)
        return;
    g_free(table->title);
    g_array_unref(table->cells);
    g_string_chunk_free(table->strings);
    g_free(table);
}

void table_add_row(struct table *table, const struct cell *cells, size_t count)
{
    g_assert(count == table->column_count);
    for (size_t i = 0; i < count; i++) {
        struct cell cell = cells[i];
        if ((cell.type == CELL_TYPE_TEXT && !cell.text) ||
            (cell.type == CELL_TYPE_REAL && !isfinite(cell.real))) {
            cell = CELL_NONE;
        } else if (cell.type == CELL_TYPE_TEXT) {
            g_autofree char *valid = g_utf8_make_valid(cell.text, -1);
            cell.text = g_string_chunk_insert_const(table->strings, valid);
        }
        g_array_append_val(table->cells, cell);
    }
    table->row_count++;
}

const struct cell *table_cell(const struct table *table, size_t row, size_t column)
{
    return &g_array_index(table->cells, struct cell, row * table->column_count + column);
}

double cell_number(const struct cell *cell)
{
    return cell->type == CELL_TYPE_REAL ? cell->real : (double)cell->integer;
}

static int compare_rows(const void *left, const void *right, void *column)
{
    double a = cell_number((const struct cell *)left + GPOINTER_TO_SIZE(column));
    double b = cell_number((const struct cell *)right + GPOINTER_TO_SIZE(column));
    return (a < b) - (a > b);
}

void table_sort_falling(struct table *table, const char *key)
{
    size_t column = 0;
    while (g_strcmp0(table->columns[column].key, key) != 0)
        column++;
    if (table->row_count > 1)
        qsort_r(table->cells->data, table->row_count, table->column_count * sizeof(struct cell),
                compare_rows, GSIZE_TO_POINTER(column));
}

static struct quantity number_for_people(double number, enum column_kind kind)
{
    struct quantity plain;
    switch (kind) {
    case COLUMN_COUNT:
        return units_count(number > 0 ? (uint64_t)fmin(round(number), 0x1p63) : 0);
    case COLUMN_TIME:
        return units_time(number);
    case COLUMN_BYTES:
        return units_bytes(number);
    case COLUMN_SHARE:
        return units_share(number);
    case COLUMN_CHANGE:
        return units_change(number);
    case COLUMN_NUMBER:
        return units_number(number);
    default:
        snprintf(plain.text, sizeof plain.text, "%.0f", number);
        return plain;
    }
}

const char *cell_for_people(const struct cell *cell, enum column_kind kind,
                            struct quantity *storage)
{
    if (cell->type == CELL_TYPE_NONE)
        return "";
    if (cell->type == CELL_TYPE_TEXT)
        return cell->text;
    if (kind == COLUMN_FLAG)
        return cell_number(cell) != 0 ? "yes" : "no";
    *storage = number_for_people(cell_number(cell), kind);
    return storage->text;
}

bool table_shows_column(const struct table *table, size_t column)
{
    for (size_t row = 0; table->columns[column].heading && row < table->row_count; row++)
        if (table_cell(table, row, column)->type != CELL_TYPE_NONE)
            return true;
    return false;
}
