#include "viewer-export/format/json.h"

json_t *json_from_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

static json_t *json_from_cell(const struct cell *cell, enum column_kind kind)
{
    if (cell->type == CELL_TYPE_NONE)
        return json_null();
    if (cell->type == CELL_TYPE_TEXT)
        return json_string(cell->text);
    if (kind == COLUMN_FLAG)
        return json_boolean(cell_number(cell) != 0);
    return cell->type == CELL_TYPE_INTEGER ? json_integer(cell->integer) : json_real(cell->real);
}

json_t *json_from_row(const struct table *table, size_t row)
{
    json_t *object = json_object();
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].key)
            json_object_set_new(object, table->columns[i].key,
                                json_from_cell(table_cell(table, row, i), table->columns[i].kind));
    return object;
}

json_t *json_from_table(const struct table *table)
{
    json_t *rows = json_array();
    for (size_t row = 0; row < table->row_count; row++)
        json_array_append_new(rows, json_from_row(table, row));
    return rows;
}

static void print(json_t *value, size_t layout, FILE *out)
{
    char *text =
        json_dumps(value, layout | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15) | JSON_ENCODE_ANY);
    fputs(text ?: "null", out);
    free(text);
    json_decref(value);
}

void json_print_and_release(json_t *value, FILE *out)
{
    print(value, JSON_INDENT(2), out);
    fputc('\n', out);
}

void json_print_part(const char *before, json_t *value, const char *after, FILE *out)
{
    fputs(before, out);
    print(value, 0, out);
    fputs(after, out);
}
