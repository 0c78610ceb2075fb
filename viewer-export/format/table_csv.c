#include "viewer-export/format/table.h"
#include "viewer-export/format/text.h"

#include <inttypes.h>
#include <string.h>

static void print_text(const char *text, FILE *out)
{
    g_autofree char *safe = text_printable_lines(text);
    /* A spreadsheet runs what starts with one of these, but not after an apostrophe. */
    char first = safe[strspn(safe, " \n")];
    fputs(first && strchr("=+-@", first) ? "\"'" : "\"", out);
    for (const char *at = safe; *at; at++) {
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    fputc('"', out);
}

static void print_cell(const struct cell *cell, enum column_kind kind, FILE *out)
{
    if (cell->type == CELL_TYPE_NONE)
        return;
    if (cell->type == CELL_TYPE_TEXT)
        print_text(cell->text, out);
    else if (kind == COLUMN_FLAG)
        fputs(cell_number(cell) != 0 ? "true" : "false", out);
    else if (cell->type == CELL_TYPE_INTEGER)
        fprintf(out, "%" PRId64, cell->integer);
    else
        fprintf(out, "%.15g", cell->real);
}

static void print_rows(const struct table *table, const GPtrArray *keys, FILE *out)
{
    g_autofree ssize_t *columns = g_new(ssize_t, keys->len);
    for (unsigned i = 0; i < keys->len; i++) {
        columns[i] = (ssize_t)table->column_count - 1;
        while (columns[i] >= 0 && g_strcmp0(table->columns[columns[i]].key, keys->pdata[i]) != 0)
            columns[i]--;
    }
    for (size_t row = 0; row < table->row_count; row++) {
        fputs(table->key, out);
        for (unsigned i = 0; i < keys->len; i++) {
            fputc(',', out);
            if (columns[i] >= 0)
                print_cell(table_cell(table, row, (size_t)columns[i]),
                           table->columns[columns[i]].kind, out);
        }
        fputc('\n', out);
    }
}

void tables_print_csv(struct table *const *tables, size_t count, FILE *out)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    fputs("section", out);
    for (size_t i = 0; i < count; i++) {
        for (size_t column = 0; column < tables[i]->column_count; column++) {
            const char *key = tables[i]->columns[column].key;
            if (key && !g_ptr_array_find_with_equal_func(keys, key, g_str_equal, NULL)) {
                g_ptr_array_add(keys, (char *)key);
                fprintf(out, ",%s", key);
            }
        }
    }
    fputc('\n', out);
    for (size_t i = 0; i < count; i++)
        print_rows(tables[i], keys, out);
}
